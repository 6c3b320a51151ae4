"""Gymnasium's observations, of any structure, as flat arrays that have been checked."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from bench.compiled import kernel
from bench.envs.space import Space
from bench.errors import InputError, ProtocolError

MAX_DISCRETE = 2**24  # float32 counts exactly up to here
Path = tuple[int | str, ...]


def leaves(space: spaces.Space, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        children = (
            space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        )
        for key, child in children:
            yield from leaves(child, (*path, key))
    elif isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary
    ):
        yield path, space
    else:
        raise InputError(
            f"Observations of type {type(space).__name__} are not supported. Wrap the environment "
            "to give Box, Discrete, MultiDiscrete, MultiBinary, Tuple or Dict."
        )


def sizes_of(leaf: Any) -> np.ndarray:
    if isinstance(leaf, spaces.Discrete):
        return np.array([leaf.n], np.int64)
    if isinstance(leaf, spaces.MultiDiscrete):
        return leaf.nvec.ravel().astype(np.int64)
    return np.full(math.prod(leaf.shape), 2 if isinstance(leaf, spaces.MultiBinary) else 0)


def is_image(space: spaces.Space) -> bool:
    if not isinstance(space, spaces.Box):
        return False
    return space.dtype == np.uint8 and len(space.shape) in (2, 3) and bool(space.high.max() == 255)


@kernel
def first_fault(frame: np.ndarray, sizes: np.ndarray) -> int:
    for i in range(len(frame)):
        x = frame[i]
        if not math.isfinite(x) or (sizes[i] and not (0 <= x < sizes[i] and x == int(x))):
            return i
    return -1


class Flattener:
    """Keeps the latest `stack` observations in `stacked`."""

    def __init__(self, given: spaces.Space, stack: int, n_actions: int) -> None:
        self.leaves = list(leaves(given))
        self.sizes = np.concatenate([sizes_of(leaf) for _, leaf in self.leaves])
        if self.sizes.max() > MAX_DISCRETE:
            raise InputError(
                f"An observation has {self.sizes.max():,} values; the limit is {MAX_DISCRETE:,}."
            )
        bounds = [
            (leaf.low.ravel(), leaf.high.ravel())
            if isinstance(leaf, spaces.Box)
            else (0 * sizes_of(leaf), sizes_of(leaf))
            for _, leaf in self.leaves
        ]
        low, high = (np.concatenate(side).astype(float) for side in zip(*bounds, strict=True))
        image_shape: tuple[int, ...] = ()
        channels_last = False
        if is_image(given):
            shape = given.shape or ()
            if channels_last := len(shape) == 3 and shape[2] <= 4:
                shape = (shape[2], *shape[:2])
            image_shape = (stack * math.prod(shape[:-2]), *shape[-2:])
        sizes, low, high = (np.tile(array, stack) for array in (self.sizes, low, high))
        self.space = Space(sizes, low, high, np.array([n_actions]), image_shape, stack)
        self.stacked = np.zeros(self.space.size, self.space.dtype)
        self.frames = self.stacked.reshape(stack, -1)
        self.newest = self.frames[-1]
        ends = np.cumsum([len(sizes_of(leaf)) for _, leaf in self.leaves])
        self.parts = []  # where each leaf is found, its first value, and its view of `newest`
        for (path, leaf), out in zip(self.leaves, np.split(self.newest, ends[:-1]), strict=True):
            if channels_last:
                view = out.reshape(-1, *image_shape[1:]).transpose(1, 2, 0)
            else:
                view = out.reshape(leaf.shape)
            self.parts.append((path, getattr(leaf, "start", None), view))

    def start(self, observation: Any) -> np.ndarray:
        self.push(observation)
        self.frames[:-1] = self.newest
        return self.stacked

    def push(self, observation: Any) -> np.ndarray:
        if self.space.stack > 1:
            self.frames[:-1] = self.frames[1:]
        for path, first_value, out in self.parts:
            try:
                value = observation
                for key in path:
                    value = value[key]
                value = np.asarray(value)
                if value.shape != out.shape:
                    raise ValueError(f"it has shape {value.shape}, not {out.shape}")
                if self.space.image_shape and value.dtype != np.uint8:
                    raise ValueError(f"it holds {value.dtype}, not uint8")
                out[...] = value if first_value is None else value - first_value
            except (LookupError, TypeError, ValueError) as error:
                raise ProtocolError(
                    f"The environment's observation does not fit its space: {error}."
                ) from error
        if not self.space.image_shape and (at := first_fault(self.newest, self.sizes)) >= 0:
            allowed = f"one of its {self.sizes[at]} values" if self.sizes[at] else "finite"
            raise ProtocolError(
                f"Entry {at} of the environment's observation is {self.newest[at]}, "
                f"which is not {allowed}."
            )
        return self.stacked
