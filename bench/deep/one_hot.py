"""A first layer's products on one-hot inputs that are never written out: they only pick rows.

`x` has a column for each of `sizes`: an index among that many values or, where it is 0, a number.
"""

import numpy as np

from bench.arrays import clear
from bench.compiled import kernel
from bench.envs.space import Space
from bench.spec import RunSpec

INPUTS_PER_DIMENSION = 32  # from which picking rows is faster than multiplying by all the zeros


def stays_indexed(spec: RunSpec, space: Space) -> bool:
    return spec.net.backend == "compiled" and space.n_inputs >= INPUTS_PER_DIMENSION * space.size


@kernel
def multiply(
    x: np.ndarray, sizes: np.ndarray, b: np.ndarray, out: np.ndarray, start: int, relu: bool
) -> None:
    """one_hot(x) @ b, into the columns of `out` from `start`."""
    for row in range(len(x)):
        sums, first = out[row, start : start + b.shape[1]], 0
        clear(sums)
        for column, size in enumerate(sizes):
            index, factor = entry(x[row, column], size)
            add_scaled(b[first + index], factor, sums)
            first += max(size, 1)
        for j in range(len(sums) if relu else 0):
            sums[j] = 0 if sums[j] <= 0 else sums[j]


@kernel
def multiply_transposed(
    x: np.ndarray, sizes: np.ndarray, b: np.ndarray, start: int, out: np.ndarray
) -> None:
    """out = one_hot(x).T @ the columns of `b` from `start`."""
    clear(out.reshape(-1))
    for row in range(len(x)):
        first = 0
        for column, size in enumerate(sizes):
            index, factor = entry(x[row, column], size)
            add_scaled(b[row, start:], factor, out[first + index])
            first += max(size, 1)


@kernel
def entry(value: np.float32, size: int) -> tuple[int, np.float32]:
    """Which of a dimension's inputs is not zero, and its value."""
    return (int(value), np.float32(1)) if size else (0, value)


@kernel
def add_scaled(source: np.ndarray, factor: np.float32, out: np.ndarray) -> None:
    for j in range(len(out)):
        out[j] += factor * source[j]
