"""The compiled network: linear layers, plain or noisy, with ReLU between them."""

import numpy as np

from bench.compiled import Part, kernel
from bench.deep import kernels, one_hot
from bench.deep.kernels import PADDING, aligned_zeros, multiply, padded, strided, transpose
from bench.deep.layout import INPUT, Layer, draw_noise
from bench.deep.optimizer import Optimizer
from bench.envs.space import Space
from bench.spec import RunSpec

ONLINE, TARGET = 0, 1

# Where a layer keeps things. All layers' activations lie side by side in one matrix, each with a
# column of ones before it, so that a bias is just one more row of weights.
PLACE = np.dtype(
    [
        (name, np.int64)
        for name in (
            "inputs", "units", "width",  # width is units, padded
            "weights", "noise",  # offsets into the flat arrays
            "reads", "writes",  # first columns in the activations
            "output",  # first column in the outputs, or -1 for a hidden layer
            "backward",  # how its input's gradient is stored, or -1 if none is needed
        )
    ]
)  # fmt: skip


def place_layers(layers: list[Layer], columns: int) -> np.ndarray:
    places: list[tuple[int, ...]] = []
    starts = {INPUT: PADDING}
    column = 2 * PADDING + padded(columns)
    weights = noise = output = 0
    for index, layer in enumerate(layers):
        inputs, units, width = layer.inputs, layer.units, padded(layer.units)
        shared = any(later.source == layer.source for later in layers[index + 1 :])
        backward = kernels.ADD_WHERE_ACTIVE if shared else kernels.STORE_WHERE_ACTIVE
        places.append((
            inputs, units, width, weights, noise, starts[layer.source], column,
            output if layer.is_output else -1, -1 if layer.source == INPUT else backward,
        ))  # fmt: skip
        starts[index] = column
        column += width + PADDING
        weights += (1 + inputs) * width
        noise += 1 + inputs + width
        output += units * layer.is_output
    return np.array(places, PLACE)


@kernel
def matrix(flat: np.ndarray, place: np.void) -> np.ndarray:
    """One layer's [1 + inputs, width] block of a flat array."""
    rows, start = 1 + place["inputs"], place["weights"]
    return flat[start : start + rows * place["width"]].reshape(rows, place["width"])


@kernel
def copy_columns(source: np.ndarray, start: int, out: np.ndarray, to: int, count: int) -> None:
    for row in range(min(len(source), len(out))):
        given, kept = source[row, start:], out[row, to:]
        for column in range(count):
            kept[column] = given[column]


