import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from bench.envs import task_for
from bench.errors import InputError
from bench.sweep.compose import spec_for

UP, RIGHT, DOWN, LEFT = range(4)


def make(name, **settings):
    return gymnasium.make(f"bench.registration:qbench/{name}-v0", **settings)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Gridworld", {}),
        ("Windy", {}),
        ("Maze", {}),
        ("Maze", {"hide_heading": True}),
        ("Grid", {"map": "S.#\nS.G", "slip": 0.5}),
    ],
)
def test_a_grid_passes_gymnasiums_checker_without_a_warning(name, settings):
    with warnings.catch_warnings(action="error"):
        check_env(make(name, render_mode="ansi", **settings).unwrapped)


def test_the_id_needs_no_import_in_a_fresh_process():
    code = "import gymnasium; print(gymnasium.make('bench.registration:qbench/Windy-v0').reset())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(30, {})\n"


def test_the_books_path_crosses_the_windy_grid_in_15_steps():
    env = make("Windy")
    env.reset()
    steps = [env.step(action) for action in [RIGHT] * 9 + [DOWN] * 4 + [LEFT] * 2]
    assert [step[2] for step in steps] == [False] * 14 + [True]
    assert sum(step[1] for step in steps) == -15


def test_an_episode_is_cut_at_the_cap_of_the_environments_file():
    env = make("Gridworld")
    env.reset()
    assert [env.step(UP)[3] for _ in range(100)] == [False] * 99 + [True]


def test_steps_follow_the_p_table_of_a_users_map():
    env = make("Grid", map="TSG", slip=0.4, goal_reward=5)
    listed = [(0.1, 1, -0.01, False), (0.7, 2, 5, True), (0.1, 1, -0.01, False), (0.1, 0, -1, True)]
    assert np.allclose(env.unwrapped.P[1][RIGHT], listed)
    env.reset(seed=0)
    ends = [(env.step(RIGHT)[0], env.reset())[0] for _ in range(2000)]
    assert np.bincount(ends) / 2000 == pytest.approx([0.1, 0.2, 0.7], abs=0.04)


def test_a_hidden_heading_has_one_observation_a_cell_and_no_p_table():
    env = make("Maze", hide_heading=True, render_mode="ansi")
    assert env.observation_space.n == 100
    assert not hasattr(env.unwrapped, "P")
    assert env.reset()[0] == env.step(1)[0] == 0
    assert env.render().startswith("v..#")


def test_the_registered_maze_compiles_back_to_the_same_model():
    own = task_for(spec_for("env=maze").env)
    read = task_for(spec_for("env=gym", "env.id='bench.registration:qbench/Maze-v0'").env)
    assert read.max_steps == own.max_steps
    assert read.model.outcomes.tolist() == own.model.outcomes.tolist()


@pytest.mark.parametrize("action", [-1, 4, 1.5])
def test_an_action_outside_the_space_is_refused(action):
    env = make("Gridworld", disable_env_checker=True)
    env.reset()
    with pytest.raises(gymnasium.error.InvalidAction):
        env.step(action)


@pytest.mark.parametrize(
    ("settings", "message"), [({}, "no start"), ({"map": "SG", "slipp": 0.1}, "slipp")]
)
def test_a_mistake_in_the_settings_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        make("Grid", **settings)
