"""Finite Markov decision processes: the model, and the compiled environment that plays it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bench.compiled import Part
from bench.envs.space import Space
from bench.errors import InputError

# Gymnasium's P: table[state][action] lists (probability, next state, reward, terminated).
Table = Mapping[int, Mapping[int, Sequence[Sequence[Any]]]]
OUTCOME = np.dtype(
    [
        ("probability", np.float64),
        ("next_state", np.int64),
        ("reward", np.float64),
        ("terminated", np.bool_),
    ]
)


@dataclass(frozen=True, eq=False)
class Model:
    outcomes: np.ndarray  # [states, actions, most outcomes], padded with probability 0
    valid_actions: np.ndarray  # by state; they are the first so many
    start: np.ndarray  # probability by state
    observations: np.ndarray  # what the agent is shown of each state
    reward_noise: np.ndarray  # the standard deviation added to rewards, by state
    cells: tuple[str, ...] = ()  # a grid's map; its states go by row, column, then heading

    @classmethod
    def from_table(cls, table: Table, start: np.ndarray) -> "Model":
        states = range(len(start))
        valid = np.array([len(table[state]) for state in states])
        most = max(len(listed) for state in states for listed in table[state].values())
        outcomes = np.zeros((len(start), valid.max(), most), OUTCOME)
        for state in states:
            for action in range(valid[state]):
                possible = [tuple(outcome) for outcome in table[state][action] if outcome[0] != 0]
                outcomes[state, action, : len(possible)] = possible
        model = cls(outcomes, valid, start, np.arange(len(start)), np.zeros(len(start)))
        model.check()
        return model

    def check(self) -> None:
        """Compiled code indexes by these, unchecked."""
        if (self.start < 0).any() or not np.isclose(self.start.sum(), 1):
            raise InputError("The environment's start probabilities do not sum to 1.")
        probability, next_state = self.outcomes["probability"], self.outcomes["next_state"]
        faults = {
            "a next state outside the observation space": (next_state < 0)
            | (next_state >= len(self.start)),
            "a reward that is not finite": ~np.isfinite(self.outcomes["reward"]),
            "a negative probability": probability < 0,
            "probabilities that do not sum to 1": ~np.isclose(probability.sum(2), 1)
            & self.is_valid,
        }
        for fault, found in faults.items():
            if found.any():
                state, action = np.argwhere(found)[0][:2]
                raise InputError(f"The environment's P[{state}][{action}] has {fault}.")

    @cached_property
    def is_valid(self) -> np.ndarray:
        return np.arange(self.outcomes.shape[1]) < self.valid_actions[:, None]

    @property
    def is_fully_observed(self) -> bool:
        return bool(self.observations.max() + 1 == len(self.observations))

    @property
    def space(self) -> Space:
        same = self.is_valid.all()
        valid = self.valid_actions[:1] if same else self.valid_actions
        return Space.discrete(int(self.observations.max()) + 1, valid)

    @cached_property
    def start_cumulative(self) -> np.ndarray:
        cumulative = np.cumsum(self.start, dtype=np.float64)
        return np.asarray(cumulative / cumulative[-1])


class FiniteEnv(Part):
    def __init__(
        self, model: Model, resets: np.random.Generator, dynamics: np.random.Generator
    ) -> None:
        self.outcomes, self.start_cumulative = model.outcomes, model.start_cumulative
        self.observations, self.reward_noise = model.observations, model.reward_noise
        self.resets, self.dynamics = resets, dynamics
        self.visits = np.zeros(model.outcomes.shape[:2], np.int64)
        self.state = 0
        self.observation = np.zeros(1, np.float32)

    def reset(self) -> np.ndarray:
        draw, state, left = self.resets.random(), 0, len(self.start_cumulative)
        while left > 1:  # a binary search with no branch to mispredict
            half = left // 2
            state += half * (self.start_cumulative[state + half - 1] <= draw)
            left -= half
        return self.move_to(state)

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool]:
        self.visits[self.state, action] += 1
        possible = self.outcomes[self.state, action]
        outcome = possible[0]
        if outcome.probability < 1:
            draw = self.dynamics.random()
            for i in range(1, len(possible)):
                draw -= outcome.probability
                if draw < 0 or possible[i].probability == 0:
                    break
                outcome = possible[i]
        reward = outcome.reward
        if self.reward_noise[self.state]:
            reward += self.reward_noise[self.state] * self.dynamics.standard_normal()
        return self.move_to(outcome.next_state), reward, outcome.terminated, outcome.terminated

    def move_to(self, state: int) -> np.ndarray:
        self.state = state
        self.observation[0] = self.observations[state]
        return self.observation


def max_bias() -> Model:
    """Sutton and Barto's Example 6.7. From A, action 0 goes left to B, whose ten actions lose."""
    a, b = 0, 1
    table: Table = {
        a: {0: [(1, b, 0, False)], 1: [(1, a, 0, True)]},
        b: {action: [(1, a, -0.1, True)] for action in range(10)},
    }
    model = Model.from_table(table, start=np.array([1.0, 0.0]))
    model.reward_noise[b] = 1
    return model
