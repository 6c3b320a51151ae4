"""What a network is shown of an observation."""

import numpy as np

from bench.arrays import clear
from bench.compiled import Part
from bench.envs.space import Space
from bench.errors import InputError


class Features(Part):
    """Discrete dimensions become one-hot. Continuous ones may be scaled to about [−1, 1].

    `log` then compresses them. A ReLU network extrapolates in straight lines, so one state far
    beyond the bounds can give a huge Q, which bootstrapping spreads to the others.
    """

    def __init__(self, space: Space, rows: int, normalize: bool | str, expand: bool = True) -> None:
        """Without `expand`, indices pass through, for a network that reads them as one-hot."""
        self.sizes = space.sizes * expand
        self.centres = np.zeros(space.size, np.float32)
        self.scales = np.ones(space.size, np.float32)
        self.compresses = (space.sizes == 0) & (normalize == "log")
        self.is_identity = not (normalize or self.sizes.any())
        if normalize:
            if not space.is_bounded:
                raise InputError("net.normalize needs finite bounds. Give env.low and env.high.")
            self.centres[:] = np.where(space.sizes, 0, (space.high + space.low) / 2)
            self.scales[:] = np.where(space.sizes, 1, 2 / space.spans)
        self.inputs = np.zeros((rows, np.maximum(self.sizes, 1).sum()), np.float32)

    def of(self, observations: np.ndarray) -> np.ndarray:
        """Valid until the next call."""
        if self.is_identity:
            return observations
        inputs = self.inputs[: len(observations)]
        for row in range(len(observations)):
            column = 0
            for dimension, size in enumerate(self.sizes):
                x = observations[row, dimension]
                if size:
                    one_hot = inputs[row, column : column + size]
                    clear(one_hot)
                    one_hot[int(x)] = 1
                else:
                    x = (x - self.centres[dimension]) * self.scales[dimension]
                    if self.compresses[dimension]:
                        x = np.copysign(np.log(np.float32(1) + abs(x)), x)
                    inputs[row, column] = x
                column += max(size, 1)
        return inputs


class Pixels(Part):
    """Images stay bytes until they reach the network's device."""

    def of(self, observations: np.ndarray) -> np.ndarray:
        return observations
