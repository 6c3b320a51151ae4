"""Your own agent, in torch autograd: online Q-learning that bootstraps from a mellowmax.

python -m bench algo=custom algo._target_=examples.agent.Mellowmax algo.kwargs.omega=5 algo.lr=0.01
"""

import math

import numpy as np
import torch

from bench.envs.space import Space
from bench.spec import RunSpec


class Mellowmax:
    def __init__(
        self, space: Space, n_actions: int, rng: np.random.Generator, spec: RunSpec
    ) -> None:
        self.gamma, self.omega = spec.algo.gamma, spec.algo.kwargs.get("omega", 5.0)
        shapes = {"hidden": (space.size + 1, 64), "output": (64, n_actions)}
        # Draw only from `rng`, so that the run's seed decides everything.
        self.weights = {
            name: torch.tensor(rng.normal(0, shape[0] ** -0.5, shape), requires_grad=True)
            for name, shape in shapes.items()
        }
        self.optimizer = torch.optim.SGD(self.weights.values(), lr=spec.algo.lr)

    def q(self, observation: np.ndarray) -> torch.Tensor:
        with_bias = torch.from_numpy(np.append(observation, 1.0))
        return torch.relu(with_bias @ self.weights["hidden"]) @ self.weights["output"]

    def values(self, observation: np.ndarray) -> np.ndarray:
        return self.q(observation).detach().numpy()

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        truncated: bool,
    ) -> None:
        with torch.no_grad():
            next_q = self.q(next_observation)
            next_value = (
                torch.logsumexp(self.omega * next_q, 0) - math.log(len(next_q))
            ) / self.omega
            target = reward + self.gamma * (not terminated) * next_value
        self.optimizer.zero_grad()
        torch.nn.functional.huber_loss(self.q(observation)[action], target).backward()
        self.optimizer.step()

    def state(self) -> dict[str, np.ndarray]:
        return {name: weight.detach().numpy() for name, weight in self.weights.items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for name, weight in self.weights.items():
            weight.data = torch.tensor(state[name])
