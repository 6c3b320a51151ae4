"""The network protocol on torch: for images, GPUs and users' modules."""

import copy
import json
import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from bench.compiled import kernel
from bench.deep.layout import draw_noise
from bench.deep.torch_graph import Recorded
from bench.deep.torch_modules import QNetwork, UserNetwork
from bench.rng import Streams
from bench.spec import RunSpec
from bench.store import Arrays

ONLINE, TARGET = 0, 1


def build(
    spec: RunSpec, input_shape: tuple[int, ...], n_actions: int, atoms: int, streams: Streams
) -> "TorchNetwork":
    torch.set_num_threads(1)
    if spec.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS's repeatable mode
        torch.use_deterministic_algorithms(spec.deterministic)
        torch.backends.cudnn.benchmark = not spec.deterministic
    if not spec.net.factory:
        module = QNetwork(spec, input_shape, n_actions, atoms, streams.initialisation)
        return TorchNetwork(spec, module, input_shape, streams.noise, seed=None)
    seed = int(streams.initialisation.integers(2**62))
    with seeded(torch.device("cpu"), seed):
        user_module = UserNetwork(spec, input_shape, n_actions * atoms)
    return TorchNetwork(spec, user_module, input_shape, streams.noise, seed)


class TorchNetwork:
    """An online module, its target and their optimizer, behind flat NumPy rows."""

    def __init__(
        self,
        spec: RunSpec,
        module: nn.Module,
        input_shape: tuple[int, ...],
        noise_rng: np.random.Generator,
        seed: int | None,  # for a module that may draw from torch's generator, as dropout does
    ) -> None:
        self.algo, self.input_shape, self.noise_rng = spec.algo, input_shape, noise_rng
        self.seed, self.updates = seed, 0
        self.device = torch.device("cuda" if spec.device == "cuda" else "cpu")
        self.online = module.to(self.device)
        self.target = copy.deepcopy(self.online).requires_grad_(False).eval()
        self.parameters = [each for each in module.parameters() if each.requires_grad]
        self.parameter_count = sum(each.numel() for each in self.parameters)
        # For each parameter, Adam's two moments and its count of steps.
        self.moments = [
            (torch.zeros_like(each), torch.zeros_like(each), torch.zeros((), device=self.device))
            for each in self.parameters
        ]
        is_ours, self.on_gpu = isinstance(module, QNetwork), self.device.type == "cuda"
        self.interleaves = is_ours and not self.on_gpu
        # A user's module may branch on its input or draw numbers, which a recording would freeze.
        self.records = is_ours and self.on_gpu
        self.recordings: dict[tuple[Any, ...], Recorded] = {}
        self.noise: Tensor | None = None
        if spec.noisy and isinstance(module, QNetwork):
            self.noise = torch.zeros(2, sum(module.noise_sizes), device=self.device)

    def forward(self, inputs: np.ndarray, out: np.ndarray) -> None:
        torch.from_numpy(out).copy_(self._call(self._track, inputs))

    def predict(self, inputs: np.ndarray, out: np.ndarray, noisy: bool) -> None:
        torch.from_numpy(out).copy_(self._call(self._infer, inputs, ONLINE, noisy))

    def predict_target(self, inputs: np.ndarray, out: np.ndarray) -> None:
        torch.from_numpy(out).copy_(self._call(self._infer, inputs, TARGET, True))

    def step(self, output_gradient: np.ndarray, lr: float) -> float:
        """Descend from the last `forward`, and return the gradient's norm before clipping."""
        norm = float(self._call(self._differentiate, output_gradient))
        if math.isfinite(norm):
            clip = min(1.0, (self.algo.max_grad_norm or math.inf) / (norm + 1e-6))
            self._call(self._descend, np.array([lr, clip], np.float32 if self.on_gpu else float))
            self.updates += 1
        return norm

    def update_target(self, tau: float) -> None:
        with torch.no_grad():
            for target, online in zip(tensors(self.target), tensors(self.online), strict=True):
                if tau < 1 and target.is_floating_point():
                    target.lerp_(online, tau)
                else:
                    target.copy_(online)

    def redraw_noise(self) -> None:
        if self.noise is not None:
            noise = np.empty(self.noise.shape, np.float32)
            # All the draws are alike, so one call equals a call for each layer in turn.
            draw_noise(self.noise_rng, noise[ONLINE], noise[TARGET])
            self.noise.copy_(torch.from_numpy(noise))

    def weights(self) -> Arrays:
        return to_arrays(self.online.state_dict())

    def load_weights(self, arrays: Arrays) -> None:
        self.online.load_state_dict({name: torch.tensor(each) for name, each in arrays.items()})

    def state(self) -> Arrays:
        noise_rng = np.array(json.dumps(self.noise_rng.bit_generator.state))
        counts = {"updates": np.array(self.updates), "noise_rng": noise_rng}
        return to_arrays(self._tensors()) | counts

    def restore(self, state: Arrays) -> None:
        self.updates = int(state["updates"])
        self.noise_rng.bit_generator.state = json.loads(str(state["noise_rng"]))
        for name, tensor in self._tensors().items():
            tensor.detach().copy_(torch.tensor(state[name]))

    def _tensors(self) -> dict[str, Tensor]:
        groups = {
            "online": tensors(self.online),
            "target": tensors(self.target),
            "moments": [each for moments in self.moments for each in moments],
            "noise": [] if self.noise is None else [self.noise],
        }
        return {f"{name}_{i}": each for name in groups for i, each in enumerate(groups[name])}

    def _call(self, work: Callable[..., Any], array: np.ndarray, *options: int) -> Tensor:
        """`work` on `array`, as a tensor on the network's device."""
        if not self.records:
            return work(torch.from_numpy(array).to(self.device), *options)
        key = (work.__name__, array.shape, *options)
        if key not in self.recordings:
            self.recordings[key] = Recorded(array)
        return self.recordings[key](lambda tensor: work(tensor, *options), array)

    def _track(self, inputs: Tensor) -> Tensor:
        self.outputs = self._run(inputs, ONLINE, noisy=True, training=True)
        return self.outputs.detach()

    @torch.no_grad()
    def _infer(self, inputs: Tensor, side: int, noisy: bool) -> Tensor:
        return self._run(inputs, side, noisy, training=False)

    def _run(self, inputs: Tensor, side: int, noisy: bool, training: bool) -> Tensor:
        module, batch = (self.online, self.target)[side], self._batch(inputs)
        if self.seed is None:
            return module(batch, self.noise[side] if noisy and self.noise is not None else None)
        with seeded(self.device, self.seed + 1 + self.updates):
            return module.train(training)(batch)

    def _batch(self, inputs: Tensor) -> Tensor:
        """A copy, so that neither the agent nor the module can change the other's."""
        if inputs.dtype != torch.uint8:
            return inputs.clone()
        if not self.interleaves:
            return inputs.view(-1, *self.input_shape) / 255
        channels, height, width = self.input_shape
        pixels = torch.empty(len(inputs), height, width, channels)
        interleave(inputs.numpy(), pixels.numpy().reshape(inputs.shape), (0,) * channels)
        return pixels.permute(0, 3, 1, 2)

    def _differentiate(self, output_gradient: Tensor) -> Tensor:
        """Sets the parameters' gradients, and returns their norm."""
        for each in self.parameters:
            each.grad = None
        with torch.autograd.set_multithreading_enabled(False):  # another thread lacks our context
            self.outputs.backward(output_gradient.clone())  # MKL's rounding depends on alignment
        del self.outputs  # its graph would tie the next one to this CUDA stream
        gradients = [each.grad for each in self.parameters if each.grad is not None]
        return torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))

    @torch.no_grad()
    def _descend(self, factors: Tensor) -> None:
        lr, clip = factors
        reached = [i for i, each in enumerate(self.parameters) if each.grad is not None]
        parameters: list[Tensor] = [self.parameters[i] for i in reached]
        gradients = [each.grad for each in self.parameters if each.grad is not None]
        if self.algo.max_grad_norm:
            torch._foreach_mul_(gradients, clip)
        if self.algo.optimizer == "sgd":
            torch._foreach_sub_(parameters, torch._foreach_mul(gradients, lr))
            return
        means, squares, steps = map(list, zip(*(self.moments[i] for i in reached), strict=True))
        # Dead units' moments decay into denormals, which are very slow on some processors.
        torch.set_flush_denormal(True)
        try:
            # The function behind torch.optim.Adam, which would import torch's whole compiler.
            adam(
                parameters, gradients, means, squares, [], steps, fused=True, amsgrad=False,
                beta1=0.9, beta2=0.999, lr=lr, weight_decay=0, eps=self.algo.adam_eps,
                maximize=False, capturable=self.on_gpu,
            )  # fmt: skip
        finally:
            torch.set_flush_denormal(False)


@kernel
def interleave(planes: np.ndarray, pixels: np.ndarray, channels: tuple[int, ...]) -> None:
    """Rows of byte planes to channels-last floats in [0, 1], in a tenth of torch's time.

    A tuple's length is known when compiling, which lets the loop over `channels` be vectorised.
    """
    area = planes.shape[1] // len(channels)
    for row in range(len(planes)):
        source, destination = planes[row], pixels[row]
        for pixel in range(area):
            for channel in range(len(channels)):
                byte = source[np.uint64(channel * area + pixel)]
                destination[np.uint64(pixel * len(channels) + channel)] = byte / np.float32(255)


@contextmanager
def seeded(device: torch.device, seed: int) -> Iterator[None]:
    """Seed torch's global generator for a user's module, and put it back afterwards."""
    generator = torch.default_generator
    if device.type == "cuda":
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
    before = generator.get_state()
    generator.manual_seed(seed)
    try:
        yield
    finally:
        generator.set_state(before)


def tensors(module: nn.Module) -> list[Tensor]:
    return [*module.parameters(), *module.buffers()]


def to_arrays(named: dict[str, Tensor]) -> Arrays:
    return {name: tensor.numpy(force=True).copy() for name, tensor in named.items()}
