"""ε schedules and ε-greedy choice, shared by every agent."""

import math

import numpy as np

from bench.clock import Clock
from bench.compiled import Part, kernel
from bench.spec import Epsilon

CONSTANT, LINEAR, EXPONENTIAL, MULTIPLICATIVE = range(4)
TIME_CONSTANTS = 8  # in an exponential schedule's duration, by when 0.03% of its fall is left


class Explorer(Part):
    def __init__(self, schedule: Epsilon, clock: Clock, rng: np.random.Generator) -> None:
        self.clock, self.rng = clock, rng
        self.shape = ("constant", "linear", "exponential", "multiplicative").index(schedule.name)
        self.start, self.end = schedule.start, schedule.end
        factor = schedule.factor if self.shape == MULTIPLICATIVE else None
        default_is_episode = bool(factor) or clock.counts_episodes
        self.per_episode = (
            default_is_episode if schedule.clock == "auto" else schedule.clock == "episode"
        )
        # A share of the budget is measured on the budget's clock.
        self.reads_episodes = (
            self.per_episode if factor or schedule.duration else clock.counts_episodes
        )
        self.duration = float(schedule.duration or schedule.share * clock.budget)
        fall = max(self.end, 1e-9) / max(self.start, 1e-9)
        self.factor = factor or fall ** (1 / self.duration)
        self.epsilon = self.start
        self.set_at = 0

    def scheduled(self, time: int) -> float:
        if self.shape == LINEAR:
            return max(self.end, self.start + (self.end - self.start) * (time / self.duration))
        if self.shape == EXPONENTIAL:
            left = math.exp(-TIME_CONSTANTS * time / self.duration)
            return self.end + (self.start - self.end) * left
        return max(self.end, self.start * self.factor ** float(time))

    def current(self) -> float:
        if self.shape != CONSTANT and self.epsilon > self.end:
            tick = self.clock.read(self.per_episode)
            if tick != self.set_at:
                self.set_at = tick
                self.epsilon = self.scheduled(self.clock.read(self.reads_episodes))
        return self.epsilon

    def choose(self, values: np.ndarray) -> int:
        """`values` has one entry for each valid action."""
        epsilon = self.current()
        if epsilon > 0 and self.rng.random() < epsilon:
            return int(self.rng.random() * len(values))
        return greedy(values, self.rng)


def constant(epsilon: float) -> Epsilon:
    return Epsilon(
        name="constant",
        start=epsilon,
        end=epsilon,
        clock="auto",
        share=1,
        duration=None,
        factor=None,
    )


@kernel
def highest(values: np.ndarray) -> float:
    best = values[0]
    for action in range(1, len(values)):
        best = values[action] if values[action] > best else best
    return float(best)


@kernel
def greedy(values: np.ndarray, rng: np.random.Generator) -> int:
    """The best action, with ties broken at random."""
    best, choice, ties = values[0], 0, 1
    for action in range(1, len(values)):
        value = values[action]
        ties = 1 if value > best else ties + (value == best)
        choice = action if value > best else choice
        best = value if value > best else best
    if ties > 1:
        for _ in range(int(rng.random() * ties)):
            choice += 1
            while values[choice] != best:
                choice += 1
    return choice
