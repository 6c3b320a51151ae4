import itertools

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given, strategies

from bench.envs.gym import QuickDiscrete
from bench.envs.observations import Flattener
from bench.errors import InputError, NotRestorable, ProtocolError
from tests.running import finish, register, spec, start, train


class Counter(gymnasium.Env):
    """Reuses one array for its observations, as careless environments do."""

    observation_space = spaces.Box(0, 9, (1,))
    action_space = spaces.Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.count = np.zeros(1, np.float32)
        return self.count, {}

    def step(self, action):
        assert type(action) is int
        assert action in (5, 6)
        self.count += 1
        return self.count, self.reward(), False, False, {}

    def reward(self):
        return 1.0


class Unrepeatable(Counter):
    calls = itertools.count()

    def reward(self):
        return next(self.calls)


class Broken(Counter):
    def reward(self):
        return np.nan


def test_the_final_observation_is_stored_and_never_the_reset_one():
    run = start(
        register(Counter, max_episode_steps=3), "steps=100 replay.capacity=64 algo.warmup=0"
    )
    episodes = finish(run).tables["episodes"]
    batch = run.agent.batch
    pairs = set(zip(batch.observations.ravel(), batch.next_observations.ravel(), strict=True))
    assert pairs == {(0, 1), (1, 2), (2, 3)}
    assert set(batch.discounts) == {0.99}
    assert episodes["truncated"].all()


def test_a_structured_observation_becomes_indices_and_numbers():
    space = spaces.Dict(
        a=spaces.Tuple((spaces.Discrete(3, start=-1), spaces.MultiBinary(2))),
        b=spaces.MultiDiscrete([4, 5]),
        c=spaces.Box(-1, 1, (1, 2)),
    )
    flattener = Flattener(space, 1, 2)
    flat = flattener.start({"a": (1, [0, 1]), "b": [3, 0], "c": [[0.5, -0.25]]})
    assert flat.tolist() == [2, 0, 1, 3, 0, 0.5, -0.25]
    assert flattener.space.input_shape == (3 + 4 + 9 + 2,)


def test_images_are_stacked_with_their_channels_first():
    flattener = Flattener(spaces.Box(0, 255, (5, 6, 3), np.uint8), 2, 2)
    first, second = np.random.default_rng(0).integers(0, 256, (2, 5, 6, 3), np.uint8)
    flattener.start(first)
    stacked = flattener.push(second).reshape(flattener.space.image_shape)
    np.testing.assert_array_equal(stacked, np.dstack([first, second]).transpose(2, 0, 1))


def test_blackjack_has_704_rows_or_45_inputs():
    assert len(start("env=blackjack algo=q_learning").agent.q) == 704
    assert start("env=blackjack").task.space.input_shape == (45,)


@pytest.mark.parametrize(
    ("space", "observation", "message"),
    [
        (spaces.Box(0, 1, (2,)), [0, np.nan], "not finite"),
        (spaces.Box(0, 1, (2,)), [0.5], "shape"),
        (spaces.Discrete(3), 3, "one of its 3 values"),
        (spaces.Discrete(3), -1, "one of its 3 values"),
        (spaces.Discrete(3), 1.5, "one of its 3 values"),
        (spaces.Discrete(3), None, "does not fit"),
        (spaces.Dict(a=spaces.Discrete(2)), {"b": 0}, "does not fit"),
    ],
)
def test_an_observation_outside_its_space_is_refused(space, observation, message):
    with pytest.raises(ProtocolError, match=message):
        Flattener(space, 1, 2).start(observation)


def test_a_reward_that_is_not_a_number_fails_the_run():
    with pytest.raises(ProtocolError, match="reward is nan"):
        train(register(Broken), "algo=random steps=5")


def test_an_environment_that_does_not_repeat_itself_is_not_restored():
    overrides = (register(Unrepeatable), "algo=random steps=50 eval.episodes=0")
    run = start(*overrides)
    run.training.advance(5, 1)
    with pytest.raises(NotRestorable):
        start(*overrides).restore(run.state())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("env=gym env.id=Pendulum-v1", "continuous actions"),
        ("env=gym env.id=CartPol-v1", "CartPole"),
        ("env=lunarlander algo=q_learning", "8 continuous dimensions"),
        ("env=cartpole algo=value_iteration", "known model"),
        ("env=cartpole env.low=[0,0]", "4 dimensions"),
    ],
)
def test_an_impossible_pairing_is_refused_before_it_runs(overrides, message):
    with pytest.raises(InputError, match=message):
        spec(overrides)


def test_every_environment_that_a_run_makes_is_closed():
    made = []

    class Simulator(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(2)

        def __init__(self):
            self.is_open = True
            made.append(self)

        def reset(self, *, seed=None, options=None):
            return 0, {}

        def step(self, action):
            return 0, 0.0, True, False, {}

        def close(self):
            self.is_open = False

    train(register(Simulator), "algo=random steps=4 eval.points=2 eval.episodes=1")
    assert {env.is_open for env in made} == {False}


@given(
    strategies.integers(1, 9),
    strategies.integers(-9, 9),
    strategies.integers(-20, 20) | strategies.sampled_from([2**70, 1.0, np.int8(1), None, [1]]),
)
def test_the_quick_action_check_agrees_with_gymnasiums(n, first, action):
    expected = spaces.Discrete(n, start=first).contains(action)
    assert QuickDiscrete(n, start=first).contains(action) == expected
