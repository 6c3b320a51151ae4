"""Exact values of a finite model, at any γ up to and including 1."""

import math

import numpy as np

from bench.compiled import kernel
from bench.envs.finite import Model

MAX_SWEEPS = 100_000
SETTLED = 1e-14


def optimal_q(model: Model, gamma: float) -> np.ndarray:
    """Q* by value iteration. Invalid actions get NaN, and endless gains or losses infinity."""
    q = np.full(model.is_valid.shape, np.nan)
    _iterate(model.outcomes, model.valid_actions, gamma, reachable(model), q)
    return q


def reachable(model: Model) -> np.ndarray:
    """The states in which some policy can come to act."""
    found = np.zeros(len(model.start), np.bool_)
    found[_reach(model.outcomes, model.is_valid * 1.0, model.start)] = True
    return found


def policy_value(model: Model, policy: np.ndarray, gamma: float) -> float:
    """The expected discounted return from the start, with no cap on the episode."""
    return _eliminate(model.outcomes, policy, model.start, gamma)


@kernel
def _iterate(
    outcomes: np.ndarray,
    valid_actions: np.ndarray,
    gamma: float,
    included: np.ndarray,
    q: np.ndarray,
) -> None:
    values = np.zeros(len(outcomes))
    for sweep in range(MAX_SWEEPS + len(outcomes)):
        unsettled = False
        for state in range(len(outcomes)):
            if not included[state]:
                continue
            best = -math.inf
            for action in range(valid_actions[state]):
                value = 0.0
                for outcome in outcomes[state, action]:
                    if outcome.probability:
                        future = 0.0 if outcome.terminated else values[outcome.next_state]
                        value += outcome.probability * (outcome.reward + gamma * future)
                q[state, action] = value
                best = max(best, value)
            change = best - values[state]
            if sweep == MAX_SWEEPS and gamma == 1 and abs(change) > 1e-6:
                best = math.copysign(math.inf, change)
            if not math.isinf(values[state]):
                unsettled |= abs(change) > SETTLED * max(1.0, abs(values[state]))
                values[state] = best
        if not unsettled:
            return


@kernel
def _reach(outcomes: np.ndarray, policy: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The states that `policy` can reach, nearest first."""
    order, seen = np.empty(len(start), np.int64), np.zeros(len(start), np.bool_)
    count = done = 0
    for state in range(len(start)):
        if start[state] > 0:
            order[count], seen[state], count = state, True, count + 1
    while done < count:
        state, done = order[done], done + 1
        for action in range(policy.shape[1]):
            for outcome in outcomes[state, action]:
                goes_on = policy[state, action] * outcome.probability > 0 and not outcome.terminated
                if goes_on and not seen[outcome.next_state]:
                    order[count], count = outcome.next_state, count + 1
                    seen[outcome.next_state] = True
    return order[:count]


@kernel
def _eliminate(outcomes: np.ndarray, policy: np.ndarray, start: np.ndarray, gamma: float) -> float:
    """Solve v = r + γPv by removing one state at a time (Grassmann, Taksar and Heyman 1985).

    The chance of leaving a state is summed, never subtracted from 1, so it is exactly 0 on a loop
    that never ends. Such a loop is worth ±infinity, or 0 if it pays nothing.
    """
    states = _reach(outcomes, policy, start)
    size = len(states) + 1  # row 0 leads to the start states
    row_of = np.zeros(len(start), np.int64)
    moves, stops, rewards = np.zeros((size, size)), np.zeros(size), np.zeros(size)
    for row in range(1, size):
        row_of[states[row - 1]] = row
    for row in range(1, size):
        state = states[row - 1]
        moves[0, row] = start[state]
        for action in range(policy.shape[1]):
            for outcome in outcomes[state, action]:
                chance = policy[state, action] * outcome.probability
                goes_on = 0.0 if outcome.terminated else gamma
                rewards[row] += chance * outcome.reward
                stops[row] += chance * (1 - goes_on)
                moves[row, row_of[outcome.next_state]] += chance * goes_on
    for last in range(size - 1, 0, -1):
        leaves = stops[last]
        for column in range(last):
            leaves += moves[last, column]
        if leaves == 0:
            pays = abs(rewards[last]) > 1e-12
            rewards[last] = math.copysign(math.inf, rewards[last]) if pays else 0.0
            leaves = stops[last] = 1.0
        for row in range(last):
            if moves[row, last]:
                through = moves[row, last] / leaves
                rewards[row] += through * rewards[last]
                stops[row] += through * stops[last]
                for column in range(last):
                    moves[row, column] += through * moves[last, column]
    return float(rewards[0])
