"""Playing an agent's greedy policy on a separate environment, without touching its training."""

import math
from typing import Protocol

import numpy as np

from bench.clock import Clock
from bench.compiled import Part
from bench.envs import Task
from bench.exploration import Explorer, constant
from bench.learning import Learning
from bench.loop import Episodes
from bench.rng import Streams
from bench.rollout import Rollout
from bench.spec import RunSpec

# A time limit hides the rest of a return. A step is compared only if the hidden part carries at
# most this weight, and the agent's own last prediction stands in for that part.
MAX_HIDDEN_WEIGHT = 0.05
EVALUATION = np.dtype(
    [(name, np.int64) for name in ("step", "episodes_done", "length")]
    + [("truncated", np.bool_)]
    + [(name, np.float64) for name in ("episode_return", "predicted_value", "obtained_value")]
    + [("overestimation", np.float64)]
)


class Policy(Protocol):
    def values(self, observation: np.ndarray) -> np.ndarray:
        """One value for each valid action. Asking changes nothing that training depends on."""


class Greedy(Part):
    """Acts on a policy's values, and sets each prediction beside the return that followed it."""

    def __init__(self, spec: RunSpec, policy: Policy, explorer: Explorer, max_steps: int) -> None:
        self.policy, self.explorer, self.diverged = policy, explorer, False
        self.learning = Learning(spec.algo, explorer.clock)
        self.gamma = spec.algo.gamma
        self.predictions, self.rewards = np.empty(max_steps), np.empty(max_steps)
        self.terminals = np.empty(max_steps, np.bool_)
        self.length = 0
        self.means = np.empty((spec.eval.episodes, 2))  # predicted, obtained

    def act(self, observation: np.ndarray) -> int:
        values = self.policy.values(observation)
        action = self.explorer.choose(values)
        self.predictions[self.length] = values[action]
        return action

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        self.rewards[self.length] = self.learning.signal(reward, terminated, over)[0]
        self.terminals[self.length] = terminated
        self.length += 1
        if over:
            self.compare(self.means[self.explorer.clock.episodes])
            self.length = 0

    def compare(self, means: np.ndarray) -> None:
        predicted = obtained = count = 0.0
        future, hidden = self.predictions[self.length - 1], 1.0
        for t in range(self.length - 1, -1, -1):
            if self.terminals[t]:
                future, hidden = self.rewards[t], 0.0
            elif t < self.length - 1:
                future, hidden = self.rewards[t] + self.gamma * future, hidden * self.gamma
            if hidden <= MAX_HIDDEN_WEIGHT:
                predicted, obtained, count = (
                    predicted + self.predictions[t],
                    obtained + future,
                    count + 1,
                )
        divisor = count * self.learning.reward_scale if count else math.nan
        means[0], means[1] = predicted / divisor, obtained / divisor


class Evaluation:
    """Seeded by the run's seeds and `key`, so that none depends on an earlier one."""

    def __init__(self, spec: RunSpec, task: Task, policy: Policy, chunk: int, *key: int) -> None:
        streams = Streams(spec.env_seed, spec.agent_seed, *key)
        self.clock = Clock(spec.eval.episodes, True)
        self.has_values = spec.algo.agent != "random"
        explorer = Explorer(constant(spec.eval.epsilon), self.clock, streams.exploration)
        self.greedy = Greedy(spec, policy, explorer, task.max_steps)
        log = Episodes(task.space, self.clock, task.max_steps, min(spec.eval.episodes, 1024))
        self.rollout = Rollout(task.make(streams), self.greedy, log, chunk)

    @property
    def done(self) -> bool:
        return self.clock.episodes == self.clock.budget

    def advance(self) -> None:
        self.rollout.advance(self.rollout.chunk, self.clock.budget - self.clock.episodes)

    def rows(self, step: int, episodes_done: int) -> np.ndarray:
        episodes = self.rollout.episodes()
        rows = np.zeros(len(episodes), EVALUATION)
        rows["step"], rows["episodes_done"] = step, episodes_done
        for name in ("episode_return", "length", "truncated"):
            rows[name] = episodes[name]
        predicted, obtained = self.greedy.means.T
        rows["predicted_value"] = predicted if self.has_values else math.nan
        rows["obtained_value"] = obtained
        with np.errstate(invalid="ignore"):  # a diverged agent may predict infinity
            rows["overestimation"] = rows["predicted_value"] - obtained
        return rows
