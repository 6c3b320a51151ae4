"""An agent's values set against the exact ones, where the model is known."""

import functools

import numpy as np

from bench import planning
from bench.compiled import kernel, over_parts
from bench.envs.finite import Model
from bench.evaluation import Policy

MAX_STATES = 5_000  # exact evaluation needs memory in the square of this
TIE = 1e-9  # optimal values this close are equal


@over_parts
def read_values(policy: Policy, observations: np.ndarray, q: np.ndarray) -> None:
    for state in range(len(observations)):
        values = policy.values(observations[state])
        for action in range(len(values)):
            q[state, action] = values[action]


@kernel
def _compare(
    q: np.ndarray, optimal: np.ndarray, valid: np.ndarray, states: np.ndarray, greedy: np.ndarray
) -> tuple[float, float, float, float]:
    """Updates `greedy`, the action probabilities of the last call, to those of `q`."""
    squared = pairs = bias = right = changed = 0.0
    for state in states:
        best = true_best = -np.inf
        for action in range(valid[state]):
            best, true_best = max(best, q[state, action]), max(true_best, optimal[state, action])
        ties = 0
        for action in range(valid[state]):
            ties += q[state, action] == best
        bias += best - true_best
        for action in range(valid[state]):
            chance = (q[state, action] == best) / ties
            changed += abs(chance - greedy[state, action]) / 2
            right += chance * (optimal[state, action] >= true_best - TIE)
            greedy[state, action] = chance
            squared, pairs = squared + (q[state, action] - optimal[state, action]) ** 2, pairs + 1
    return np.sqrt(squared / pairs), bias / len(states), right / len(states), changed / len(states)


class Solution:
    def __init__(self, model: Model, gamma: float) -> None:
        self.q = planning.optimal_q(model, gamma)
        self.reachable = planning.reachable(model)
        self.states = np.flatnonzero(self.reachable)
        self.observations = model.observations.astype(np.float32)[:, None].copy()
        starts = model.start > 0
        self.value = float(model.start[starts] @ np.nanmax(self.q[starts], axis=1))
        self.uniform = model.is_valid / model.valid_actions[:, None]


solve = functools.lru_cache(maxsize=32)(Solution)


class Truth:
    """Measures are means over the states in which some policy can come to act."""

    def __init__(self, model: Model, gamma: float, reward_scale: float) -> None:
        self.model, self.gamma, self.reward_scale = model, gamma, reward_scale
        self.solution = solve(model, gamma)
        self.greedy = self.solution.uniform.copy()

    def values_of(self, policy: Policy) -> np.ndarray:
        q = np.full(self.greedy.shape, np.nan)
        read_values(policy, self.solution.observations, q)
        return q / self.reward_scale

    def measure(self, policy: Policy) -> dict[str, float]:
        model, solution = self.model, self.solution
        q = self.values_of(policy)
        measures = _compare(q, solution.q, model.valid_actions, solution.states, self.greedy)
        names = ("q_error", "max_q_bias", "optimal_share", "policy_change")
        value = planning.policy_value(model, self.greedy, self.gamma)
        return dict(zip(names, measures, strict=True)) | {"policy_value": value}

    def states(self, policy: Policy, visits: np.ndarray) -> dict[str, np.ndarray]:
        """The arrays of `states.npz`."""
        return {
            "q": self.values_of(policy),
            "optimal_q": self.solution.q,
            "visits": visits,
            "outcomes": self.model.outcomes,
            "reward_noise": self.model.reward_noise,
            "observations": self.model.observations,
            "start": self.model.start,
            "cells": np.array(self.model.cells, str),
        }
