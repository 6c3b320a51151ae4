import math

import numpy as np
import pytest

from analysis.lab.case import cases
from analysis.lab.maps import path


@pytest.fixture(scope="module")
def case_of(trained):
    return lambda *overrides: next(cases(trained("algo=q_learning", "steps=10", *overrides)))


def test_epsilon_greedy_on_the_cliffs_optimal_values_returns_minus_50_80(case_of):
    model = case_of("env=cliff", "env.max_steps=5000").model
    assert model.play(model.policy(model.optimal_q, 0.1)).score == pytest.approx(-50.80, abs=0.005)


def test_always_up_on_the_cliff_is_capped_with_minus_200(case_of):
    model = case_of("env=cliff").model
    episode = model.play(model.policy(np.tile([1.0, 0, 0, 0], (48, 1))))
    assert (episode.score, episode.capped, episode.visits[0, 0, 0]) == (-200, 1, 197)


def test_a_random_walk_beside_the_goal_is_a_geometric_series(case_of):
    random = case_of("env=grid", "env.map=SG", "env.max_steps=2").model.random
    assert random.capped == pytest.approx(0.75**2)
    assert random.score == pytest.approx((1 + 0.75) * (0.25 - 0.75 * 0.01))


@pytest.mark.parametrize(
    ("env", "steps"), [("gridworld", 6), ("cliff", 13), ("windy", 15), ("frozenlake", 6)]
)
def test_the_shortest_path_leads_to_the_goal_and_not_to_a_trap(case_of, env, steps):
    assert case_of(f"env={env}").model.steps_to_goal == steps


@pytest.mark.parametrize(
    "env", ["gridworld", "maze", "windy", "cliff", "max_bias", "frozenlake", "taxi"]
)
def test_an_environments_anchors_are_its_exact_random_and_optimal_returns(case_of, env):
    case = case_of(f"env={env}")
    assert case["env.random_return"] == pytest.approx(case.model.random.score[0], 1e-4, 1e-3)
    assert -1e-9 <= case.model.optimal.score[0] - case["env.solved_return"] < 0.0011


def test_the_best_return_does_not_depend_on_gamma(case_of):
    assert case_of("env=taxi", "algo.gamma=0").model.best_score == pytest.approx(7.93)


def test_a_slip_causes_the_td_error_worked_out_by_hand(case_of):
    # Going right pays 1, 0 or −1 with chances 0.7, 0.2 and 0.1, and so 0.6 on average.
    grid = ("env=grid", "env.map=TSG", "env.slip=0.4", "env.step_reward=0")
    model = case_of(*grid, "algo.gamma=0").model
    assert model.noise()[1, 1] == pytest.approx(0.7 * 0.4 + 0.2 * 0.6 + 0.1 * 1.6)


def test_normal_rewards_cause_a_td_error_of_root_two_over_pi(case_of):
    noise = case_of("env=max_bias").model.noise()
    assert noise[1] == pytest.approx(math.sqrt(2 / math.pi))
    assert not noise[0].any()


def test_sarsas_next_action_adds_noise_where_the_environment_has_none(case_of):
    model = case_of("env=grid", "env.map=SG", "env.step_reward=-1", "algo.gamma=1").model
    # After a bump, Q* is 1 for one action and 0 for three.
    assert model.noise(np.full((2, 4), 0.25))[0, 0] == pytest.approx(0.25 * 0.75 + 0.75 * 0.25)
    assert model.noise()[0, 0] == 0


def test_the_drawn_path_hugs_the_cliff_or_stops_where_it_loops(case_of):
    model = case_of("env=cliff").model
    assert path(model, model.optimal_policy) == [36, *range(24, 36), 47]
    assert path(model, np.tile([1.0, 0, 0, 0], (48, 1))) == [36, 24, 12, 0, 0]


def test_the_drawn_path_on_ice_reaches_the_goal(case_of):
    model = case_of("env=frozenlake").model
    assert path(model, model.optimal_policy) == [0, 4, 8, 9, 13, 14, 15]
