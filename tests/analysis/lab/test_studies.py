"""The shipped studies, against Sutton and Barto's figures."""

import pytest

from bench.clock import Clock
from bench.exploration import Explorer
from bench.rng import stream
from bench.sweep.compose import Request


def test_on_the_cliff_sarsa_earns_more_and_q_learning_finds_the_shortest_path(trained):
    study = trained("experiment=textbook", "env=cliff", "seed=range(50)")
    late = study.joined("episodes").query("episode >= 400")
    returns = late.groupby("arm")["episode_return"].mean()
    assert returns["Q-learning"] == pytest.approx(-50, abs=4)
    assert returns["SARSA"] == pytest.approx(-25, abs=4)
    assert set(study.runs.query("arm == 'Q-learning'")["final_return"]) == {-13}


def test_q_learning_goes_left_far_more_often_than_double_q_learning(trained):
    study = trained("experiment=textbook", "env=max_bias", "seed=range(200)", "eval.episodes=0")
    episodes = study.joined("episodes").eval("left = first_action == 0")
    left = episodes.groupby(["arm", episodes["episode"] // 10])["left"].mean()
    assert left["Q-learning"].max() == pytest.approx(0.94, abs=0.03)
    assert left["Q-learning"].iloc[-1] == pytest.approx(0.13, abs=0.04)
    assert left["Double Q-learning"].iloc[-1] == pytest.approx(0.07, abs=0.03)


def test_the_schedules_of_one_speed_reach_the_floor_together():
    arms = Request(["experiment=schedules", "env=maze"]).arms()
    decays = [arm for arm in arms if arm.spec.epsilon.name != "constant"]
    assert len(decays) == 9
    for arm in decays:
        explorer = Explorer(arm.spec.epsilon, Clock(1000, False), stream(0, "unused"))
        floor = {"slow": 800, "moderate": 250, "fast": 20}[arm.name.split()[-1]]
        assert explorer.scheduled(floor) == pytest.approx(0.05, abs=0.001)
        assert explorer.scheduled(floor // 2) > 0.06


def test_optimistic_starts_bound_each_environments_return():
    arms = Request(["experiment=schedules"]).arms()
    starts = {a.spec.env.name: a.spec.algo.initial_value for a in arms if "Optimistic" in a.name}
    assert starts == {"maze": 1, "frozenlake": 1, "cartpole": 100}
