"""From a RunSpec to the agent that it describes."""

from typing import Any

import numpy as np

from bench.agents import Custom, Fixed
from bench.clock import Clock
from bench.deep.agent import DQN, Network
from bench.deep.dense import DenseNetwork, named_weights
from bench.deep.head import atoms_of
from bench.deep.layout import dense_layers
from bench.deep.replay import Replay
from bench.envs import Task
from bench.errors import InputError
from bench.exploration import Explorer, constant
from bench.rng import Streams
from bench.spec import RunSpec
from bench.tabular.agent import Tabular, load_table, stored_table
from bench.truth import solve

AnyAgent = DQN | Tabular | Fixed | Custom


def build_agent(spec: RunSpec, task: Task, clock: Clock, streams: Streams) -> AnyAgent:
    kind, space = spec.algo.agent, task.space
    fixed = {"random": 1.0, "value_iteration": 0.0}
    schedule = constant(fixed[kind]) if kind in fixed else spec.epsilon
    explorer = Explorer(schedule, clock, streams.exploration)
    if kind == "random":
        return Fixed(np.zeros((1, space.n_actions)), space, explorer)
    if kind == "value_iteration":
        return Fixed(planned_q(spec, task), space, explorer)
    if kind == "custom":
        return Custom(spec, space, explorer, streams.initialisation)
    if kind == "dqn":
        replay = Replay(spec, space, streams.replay)
        return DQN(spec, space, build_network(spec, task, streams), replay, explorer)
    return Tabular(spec, space, task.max_steps, explorer)


def planned_q(spec: RunSpec, task: Task) -> np.ndarray:
    if task.model is None or not task.model.is_fully_observed:
        raise InputError(
            f"value_iteration needs a known model whose states the agent can see, and "
            f"{spec.env.name} has none. Use algo=q_learning."
        )
    # Rounded, so that equally good actions tie. At γ = 1 one of them alone may loop for ever.
    return np.nan_to_num(
        solve(task.model, spec.algo.gamma).q.round(11), posinf=1e300, neginf=-1e300
    )


def build_network(spec: RunSpec, task: Task, streams: Streams) -> Network:
    space, atoms = task.space, atoms_of(spec)
    if spec.net.backend == "torch":
        from bench.deep import torch_network

        return torch_network.build(spec, space.input_shape, space.n_actions, atoms, streams)
    layers = dense_layers(spec, space.n_inputs, space.n_actions, atoms, streams.initialisation)
    return DenseNetwork(spec, space, layers, streams.noise)


def policy_of(agent: AnyAgent) -> dict[str, np.ndarray]:
    """The arrays of `policy.npz`."""
    if isinstance(agent, DQN):
        network: Any = agent.network
        return named_weights(network) if isinstance(network, DenseNetwork) else network.weights()
    if isinstance(agent, Tabular):
        return stored_table(agent)
    return agent.own_state() if isinstance(agent, Custom) else {}


def load_policy(agent: AnyAgent, policy: dict[str, np.ndarray]) -> None:
    if isinstance(agent, DQN):
        network: Any = agent.network
        if isinstance(network, DenseNetwork):
            for name, weights in named_weights(network).items():
                weights[...] = policy[name]
            network.is_perturbed[:] = False
        else:
            network.load_weights(policy)
    elif isinstance(agent, Tabular):
        load_table(agent, policy)
    elif isinstance(agent, Custom):
        if not policy:
            raise InputError("This run stored no policy, as its agent has no state() method.")
        agent.agent.restore(policy)
