import math

import numpy as np
import pytest

from bench.clock import Clock
from bench.exploration import Explorer, constant


def explorer(clock, /, **settings):
    return Explorer(constant(1.0).model_copy(update=settings), clock, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"name": "linear", "share": 1}, 0.55),
        ({"name": "linear", "share": 0.25}, 0.1),
        ({"name": "linear", "duration": 40, "clock": "episode"}, 0.775),
        ({"name": "linear", "share": 1, "clock": "episode"}, 0.55),
        ({"name": "exponential", "share": 0.8}, 0.1 + 0.9 * math.exp(-5)),
        ({"name": "multiplicative", "factor": 0.995}, 0.995**10),
        ({"name": "multiplicative", "factor": 0.995, "clock": "step"}, 0.1),
        ({"name": "multiplicative", "share": 1}, math.sqrt(0.1)),
        ({"name": "constant", "start": 0.3}, 0.3),
    ],
)
def test_schedules_half_way_through_a_budget_of_steps(settings, expected):
    clock = Clock(1000, False)
    schedule = explorer(clock, end=0.1, **settings)
    clock.steps, clock.episodes = 500, 10
    assert schedule.current() == pytest.approx(expected)


def test_on_an_episode_clock_epsilon_holds_for_the_whole_episode():
    clock = Clock(1000, False)
    schedule = explorer(clock, name="linear", end=0.0, clock="episode")
    clock.steps, clock.episodes = 100, 1
    assert schedule.current() == 0.9
    clock.steps = 200
    assert schedule.current() == 0.9


@pytest.mark.parametrize(
    ("values", "epsilon", "shares"),
    [((1, 1, 0, 0), 0.0, (0.5, 0.5, 0, 0)), ((0, 2, 1, 2), 0.0, (0, 0.5, 0, 0.5)),
     ((0, 1, 0, 0), 0.1, (0.025, 0.925, 0.025, 0.025))],
)  # fmt: skip
def test_actions_are_chosen_in_the_right_shares(values, epsilon, shares):
    chooser, values = explorer(Clock(1, False), start=epsilon), np.array(values, float)
    counts = np.bincount([chooser.choose(values) for _ in range(40_000)], minlength=4)
    np.testing.assert_allclose(counts / 40_000, shares, atol=0.007)


@pytest.mark.parametrize("values", [(np.nan, np.nan), (np.nan, 1), (-np.inf, -np.inf)])
def test_values_that_are_not_finite_still_give_a_valid_action(values):
    assert explorer(Clock(1, False), start=0.0).choose(np.array(values)) in (0, 1)
