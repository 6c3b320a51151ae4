"""Q-learning, SARSA, Expected SARSA and Monte Carlo control (Sutton and Barto 2018)."""

import math

import numpy as np

from bench.compiled import Part
from bench.envs.space import Space, valid_count
from bench.exploration import Explorer, greedy, highest
from bench.learning import Learning
from bench.measures import Tally
from bench.spec import TABULAR, RunSpec
from bench.tabular.table import Index

MONTE_CARLO, SARSA, EXPECTED_SARSA, Q_LEARNING = range(len(TABULAR))
NONE = -1
VISIT = np.dtype(
    [("row", np.int64), ("action", np.int64), ("reward", np.float64), ("first", np.int64)]
)


class Tabular(Part):
    """With `double`, each update changes one of two tables, and the other scores the next state."""

    def __init__(self, spec: RunSpec, space: Space, max_steps: int, explorer: Explorer) -> None:
        self.rule = TABULAR.index(spec.algo.agent)
        self.double = spec.double and self.rule != MONTE_CARLO
        self.gamma, self.lr_power = spec.algo.gamma, spec.algo.lr_power
        self.explorer, self.learning = explorer, Learning(spec.algo, explorer.clock)
        self.index, self.valid_actions = Index(spec, space), space.valid_actions
        shape = (self.index.capacity, 1 + self.double, space.n_actions)
        self.q, self.visits = np.zeros(shape), np.zeros(shape, np.int64)
        self.initial_value = spec.algo.initial_value * spec.algo.reward_scale
        if self.initial_value:  # zeros cost no memory until they are written
            self.q[:] = self.initial_value
        self.mean_q = np.zeros(space.n_actions)
        self.states_seen = 0
        self.next_action = NONE
        self.episode = np.zeros(max_steps if self.rule == MONTE_CARLO else 0, VISIT)
        self.in_episode = np.zeros(shape[::2] if self.rule == MONTE_CARLO else (0, 0), np.bool_)
        self.length = 0
        self.tally = Tally()
        self.diverged = False

    def values(self, observation: np.ndarray) -> np.ndarray:
        q = self.q[self.index.row(observation, False)]
        actions = valid_count(self.valid_actions, observation)
        if not self.double:
            return q[0, :actions]
        for action in range(actions):
            self.mean_q[action] = (q[0, action] + q[1, action]) / 2
        return self.mean_q[:actions]

    def act(self, observation: np.ndarray) -> int:
        if self.next_action != NONE:  # SARSA has already chosen
            return self.next_action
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
        reward, terminated = self.learning.signal(reward, terminated, over)
        row = self.index.row(observation, True)
        if self.rule == MONTE_CARLO:
            self.remember(row, action, reward)
            if over:  # a time limit is not an ending, so the table stands in for the rest
                self.learn_episode(0.0 if terminated else highest(self.values(next_observation)))
            return
        table = int(self.explorer.rng.random() < 0.5) if self.double else 0
        next_value = 0.0 if terminated else self.next_value(next_observation, table)
        self.update(row, table, action, reward + self.gamma * next_value)
        if over:
            self.next_action = NONE

    def next_value(self, observation: np.ndarray, table: int) -> float:
        q = self.q[self.index.row(observation, False)]
        actions = valid_count(self.valid_actions, observation)
        picking, scoring = q[table, :actions], q[len(q) - 1 - table, :actions]
        if self.rule == SARSA:
            self.next_action = self.explorer.choose(self.values(observation))
            return float(scoring[self.next_action])
        best = scoring[greedy(picking, self.explorer.rng)] if self.double else highest(scoring)
        if self.rule == Q_LEARNING:
            return float(best)
        epsilon = self.explorer.epsilon
        return float((1 - epsilon) * best + epsilon * scoring.sum() / actions)

    def update(self, row: int, table: int, action: int, target: float) -> None:
        q, visits = self.q[row, table, action], self.visits[row, table, action] + 1
        step_size = self.learning.rate()
        if self.lr_power:
            step_size /= float(visits) ** self.lr_power
        td_error = target - q
        if not math.isfinite(q + step_size * td_error):
            self.diverged = True
            return
        if visits == 1:
            self.states_seen += self.visits[row].sum() == 0
        self.q[row, table, action] = q + step_size * td_error
        self.visits[row, table, action] = visits
        self.tally.add(q, td_error, td_error * td_error / 2)
        self.tally.updates += 1

    def remember(self, row: int, action: int, reward: float) -> None:
        visit = self.episode[self.length]
        visit.row, visit.action, visit.reward = row, action, reward
        visit.first = not self.in_episode[row, action]
        self.in_episode[row, action] = True
        self.length += 1

    def learn_episode(self, future: float) -> None:
        """Move each pair towards the return that followed its first visit."""
        while self.length:
            self.length -= 1
            visit = self.episode[self.length]
            future = visit.reward + self.gamma * future
            if visit.first:
                self.in_episode[visit.row, visit.action] = False
                self.update(visit.row, 0, visit.action, future)


def stored_table(agent: Tabular) -> dict[str, np.ndarray]:
    """The rows that were ever updated. A state is its bins, read as digits of one number."""
    index = agent.index
    visits = agent.visits[: index.used if index.is_sparse else None].sum(axis=1)
    rows = np.flatnonzero(visits.any(axis=1))
    return {
        "bins": index.bins,
        "states": index.states[rows] if index.is_sparse else rows,
        "q": agent.q[rows].mean(axis=1),
        "visits": visits[rows],
    }


def load_table(agent: Tabular, stored: dict[str, np.ndarray]) -> None:
    index = agent.index
    for state, q in zip(stored["states"].tolist()[: index.capacity], stored["q"], strict=True):
        agent.q[index.look_up(state, True) if index.is_sparse else state] = q
