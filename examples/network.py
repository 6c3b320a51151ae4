"""Your own torch network: a perceptron with layer normalisation.

python -m bench net._target_=examples.network.LayerNormNetwork net.kwargs.width=32
"""

import math

from torch import nn


class LayerNormNetwork(nn.Sequential):
    def __init__(self, input_shape: tuple[int, ...], outputs: int, width: int = 64) -> None:
        super().__init__(
            nn.Flatten(),
            nn.Linear(math.prod(input_shape), width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, outputs),
        )
