"""What an agent needs to know of an environment. Every observation is one flat array."""

import math
from dataclasses import dataclass

import numpy as np

from bench.compiled import kernel


@dataclass(frozen=True, eq=False)
class Space:
    """A discrete dimension holds its index, from 0. An image holds bytes, channels first."""

    sizes: np.ndarray  # for each dimension, how many values it has; 0 if it is continuous
    low: np.ndarray
    high: np.ndarray
    valid_actions: np.ndarray  # how many, by state; a single entry if all states have the same
    image_shape: tuple[int, ...] = ()
    stack: int = 1  # the observation is this many frames, the newest last

    @classmethod
    def discrete(cls, size: int, valid_actions: np.ndarray) -> "Space":
        return cls(np.array([size]), np.zeros(1), np.array([float(size)]), valid_actions)

    @classmethod
    def continuous(cls, high: list[float], n_actions: int) -> "Space":
        bound = np.array(high)
        return cls(np.zeros(len(high), np.int64), -bound, bound, np.array([n_actions]))

    @property
    def size(self) -> int:
        return len(self.sizes)

    @property
    def n_actions(self) -> int:
        return int(self.valid_actions.max())

    @property
    def is_image(self) -> bool:
        return bool(self.image_shape)

    @property
    def is_bounded(self) -> bool:
        """Many environments give the largest float32 for infinity."""
        return bool((self.high - self.low < 1e30).all())

    @property
    def spans(self) -> np.ndarray:
        """From low to high; 1 for a constant dimension, so that it can be divided by."""
        return np.where(self.high > self.low, self.high - self.low, 1.0)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8 if self.is_image else np.float32)

    @property
    def frame_bytes(self) -> int:
        return self.size // self.stack * self.dtype.itemsize

    @property
    def input_shape(self) -> tuple[int, ...]:
        """Of a network's input, in which discrete dimensions are one-hot."""
        return self.image_shape or (int(np.maximum(self.sizes, 1).sum()),)

    @property
    def n_inputs(self) -> int:
        return math.prod(self.input_shape)


@kernel
def valid_count(valid_actions: np.ndarray, observation: np.ndarray) -> int:
    return int(valid_actions[int(observation[0]) if len(valid_actions) > 1 else 0])
