"""A large float32 matrix product, counted in floating-point operations."""

import numpy as np
import torch

from bench.deep.torch_modules import linear
from speed.contenders import Advance

SIZE = 1024


def multiply(library: str) -> Advance:
    array = np.random.default_rng(0).random((SIZE, SIZE), np.float32)
    other = array.copy()  # NumPy halves the work of a matrix times its own transpose
    left, right = torch.tensor(array), torch.tensor(other)
    product = {
        "NumPy": lambda: array @ other,
        "torch": lambda: left @ right,
        "torch's oneDNN": lambda: linear(left, right, None),
    }[library]

    def advance() -> int:
        product()
        return 2 * SIZE**3

    advance()
    return advance
