import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench import planning
from bench.envs import task_for
from bench.envs.finite import Model
from tests.running import spec, table_env, train


def model(overrides):
    return task_for(spec(overrides).env).model


def epsilon_greedy(q: np.ndarray, epsilon: float = 0.0) -> np.ndarray:
    """Action probabilities by state, with ties shared equally. NaN marks an invalid action."""
    valid = ~np.isnan(q)
    best = q == np.fmax.reduce(q, axis=1, keepdims=True)
    greedy = best / np.maximum(best.sum(axis=1, keepdims=True), 1)
    return (1 - epsilon) * greedy + epsilon * valid / np.maximum(
        valid.sum(axis=1, keepdims=True), 1
    )


@pytest.mark.parametrize(
    ("env", "value"), [("gridworld", 0.728537125), ("cliff", -13), ("windy", -15)]
)
def test_value_iteration_finds_and_plays_the_known_optimum(env, value):
    results = train(f"algo=value_iteration env={env} steps=200").results
    assert results["optimal_value"] == pytest.approx(value, abs=1e-12)
    assert results["policy_value"] == pytest.approx(value, abs=1e-12)


def test_the_textbook_five_by_five_grid_has_its_published_values():
    def move(row, column, down, right):
        if (row, column) in ((0, 1), (0, 3)):
            return (21, 10, False) if column == 1 else (13, 5, False)
        if 0 <= row + down < 5 and 0 <= column + right < 5:
            return 5 * (row + down) + column + right, 0, False
        return 5 * row + column, -1, False

    steps = ((-1, 0), (0, 1), (1, 0), (0, -1))
    moves = [[move(*cell, *step) for step in steps] for cell in np.ndindex(5, 5)]
    values = planning.optimal_q(model(table_env("FiveByFive", moves)), 0.9).max(axis=1)
    np.testing.assert_allclose(values[:5], [21.98, 24.42, 21.98, 19.42, 17.48], atol=0.005)


def test_epsilon_greedy_on_the_optimal_cliff_values_loses_50_8():
    cliff = model("env=cliff")
    policy = epsilon_greedy(planning.optimal_q(cliff, 1.0), 0.1)
    assert planning.policy_value(cliff, policy, 1.0) == pytest.approx(-50.80, abs=0.005)


def test_the_best_epsilon_greedy_policy_on_the_cliff_loses_20_71():
    cliff = model("env=cliff")
    move, q = cliff.outcomes[..., 0], np.zeros((48, 4))
    for _ in range(2000):
        values = 0.9 * q.max(axis=1) + 0.1 * q.mean(axis=1)
        q = move["reward"] + ~move["terminated"] * values[move["next_state"]]
    value = planning.policy_value(cliff, epsilon_greedy(q, 0.1), 1.0)
    assert value == pytest.approx(-20.71, abs=0.005)


@pytest.mark.parametrize(
    ("env", "action", "value"), [("cliff", 0, -math.inf), ("frozenlake", 3, 0)]
)
def test_a_policy_that_never_ends_is_worth_its_endless_sum(env, action, value):
    always_up = np.zeros_like(model(f"env={env}").is_valid, float)
    always_up[:, action] = 1
    assert planning.policy_value(model(f"env={env}"), always_up, 1.0) == value


def test_a_loop_that_pays_makes_the_undiscounted_optimum_infinite():
    paying = model(
        table_env("Paying", [[(1, 1, False), (0, 0, True)], [(0, 0, False), (1, 0, True)]])
    )
    assert planning.optimal_q(paying, 1.0)[0].tolist() == [math.inf, 0]


def test_frozen_lake_is_won_14_times_in_17_without_discounting():
    assert planning.optimal_q(model("env=frozenlake"), 1.0)[0].max() == pytest.approx(14 / 17)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 12), st.sampled_from([0, 0.5, 0.99, 1]))
def test_policy_values_solve_the_bellman_equation(seed, states, gamma):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(states + 1), (states, 2))  # the last outcome terminates
    rewards, policy = rng.normal(size=(states, 2)), rng.dirichlet([1, 1], states)
    table = {
        s: {
            a: [(p, n % states, rewards[s, a], n == states) for n, p in enumerate(chances[s, a])]
            for a in range(2)
        }
        for s in range(states)
    }
    start = rng.dirichlet(np.ones(states))
    moves = np.einsum("sa,san->sn", policy, chances[..., :-1])
    expected = start @ np.linalg.solve(np.eye(states) - gamma * moves, (policy * rewards).sum(1))
    value = planning.policy_value(Model.from_table(table, start), policy, float(gamma))
    assert value == pytest.approx(expected)
