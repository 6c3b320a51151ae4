"""The Q-networks as torch modules. Each is called with a batch and its noise, or None for none."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bench import imports
from bench.deep.layout import INPUT, Layer, dense_layers
from bench.errors import InputError, ProtocolError
from bench.spec import RunSpec

# Filters, kernel, stride and padding.
NATURE_TORSO = ((32, 8, 4, 0), (64, 4, 2, 0), (64, 3, 1, 0))
SMALL_TORSO = ((16, 3, 1, 1), (32, 3, 2, 1))
SMALLEST_NATURE_SIDE = 36
# Multiplications from which oneDNN's faster kernels repay the cost of calling them.
LARGE_PRODUCT = 2**22
HAS_ONEDNN = torch.backends.mkldnn.is_available()


class QNetwork(nn.Module):
    """Convolutions if the input is an image, then the dense layers of `layout`."""

    def __init__(
        self,
        spec: RunSpec,
        input_shape: tuple[int, ...],
        actions: int,
        atoms: int,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.normalize = spec.net.normalize
        self.torso = nn.ModuleList()
        if len(input_shape) == 3:
            fits_nature = min(input_shape[1:]) >= SMALLEST_NATURE_SIDE
            for geometry in NATURE_TORSO if fits_nature else SMALL_TORSO:
                convolution = Convolution(input_shape, geometry, spec.net.bias, rng)
                self.torso.append(convolution)
                input_shape = convolution.output_shape
        layers = dense_layers(spec, prod(input_shape), actions, atoms, rng)
        self.layers = nn.ModuleList(Dense(layer, spec.net.bias, spec.noisy) for layer in layers)
        self.wiring = [(layer.source, layer.is_output) for layer in layers]
        self.noise_sizes = [layer.inputs + layer.units for layer in layers]

    def forward(self, inputs: Tensor, noise: Tensor | None = None) -> Tensor:
        inputs = standardized(inputs) if self.normalize else inputs
        for convolution in self.torso:
            inputs = convolution(inputs).relu_()
        if inputs.ndim == 4:
            inputs = inputs.permute(0, 2, 3, 1).flatten(1)  # channels last, so nothing is copied
        noises = [None] * len(self.wiring) if noise is None else noise.split(self.noise_sizes)
        values, outputs = {INPUT: inputs}, []
        for index, layer in enumerate(self.layers):
            source, is_output = self.wiring[index]
            value = layer(values[source], noises[index])
            if is_output:
                outputs.append(value)
            else:
                values[index] = value.relu_()
        return torch.cat(outputs, dim=1) if len(outputs) > 1 else outputs[0]


class Convolution(nn.Module):
    def __init__(
        self, shape: Sequence[int], geometry: Sequence[int], bias: bool, rng: np.random.Generator
    ) -> None:
        super().__init__()
        channels, *sides = shape
        filters, kernel, self.stride, self.padding = geometry
        sides = [(side + 2 * self.padding - kernel) // self.stride + 1 for side in sides]
        self.output_shape = (filters, *sides)
        bound = (channels * kernel**2) ** -0.5  # as torch.nn.Conv2d does
        weight = parameter(rng.uniform(-bound, bound, (filters, kernel, kernel, channels)))
        self.weight = nn.Parameter(weight.detach().permute(0, 3, 1, 2))  # channels last
        self.bias = parameter(rng.uniform(-bound, bound, filters)) if bias else None

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.conv2d(inputs, self.weight, self.bias, self.stride, self.padding)


class Dense(nn.Module):
    def __init__(self, layer: Layer, bias: bool, noisy: bool) -> None:
        super().__init__()
        self.weight = parameter(layer.weight[1:].T)
        self.bias = parameter(layer.weight[0]) if bias else None
        if noisy:
            self.weight_sigma = parameter(np.full(self.weight.shape, layer.noise_scale))
            self.bias_sigma = parameter(np.full(layer.units, layer.noise_scale)) if bias else None

    def forward(self, inputs: Tensor, noise: Tensor | None) -> Tensor:
        mean = linear(inputs, self.weight, self.bias)
        if noise is None:
            return mean
        # Factorised noise scales what goes in and what comes out, so no noisy matrix is formed.
        input_noise, unit_noise = noise[: inputs.shape[1]], noise[inputs.shape[1] :]
        spread = linear(inputs * input_noise, self.weight_sigma, self.bias_sigma)
        return mean.addcmul(spread, unit_noise)


class UserNetwork(nn.Module):
    """The module that `net._target_` names, with its output checked."""

    def __init__(self, spec: RunSpec, input_shape: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.path, self.outputs = str(spec.net.factory), outputs
        self.normalize = spec.net.normalize
        try:
            self.module = imports.load(self.path)(input_shape, outputs, **spec.net.kwargs)
        except TypeError as error:
            call = f"{self.path}(input_shape, outputs, **net.kwargs)"
            raise InputError(f"Cannot call {call}: {error}.") from None
        if not isinstance(self.module, nn.Module) or not list(self.module.parameters()):
            raise InputError(f"net._target_={self.path} must give a torch module with parameters.")
        with torch.no_grad():  # so that lazy layers take their shapes, and faults show at once
            self.eval()(torch.zeros(2, *input_shape))

    def forward(self, inputs: Tensor, noise: None = None) -> Tensor:
        values = self.module(standardized(inputs) if self.normalize else inputs)
        expected = (len(inputs), self.outputs)
        found = tuple(values.shape) if isinstance(values, Tensor) else type(values).__name__
        if found != expected:
            raise ProtocolError(f"{self.path} returned {found}, not a tensor of shape {expected}.")
        return values


class OneDnnLinear(torch.autograd.Function):
    """`functional.linear` by oneDNN, as convolutions are. MKL is half as fast on AMD's AVX-512."""

    @staticmethod
    def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
        """left @ right.T + bias"""
        return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return OneDnnLinear.product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        for_inputs, _, for_bias = context.needs_input_grad
        return (
            OneDnnLinear.product(gradient, weight.T) if for_inputs else None,
            OneDnnLinear.product(gradient.T, inputs.T),
            gradient.sum(0) if for_bias else None,
        )


def standardized(inputs: Tensor) -> Tensor:
    """Each image at mean 0 and variance 1. Vectors have been scaled already, by their bounds.

    A plain bright background lets Adam push every first-layer filter below zero, for good.
    """
    if inputs.ndim != 4:
        return inputs
    pixels = inputs.permute(0, 2, 3, 1)
    return functional.layer_norm(pixels, pixels.shape[1:]).permute(0, 3, 1, 2)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    may_use_onednn = HAS_ONEDNN and inputs.is_cpu and not torch.compiler.is_exporting()
    if may_use_onednn and inputs.shape[0] * weight.numel() >= LARGE_PRODUCT:
        return OneDnnLinear.apply(inputs, weight, bias)
    return functional.linear(inputs, weight, bias)


def parameter(values: np.ndarray) -> nn.Parameter:
    # Torch's own allocation is always aligned alike, and MKL's rounding depends on alignment.
    return nn.Parameter(torch.tensor(np.ascontiguousarray(values), dtype=torch.float32))
