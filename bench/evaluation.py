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

# A time limit hides the rest of a return, and the agent's last prediction stands in for it. With
# more weight than this on that part, the agent would mostly be compared with itself.
MAX_HIDDEN_WEIGHT = 0.5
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
    """Acts on a policy's values, and sets each episode's first beside the return that followed.

    Averaging over later steps too would be biased, as an episode's length depends on its luck.
    """

    def __init__(self, spec: RunSpec, policy: Policy, explorer: Explorer) -> None:
        self.policy, self.explorer, self.diverged = policy, explorer, False
        self.learning = Learning(spec.algo, explorer.clock)
        self.gamma = spec.algo.gamma
        self.is_first_step = True
        self.first_prediction = self.prediction = self.obtained = 0.0
        self.discount = 1.0
        self.pairs = np.empty((spec.eval.episodes, 2))  # predicted, obtained

    def act(self, observation: np.ndarray) -> int:
        values = self.policy.values(observation)
        action = self.explorer.choose(values)
        self.prediction = float(values[action])
        if self.is_first_step:
            self.first_prediction, self.obtained, self.discount = self.prediction, 0.0, 1.0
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
        self.is_first_step = over
        hidden = self.discount if over and not terminated else 0.0
        if hidden:
            self.obtained += hidden * self.prediction
        else:
            self.obtained += self.discount * self.learning.signal(reward, terminated, over)[0]
        self.discount *= 0.0 if terminated else self.gamma
        if over:
            scale = self.learning.reward_scale if hidden <= MAX_HIDDEN_WEIGHT else math.nan
            pair = self.pairs[self.explorer.clock.episodes]
            pair[0], pair[1] = self.first_prediction / scale, self.obtained / scale


class Evaluation:
    """Seeded by the run's seeds and `key`, so that none depends on an earlier one."""

    def __init__(self, spec: RunSpec, task: Task, policy: Policy, chunk: int, *key: int) -> None:
        streams = Streams(spec.env_seed, spec.agent_seed, *key)
        self.clock = Clock(spec.eval.episodes, True)
        self.has_values = spec.algo.agent != "random"
        explorer = Explorer(constant(spec.eval.epsilon), self.clock, streams.exploration)
        self.greedy = Greedy(spec, policy, explorer)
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
        predicted, obtained = self.greedy.pairs.T
        rows["predicted_value"] = predicted if self.has_values else math.nan
        rows["obtained_value"] = obtained
        with np.errstate(invalid="ignore"):  # a diverged agent may predict infinity
            rows["overestimation"] = rows["predicted_value"] - obtained
        return rows
