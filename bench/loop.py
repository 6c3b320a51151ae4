"""The one loop. It trains and it evaluates; it is compiled when its parts are."""

from typing import Protocol

import numpy as np

from bench.arrays import copy
from bench.clock import Clock
from bench.compiled import Part, over_parts
from bench.envs.space import Space
from bench.exploration import Explorer

EPISODE = np.dtype(
    [
        ("episode", np.int64),
        ("step", np.int64),
        ("episode_return", np.float64),
        ("length", np.int64),
        ("truncated", np.bool_),
        ("epsilon", np.float64),
        ("first_action", np.int64),
    ],
    align=True,
)


class Environment(Protocol):
    """Observations are flat arrays, valid until the next call."""

    def reset(self) -> np.ndarray: ...

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool]:
        """(observation, reward, terminated, over).

        `terminated` means that no value lies beyond this step, and `over` that the episode has
        ended. A time limit is over but not terminated. A lost Atari life may be the reverse.
        """


class Agent(Protocol):
    explorer: Explorer
    diverged: bool

    def act(self, observation: np.ndarray) -> int: ...

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None: ...


class Episodes(Part):
    """The episode in progress, and those that have finished since Python last collected them."""

    def __init__(self, space: Space, clock: Clock, max_steps: int, room: int) -> None:
        self.clock, self.max_steps = clock, max_steps
        self.observation = np.zeros(space.size, space.dtype)
        self.length = self.first_action = 0
        self.episode_return = self.max_abs_reward = 0.0
        self.finished = np.zeros(room, EPISODE)
        self.count = 0

    def move_to(self, observation: np.ndarray) -> None:
        copy(observation, self.observation)

    def add_step(self, action: int, reward: float, next_observation: np.ndarray) -> None:
        if self.length == 0:
            self.first_action = action
        self.length += 1
        self.episode_return += reward
        self.max_abs_reward = max(self.max_abs_reward, abs(reward))
        self.clock.steps += 1
        self.move_to(next_observation)

    def finish(self, truncated: bool, epsilon: float) -> None:
        row = self.finished[self.count]
        row.episode, row.step = self.clock.episodes, self.clock.steps
        row.episode_return, row.length, row.truncated = self.episode_return, self.length, truncated
        row.epsilon, row.first_action = epsilon, self.first_action
        self.count += 1
        self.clock.episodes += 1
        self.length, self.episode_return = 0, 0.0


@over_parts
def play(env: Environment, agent: Agent, log: Episodes, steps: int, episodes: int) -> None:
    """Go on for `steps` steps, or until `episodes` episodes have ended or the agent diverges."""
    observation, length, max_steps = log.observation, log.length, log.max_steps
    act, step, observe, add_step = agent.act, env.step, agent.observe, log.add_step  # bound once
    for _ in range(steps):
        if length == 0:
            log.move_to(env.reset())
        action = act(observation)
        next_observation, reward, terminated, over = step(action)
        length += 1
        over = over or length == max_steps
        observe(observation, action, reward, next_observation, terminated, over)
        add_step(action, reward, next_observation)
        if over:
            log.finish(not terminated, agent.explorer.epsilon)
            length, episodes = 0, episodes - 1
        if episodes == 0 or agent.diverged:
            return
