from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.deep.replay import Batch, Replay
from bench.deep.sum_tree import SumTree
from bench.envs.space import Space
from tests.running import spec

QUICK = settings(max_examples=80, deadline=None, derandomize=True)
BASE = spec("algo.gamma=0.5 algo.batch_size=1")


def make(capacity=10, n_step=1, stack=1, name="on", rows=64, width=1):
    changes = {
        "replay": BASE.replay.model_copy(update={"capacity": capacity, "name": name}),
        "algo": BASE.algo.model_copy(update={"batch_size": rows}),
        "n_step": n_step,
    }
    space = replace(Space.continuous([1] * stack * width, 2), stack=stack)
    return Replay(BASE.model_copy(update=changes), space, np.random.default_rng(0)), Batch(
        rows, space
    )


def fill(replay, steps, stack=1, width=1):
    """Each step is (reward, terminated, over). Frames count up. Returns what was added."""
    added, frames, counter = [], [0] * stack, 0
    for reward, terminated, over in steps:
        counter += 1
        following = [*frames[1:], counter]
        before, after = (np.repeat(np.float32(x), width) for x in (frames, following))
        replay.add(before, counter % 2, float(reward), after, terminated, over)
        added.append((tuple(frames), counter % 2, reward, tuple(following), terminated, over))
        counter += over
        frames = [counter] * stack if over else following
    return added


def folded(added, n_step):
    for first in range(len(added)):
        total = 0
        for count, (_, _, reward, following, terminated, over) in enumerate(added[first:][:n_step]):  # noqa: B007
            total += 0.5**count * reward
            if terminated or over:
                break
        yield (*added[first][:2], total, 0 if terminated else 0.5 ** (count + 1), following)


def rows_of(batch, width=1):
    before, after = (
        map(tuple, x[:, ::width].tolist()) for x in (batch.observations, batch.next_observations)
    )
    return list(zip(before, batch.actions, batch.rewards, batch.discounts, after, strict=True))


STEPS = st.lists(
    st.tuples(st.integers(-3, 3), st.booleans(), st.booleans()), min_size=1, max_size=40
)


@QUICK
@given(
    STEPS,
    st.integers(1, 8),
    st.integers(1, 4),
    st.integers(1, 4),
    st.sampled_from(["on", "prioritized"]),
)
def test_samples_are_those_of_a_naive_n_step_buffer(steps, capacity, n_step, stack, name):
    replay, batch = make(capacity, n_step, stack, name, rows=256)
    added = fill(replay, steps, stack)
    replay.sample(batch, 0.0)
    assert set(rows_of(batch)) == set(folded(added[-capacity:], n_step))


def test_large_frames_in_short_episodes_leave_early_but_are_never_mixed_up():
    width = 2**20
    replay, batch = make(capacity=12, stack=2, rows=4, width=width)
    added = fill(replay, [(1, False, True)] * 30, stack=2, width=width)
    assert 4 < replay.size < 12
    for _ in range(8):
        replay.sample(batch, 0.0)
        assert set(rows_of(batch, width)) <= set(folded(added[-replay.size :], 1))


@pytest.mark.parametrize(("terminated", "target"), [(False, 4), (True, 2)])
def test_n_step_returns_stop_at_the_end_of_an_episode(terminated, target):
    replay, batch = make(n_step=3, name="off", rows=3)
    fill(replay, [(1, False, False), (2, terminated, True), (100, False, False)])
    replay.sample(batch, 0.0)
    assert batch.rewards[0] + batch.discounts[0] * 8 == target


def test_without_replay_a_batch_is_the_latest_transitions_in_order():
    replay, batch = make(name="off", rows=4)
    fill(replay, [(reward, False, False) for reward in range(11)])
    replay.sample(batch, 0.0)
    assert batch.rewards.tolist() == [7, 8, 9, 10]


@pytest.mark.parametrize(("progress", "weight"), [(0.0, 3**-0.4), (1.0, 1 / 3)])
def test_priorities_set_the_odds_and_annealed_weights_undo_them(progress, weight):
    replay, batch = make(name="prioritized", rows=400)
    fill(replay, [(0, False, False), (1, False, False)])
    replay.set_priorities(np.arange(2), np.array([1.0, 9.0]))  # to the power 0.5: 1 and 3
    replay.sample(batch, progress)
    assert batch.rewards.sum() == pytest.approx(300, abs=1)
    np.testing.assert_allclose(batch.weights, np.where(batch.rewards, weight, 1), rtol=1e-5)


@QUICK
@given(st.lists(st.integers(0, 5), min_size=1, max_size=20).filter(any))
def test_the_sum_tree_finds_what_a_cumulative_sum_does(priorities):
    tree = SumTree(len(priorities))
    for slot, priority in enumerate(priorities):
        tree.set(slot, float(priority))
    masses = np.arange(0, sum(priorities), 0.5)
    slots = np.zeros(len(masses), np.int64)
    tree.find(masses.copy(), slots)
    np.testing.assert_array_equal(slots, np.searchsorted(np.cumsum(priorities), masses, "right"))


def test_the_sum_tree_never_drifts_onto_an_empty_slot():
    tree, rng = SumTree(10), np.random.default_rng(0)
    for update, priority in enumerate(10 ** rng.uniform(-8, 8, 100_000)):
        tree.set(update % 3, priority)
    slots = np.zeros(2, np.int64)
    tree.find(np.array([0, tree.total()]), slots)
    assert slots.tolist() == [0, 2]
    assert tree.total() == (tree.get(0) + tree.get(1)) + tree.get(2)
