"""Agents that are neither tables nor DQN: a fixed policy, and the user's own."""

from typing import Any

import numpy as np

from bench import imports
from bench.compiled import Part
from bench.envs.space import Space, valid_count
from bench.errors import NotRestorable, ProtocolError
from bench.exploration import Explorer
from bench.learning import Learning
from bench.measures import Tally
from bench.spec import RunSpec
from bench.state import restore, state_of, under


class Fixed(Part):
    """Acts on values that never change: Q* by state, or one row of ties, which plays at random."""

    def __init__(self, q: np.ndarray, space: Space, explorer: Explorer) -> None:
        self.q, self.valid_actions, self.explorer = q, space.valid_actions, explorer
        self.tally = Tally()
        self.diverged = False

    def values(self, observation: np.ndarray) -> np.ndarray:
        row = int(observation[0]) if len(self.q) > 1 else 0
        return self.q[row, : valid_count(self.valid_actions, observation)]

    def act(self, observation: np.ndarray) -> int:
        return self.explorer.choose(self.values(observation))

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        pass


class Custom:
    """Wraps a user's agent, which has these methods. The last three are optional.

    values(observation)    one value for each action; evaluation is greedy on these
    observe(observation, action, reward, next_observation, terminated, truncated)
    act(observation)       replaces ε-greedy on `values` in training
    state(), restore(state)   named arrays; with them a run resumes, and its policy is stored
    """

    def __init__(
        self, spec: RunSpec, space: Space, explorer: Explorer, rng: np.random.Generator
    ) -> None:
        self.agent = imports.load(spec.algo.factory or "")(space, space.n_actions, rng, spec)
        self.explorer, self.rng = explorer, rng
        self.learning = Learning(spec.algo, explorer.clock)
        self.valid_actions, self.n_actions = space.valid_actions, space.n_actions
        self.tally = Tally()
        self.diverged = False

    def values(self, observation: np.ndarray) -> np.ndarray:
        values = np.array(self.agent.values(observation.copy()), np.float64)
        if values.shape != (self.n_actions,):
            raise ProtocolError(
                f"The agent's values have shape {values.shape}, not ({self.n_actions},)."
            )
        return values[: valid_count(self.valid_actions, observation)]

    def act(self, observation: np.ndarray) -> int:
        if not hasattr(self.agent, "act"):
            values = self.values(observation)
            self.diverged = not np.isfinite(values).all()
            return self.explorer.choose(values)
        action, count = (
            self.agent.act(observation.copy()),
            valid_count(self.valid_actions, observation),
        )
        if np.ndim(action) or action not in range(count):
            raise ProtocolError(
                f"The agent chose action {action!r}, but only 0 to {count - 1} exist."
            )
        return int(action)

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        reward, terminated = self.learning.signal(reward, terminated, over)
        truncated = over and not terminated
        self.agent.observe(
            observation.copy(), action, reward, next_observation.copy(), terminated, truncated
        )

    def own_state(self) -> dict[str, np.ndarray]:
        own = self.agent.state() if hasattr(self.agent, "state") else {}
        return {name: np.asarray(array) for name, array in own.items()}

    def state(self) -> dict[str, np.ndarray]:
        own = {f"own.{name}": array for name, array in self.own_state().items()}
        return own | state_of(self._ours())

    def restore(self, state: dict[str, np.ndarray]) -> None:
        if not hasattr(self.agent, "restore"):
            raise NotRestorable("the agent has no state() and restore() methods")
        self.agent.restore(under("own", state))
        restore(self, self._ours(), state)

    def _ours(self) -> dict[str, Any]:
        return {"explorer": self.explorer, "rng": self.rng, "diverged": self.diverged}
