"""A stored network with its input coding and its head, as one torch module."""

from typing import Any

import torch
from torch import Tensor, nn

from bench.deep.agent import DQN
from bench.deep.dense import DenseNetwork, named_weights
from bench.deep.features import Features
from bench.deep.head import atoms_of
from bench.deep.torch_modules import QNetwork, parameter
from bench.errors import InputError
from bench.play.stored import StoredRun, changed
from bench.rng import Streams


class QValues(nn.Module):
    """From stacked observations, a row each, to Q-values in the units of the score.

    Images are channels first, from 0 to 255. A discrete dimension holds its index, from 0. Noisy
    layers use their mean weights.
    """

    def __init__(self, run: StoredRun) -> None:
        super().__init__()
        spec, space, agent = run.spec, run.task.space, run.agent()
        if not isinstance(agent, DQN):
            raise InputError(f"{spec.algo.name} has no network to export. Use load_policy.")
        network: Any = agent.network
        self.network = (
            from_dense(run, network) if spec.net.backend == "compiled" else network.online
        )
        self.image_shape, self.sizes = space.image_shape, space.sizes.tolist()
        if isinstance(agent.features, Features):
            self.centres = nn.Buffer(torch.tensor(agent.features.centres))
            self.scales = nn.Buffer(torch.tensor(agent.features.scales))
            self.compresses = nn.Buffer(torch.tensor(agent.features.compresses))
        self.support = nn.Buffer(torch.tensor(agent.head.support))
        self.dueling, self.categorical = spec.dueling, spec.head.name == "categorical"
        self.reward_scale = spec.algo.reward_scale

    def forward(self, observations: Tensor) -> Tensor:
        outputs = self.network(self.inputs(observations.reshape(observations.shape[0], -1).float()))
        atoms = outputs.unflatten(1, (-1, len(self.support)))
        if self.dueling:
            advantages, value = atoms[:, :-1], atoms[:, -1:]
            atoms = value + advantages - advantages.mean(dim=1, keepdim=True)
        q = atoms.softmax(dim=2) @ self.support if self.categorical else atoms.mean(dim=2)
        return q / self.reward_scale

    def inputs(self, rows: Tensor) -> Tensor:
        if self.image_shape:
            return rows.unflatten(1, self.image_shape) / 255
        scaled = (rows - self.centres) * self.scales
        scaled = torch.where(self.compresses, scaled.sign() * scaled.abs().log1p(), scaled)
        if not any(self.sizes):
            return scaled
        columns = [
            nn.functional.one_hot(rows[:, i].long(), size) if size else scaled[:, i, None]
            for i, size in enumerate(self.sizes)
        ]
        return torch.cat(columns, dim=1).float()


def from_dense(run: StoredRun, dense: DenseNetwork) -> QNetwork:
    spec, space, weights = changed(run.spec, noisy=False), run.task.space, named_weights(dense)
    rng = Streams(spec.env_seed, spec.agent_seed).initialisation
    module = QNetwork(spec, space.input_shape, space.n_actions, atoms_of(spec), rng)
    for index, layer in enumerate(module.layers):
        weight = weights[f"weight{index}"]
        layer.weight = parameter(weight[1:].T)
        if spec.net.bias:
            layer.bias = parameter(weight[0])
    return module
