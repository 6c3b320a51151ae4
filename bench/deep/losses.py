"""The loss of one transition under each head, and its gradient with respect to the prediction."""

import math

import numpy as np

from bench.arrays import clear
from bench.compiled import kernel, vector_kernel

f32 = np.float32


@kernel
def td_target(reward: float, discount: float, next_value: float) -> float:
    """`discount` is γ ** steps, or 0 if the episode terminated. A time limit leaves it whole."""
    return reward + discount * next_value


@kernel
def scalar_loss(td_error: float, huber: bool) -> tuple[float, float]:
    """δ²/2, or Huber's, which grows linearly past |δ| = 1. Returns it, and its slope in Q."""
    if huber and abs(td_error) > 1:
        return abs(td_error) - 0.5, -math.copysign(1.0, td_error)
    return 0.5 * td_error * td_error, -td_error


@kernel
def project(
    reward: float, discount: float, support: np.ndarray, next_mass: np.ndarray, mass: np.ndarray
) -> None:
    """Move each atom to its TD target, and share its mass between the two atoms beside that."""
    top = len(support) - 1
    per_atom = top / (support[top] - support[0])
    clear(mass)
    for atom in range(top + 1):
        position = (td_target(reward, discount, support[atom]) - support[0]) * per_atom
        position = min(position, top) if position > 0 else 0.0
        below = min(int(position), top - 1)
        above_share = f32(position - below)
        mass[below] += next_mass[atom] * (f32(1) - above_share)
        mass[below + 1] += next_mass[atom] * above_share


@vector_kernel
def categorical_loss(
    logits: np.ndarray, mass: np.ndarray, target_mass: np.ndarray, gradient: np.ndarray
) -> float:
    """Cross-entropy (Bellemare et al. 2017). `logits` peak at 0, and `mass` is their softmax."""
    expected_logit = total = f32(0)
    for atom in range(len(logits)):
        expected_logit += target_mass[atom] * logits[atom]
        total += mass[atom]
    for atom in range(len(logits)):
        gradient[atom] = mass[atom] / total - target_mass[atom]
    return float(np.log(total) - expected_logit)


@vector_kernel
def quantile_loss(quantiles: np.ndarray, targets: np.ndarray, gradient: np.ndarray) -> float:
    """Quantile Huber loss: summed over quantiles, averaged over targets (Dabney et al. 2018)."""
    count = len(quantiles)
    share = f32(1 / count)
    loss = f32(0)
    for i in range(count):
        quantile, tau = quantiles[i], (f32(i) + f32(0.5)) * share
        own = slope = f32(0)
        for j in range(count):
            error = targets[j] - quantile
            clipped = abs(error) if abs(error) < f32(1) else f32(1)
            weighted = (f32(1) - tau if error < f32(0) else tau) * clipped
            own += weighted * (abs(error) - f32(0.5) * clipped)
            slope -= np.copysign(weighted, error)
        gradient[i] = slope * share
        loss += own
    return float(loss * share)


@kernel
def exponentiate(logits: np.ndarray, out: np.ndarray) -> None:
    """exp of numbers up to 0, within 2 parts in 10 million. Unlike libm's, it vectorises."""
    for i in range(len(logits)):
        x = f32(-60) if logits[i] < f32(-60) else logits[i]
        twos = np.floor(x * f32(1 / math.log(2)) + f32(0.5))
        r = x - twos * f32(0.693359375) + twos * f32(0.693359375 - math.log(2))
        series = f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720))
        series = f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * (f32(1 / 6) + r * series)))
        out[i] = series * np.int32((np.int32(twos) + 127) << 23).view(f32)
