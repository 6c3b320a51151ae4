"""Plain loops that compile faster, and run faster, than numba's slice assignment."""

import numpy as np

from bench.compiled import kernel


@kernel
def copy(source: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(source)):
        out[i] = source[i]


@kernel
def clear(values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = 0
