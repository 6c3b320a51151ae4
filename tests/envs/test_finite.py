import collections

import gymnasium
import numpy as np
import pytest

from bench.envs import task_for
from bench.envs.grid import grid_model, read_map
from bench.errors import InputError
from bench.rng import Streams
from tests.running import spec, table_env

GRID = spec("env=gridworld").env


def grid(**changes):
    return GRID.model_copy(update=changes)


def test_sampled_outcomes_follow_a_table_that_lists_one_state_twice():
    env = task_for(spec("env=frozenlake").env).make(Streams(0, 0))
    counts = collections.Counter()
    for _ in range(6000):
        env.reset()
        counts[int(env.step(0)[0][0])] += 1
    assert set(counts) == {0, 4}
    assert counts[0] / 6000 == pytest.approx(2 / 3, abs=0.02)


def test_taxi_starts_in_each_of_its_300_start_states():
    env = task_for(spec("env=taxi").env).make(Streams(0, 0))
    starts = {int(env.reset()[0]) for _ in range(6000)}
    assert starts == set(np.flatnonzero(gymnasium.make("Taxi-v4").unwrapped.initial_state_distrib))


@pytest.mark.parametrize(
    "overrides", ["env=blackjack", "env=taxi env.kwargs.fickle_passenger=true"]
)
def test_an_environment_that_its_table_does_not_describe_is_not_compiled(overrides):
    assert task_for(spec(overrides).env).model is None


def test_a_table_that_leads_outside_its_states_is_refused():
    with pytest.raises(InputError, match=r"P\[0\]\[1\] has a next state outside"):
        spec(table_env("Outside", [[(0, 0, False), (9, 0, False)]]))


def test_a_slip_replaces_the_action_with_any_one():
    outcomes = grid_model(grid(map="SG", slip=0.4)).outcomes[0, 1]
    assert outcomes["probability"][outcomes["terminated"]].sum() == pytest.approx(0.7)


def test_hiding_the_heading_shows_four_states_as_one():
    model = grid_model(grid(map="S.G", headings=True, hide_heading=True))
    assert model.observations.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert model.space.n_actions == 3


@pytest.mark.parametrize("text", ["S.#\n..G", "\n S . #\r\n. . G \n\n", "s.#\n..g\n", "S.# ..G"])
def test_a_map_reads_the_same_however_it_is_typed(text):
    assert read_map(grid(map=text)) == ("S.#", "..G")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S.\n...", "Row 2"),
        ("S?", r"'\?'"),
        ("..G", "no start"),
        ("", "no start"),
        ("S . # . . G\n", "one line"),
    ],
)
def test_a_bad_map_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        read_map(grid(map=text))