class DenseNetwork(Part):
    def __init__(
        self, spec: RunSpec, space: Space, layers: list[Layer], rng: np.random.Generator
    ) -> None:
        self.is_indexed = one_hot.stays_indexed(spec, space)
        self.sizes = np.append(0, space.sizes)  # with the bias's column
        self.places = place_layers(layers, space.size if self.is_indexed else space.n_inputs)
        last = self.places[-1]
        self.size = int(last["weights"] + (1 + last["inputs"]) * last["width"])
        self.noisy, self.rng = spec.noisy, rng
        # A noisy network's parameters are its means, then its sigmas.
        self.parameters = aligned_zeros(2, self.size * (1 + spec.noisy))
        self.gradient = aligned_zeros(self.parameters.shape[1])
        self.optimizer = Optimizer(spec.algo, len(self.gradient))
        self.noise = aligned_zeros(2, last["noise"] + 1 + last["inputs"] + last["width"])
        self.perturbed = aligned_zeros(2, self.size * spec.noisy)
        self.is_perturbed = np.zeros(2, np.bool_)
        self.activations = aligned_zeros(spec.algo.batch_size, last["writes"] + last["width"])
        self.deltas = aligned_zeros(*self.activations.shape)
        self.transposed = aligned_zeros(max(padded(x.inputs) * padded(x.units) for x in layers))
        self.parameter_count = 0
        for layer, place in zip(layers, self.places, strict=True):
            first_row = 0 if spec.net.bias else 1
            self.parameter_count += layer.weight[first_row:].size * (1 + spec.noisy)
            self.activations[:, place["reads"] - 1] = spec.net.bias
            self.noise[:, place["noise"]] = 1
            for name, block in blocks(self.parameters[ONLINE], place, self.size).items():
                block[first_row:] = (
                    layer.weight[first_row:] if name == "weight" else layer.noise_scale
                )
        self.parameters[TARGET] = self.parameters[ONLINE]

    def forward(self, inputs: np.ndarray, out: np.ndarray) -> None:
        self.run(self.weights(ONLINE, True), inputs, out)

    def predict(self, inputs: np.ndarray, out: np.ndarray, noisy: bool) -> None:
        self.run(self.weights(ONLINE, noisy), inputs, out)

    def predict_target(self, inputs: np.ndarray, out: np.ndarray) -> None:
        self.run(self.weights(TARGET, True), inputs, out)

    def run(self, weights: np.ndarray, inputs: np.ndarray, out: np.ndarray) -> None:
        activations = self.activations[: len(inputs)]
        copy_columns(inputs, 0, activations, self.places[0].reads, inputs.shape[1])
        for layer in self.places:
            x = activations[:, layer.reads - 1 : layer.reads + layer.inputs]
            y = activations[:, layer.writes : layer.writes + layer.width]
            mode = kernels.RELU if layer.output < 0 else kernels.STORE
            block = matrix(weights, layer)
            if self.is_indexed and layer.backward < 0:
                one_hot.multiply(x, self.sizes, block, activations, layer.writes, layer.output < 0)
            else:
                multiply(x, strided(block), y, mode, y)
            if layer.output >= 0:
                copy_columns(activations, layer.writes, out, layer.output, layer.units)

    def step(self, output_gradient: np.ndarray, lr: float) -> float:
        weights = self.weights(ONLINE, True)
        activations, deltas = self.activations, self.deltas
        for index in range(len(self.places) - 1, -1, -1):
            layer = self.places[index]
            if layer.output >= 0:
                copy_columns(output_gradient, layer.output, deltas, layer.writes, layer.units)
            x = activations[:, layer.reads - 1 : layer.reads + layer.inputs]
            delta = deltas[:, layer.writes : layer.writes + layer.width]
            gradient = matrix(self.gradient, layer)
            if self.is_indexed and layer.backward < 0:
                one_hot.multiply_transposed(x, self.sizes, deltas, layer.writes, gradient)
            else:
                multiply(x.T, delta, strided(gradient), kernels.STORE, strided(gradient))
            if layer.backward >= 0:
                width = -(-layer.inputs // PADDING) * PADDING
                flipped = self.transposed[: layer.width * width].reshape(layer.width, width)
                transpose(matrix(weights, layer)[1:], flipped)
                source = slice(layer.reads, layer.reads + width)
                multiply(
                    delta[:, : layer.units], strided(flipped), deltas[:, source],
                    layer.backward, activations[:, source],
                )  # fmt: skip
        if self.noisy:
            self.times_noise(self.gradient, self.noise[ONLINE], self.gradient[self.size :])
        self.is_perturbed[ONLINE] = False
        return self.optimizer.step(self.parameters[ONLINE], self.gradient, lr)

    def update_target(self, tau: float) -> None:
        online, target = self.parameters[ONLINE], self.parameters[TARGET]
        for i in range(len(online)):
            target[i] = np.float32(tau) * online[i] + np.float32(1 - tau) * target[i]
        self.is_perturbed[TARGET] = False

    def redraw_noise(self) -> None:
        for which in range(2):
            self.is_perturbed[which] = False
            for layer in self.places:
                noise = self.noise[which, layer.noise + 1 :]
                draw_noise(self.rng, noise[: layer.inputs], noise[layer.inputs :][: layer.units])

    def weights(self, which: int, noisy: bool) -> np.ndarray:
        """The means, or mean + sigma * noise."""
        parameters, perturbed = self.parameters[which], self.perturbed[which]
        if not (noisy and self.noisy):
            return parameters
        if not self.is_perturbed[which]:
            self.times_noise(parameters[self.size :], self.noise[which], perturbed)
            for i in range(len(perturbed)):
                perturbed[i] += parameters[i]
            self.is_perturbed[which] = True
        return perturbed

    def times_noise(self, flat: np.ndarray, noise: np.ndarray, out: np.ndarray) -> None:
        for layer in self.places:
            source, product = matrix(flat, layer), matrix(out, layer)
            of_inputs, of_units = noise[layer.noise :], noise[layer.noise + 1 + layer.inputs :]
            kernels.scale(source, of_inputs, of_units, product)


def blocks(parameters: np.ndarray, place: np.void, size: int) -> dict[str, np.ndarray]:
    """Views of one layer's [1 + inputs, units] weight and, if it is noisy, sigma."""
    halves = parameters.reshape(-1, size)
    return {
        name: matrix.py_func(half, place)[:, : place["units"]]  # type: ignore[attr-defined]
        for name, half in zip(("weight", "sigma"), halves, strict=False)
    }


def named_weights(network: DenseNetwork) -> dict[str, np.ndarray]:
    """Views of the online parameters, by the names under which they are stored."""
    return {
        f"{name}{index}": block
        for index, place in enumerate(network.places)
        for name, block in blocks(network.parameters[ONLINE], place, network.size).items()
    }
