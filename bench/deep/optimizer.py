"""Adam and plain gradient descent on flat float32 arrays, as `torch.optim` defines them."""

import math

import numpy as np

from bench.compiled import Part
from bench.deep.kernels import aligned_zeros, norm
from bench.spec import Algo

BETA_1, BETA_2 = 0.9, 0.999
# A dead unit's moments would decay into denormals, which some processors handle very slowly.
NEGLIGIBLE = np.float32(1e-30)
f32 = np.float32


class Optimizer(Part):
    def __init__(self, algo: Algo, size: int) -> None:
        self.is_adam = algo.optimizer == "adam"
        self.eps = algo.adam_eps
        self.max_norm = algo.max_grad_norm or math.inf
        self.mean = aligned_zeros(size)
        self.square = aligned_zeros(size)
        self.steps = 0

    def step(self, weights: np.ndarray, gradient: np.ndarray, lr: float) -> float:
        """Returns the norm before clipping. A gradient that is not finite changes nothing."""
        length = norm(gradient)
        if math.isfinite(length):
            clip = f32(min(1.0, self.max_norm / (length + 1e-6)))
            if self.is_adam:
                self.adam(weights, gradient, clip, lr)
            else:
                for i in range(len(weights)):
                    weights[i] -= f32(lr) * clip * gradient[i]
        return length

    def adam(self, weights: np.ndarray, gradient: np.ndarray, clip: np.float32, lr: float) -> None:
        self.steps += 1
        unbias = math.sqrt(1 - BETA_2 ** float(self.steps))
        rate, eps = f32(lr * unbias / (1 - BETA_1 ** float(self.steps))), f32(self.eps * unbias)
        means, squares = self.mean, self.square
        for i in range(len(weights)):
            g = clip * gradient[i]
            mean = f32(BETA_1) * means[i] + f32(1 - BETA_1) * g
            square = f32(BETA_2) * squares[i] + f32(1 - BETA_2) * g * g
            means[i] = mean if abs(mean) > NEGLIGIBLE else f32(0)
            squares[i] = square if square > NEGLIGIBLE else f32(0)
            weights[i] -= rate * mean / (np.sqrt(square) + eps)
