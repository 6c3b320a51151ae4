"""The dense layers of a Q-network and their first weights, shared by both backends."""

from dataclasses import dataclass

import numpy as np

from bench.compiled import kernel
from bench.spec import RunSpec

INPUT = -1


@dataclass(frozen=True)
class Layer:
    source: int  # the layer that feeds this one, or INPUT
    is_output: bool  # outputs have no ReLU, and are laid side by side in this order
    weight: np.ndarray  # [1 + inputs, units]; row 0 is the bias, and zero with net.bias=off
    noise_scale: float  # the first value of every sigma in a noisy layer

    @property
    def inputs(self) -> int:
        return len(self.weight) - 1

    @property
    def units(self) -> int:
        return int(self.weight.shape[1])


def dense_layers(
    spec: RunSpec, inputs: int, actions: int, atoms: int, rng: np.random.Generator
) -> list[Layer]:
    """Layers in an order in which each follows its source. Dueling adds the value stream last."""
    layers: list[Layer] = []

    def add(source: int, units: int, is_output: bool = False, offset: float = 0.0) -> int:
        fan_in = inputs if source == INPUT else layers[source].units
        bound = fan_in**-0.5  # as torch.nn.Linear does
        weight = rng.uniform(-bound, bound, (1 + fan_in, units)).astype(np.float32)
        weight[0] = weight[0] + offset if spec.net.bias else 0
        layers.append(Layer(source, is_output, weight, spec.net.noise_scale * bound))
        return len(layers) - 1

    last = INPUT
    for units in spec.net.hidden:
        last = add(last, units)
    initial_value = spec.algo.initial_value * spec.algo.reward_scale
    add(last, actions * atoms, is_output=True, offset=initial_value)
    if spec.dueling:
        value_stream = add(layers[last].source, layers[last].units)
        add(value_stream, atoms, is_output=True, offset=initial_value)
    return layers


@kernel
def draw_noise(rng: np.random.Generator, inputs: np.ndarray, units: np.ndarray) -> None:
    """Fill one layer's factorised noise (Fortunato et al. 2018). Layers draw in their order.

    Weight (i, j) gains its sigma * inputs[i] * units[j], and bias j its sigma * units[j].
    """
    for side in (inputs, units):
        for i in range(len(side)):
            normal = rng.standard_normal()
            side[i] = np.copysign(np.sqrt(abs(normal)), normal)
