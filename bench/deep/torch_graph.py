"""Work on a GPU as one launch. A Q-network's kernels take less time to run than to start."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

EAGER_CALLS = 2  # CUDA's libraries set themselves up in these, which cannot be recorded


class Recorded:
    """Calls `work` on an array's copy on the GPU, and soon only replays the kernels that it ran.

    So `work` must do the same on every call, on tensors that stay where they are.
    """

    def __init__(self, like: np.ndarray) -> None:
        self.calls = 0
        self.given = torch.tensor(like, device="cuda")
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, work: Callable[[Tensor], Tensor], array: np.ndarray) -> Tensor:
        """The result is valid until the next call."""
        self.given.copy_(torch.from_numpy(array), non_blocking=True)
        self.calls += 1
        if self.calls <= EAGER_CALLS:
            return work(self.given)
        if self.calls == EAGER_CALLS + 1:
            with torch.cuda.graph(self.graph):
                self.result = work(self.given)
        self.graph.replay()
        return self.result
