import gymnasium
import numpy as np
import pytest
from ale_py import Action
from gymnasium.utils.env_checker import check_env

from bench.envs.atari import load_emulator, make_atari
from bench.errors import InputError
from bench.sweep.compose import spec_for


def atari(game, *overrides, render=False):
    return make_atari(spec_for("env=atari", f"env.game={game}", *overrides).env, render)


def play(env, seed, steps):
    """Random actions, the same for every seed. Returns (frame, reward, terminated, info) rows."""
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps)
    history = [(env.reset(seed=seed)[0].tobytes(), 0.0, False, {})]
    for action in actions:
        frame, reward, terminated, _, info = env.step(int(action))
        history.append((frame.tobytes(), reward, terminated, info))
        if terminated:
            break
    return history


def area_resize(screen):
    """Enlarge 84 times, then average blocks."""
    height, width = screen.shape
    rows = screen.repeat(84, axis=0).reshape(84, height, width).sum(axis=1, dtype=np.int64)
    return np.rint(rows.repeat(84, axis=1).reshape(84, 84, width).sum(axis=2) / screen.size)


@pytest.mark.parametrize(("game", "skip"), [("space_invaders", 4), ("air_raid", 3), ("pong", 1)])
def test_a_frame_is_the_shrunk_maximum_of_the_last_two_screens(game, skip):
    env = atari(game, "env.sticky_actions=0", "env.noop_max=0", f"env.frame_skip={skip}")
    env.reset(seed=0)
    ale = load_emulator(game)
    ale.reset_game()
    ale.act(Action.NOOP), ale.act(Action.NOOP)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=120):
        frame, reward, *_ = env.step(int(action))
        rewards, screens = [], []
        for _ in range(skip):
            rewards.append(ale.act(ale.getMinimalActionSet()[action]))
            screens.append(ale.getScreenGrayscale())
        np.testing.assert_array_equal(frame, area_resize(np.max(screens[-2:], axis=0)))
        assert reward == sum(rewards)


@pytest.mark.parametrize("game", ["pong", "breakout", "qbert", "tetris"])
def test_an_episode_does_not_depend_on_earlier_ones(game):
    env = atari(game, "env.life_loss_terminates=on")
    first = play(env, seed=1, steps=150)
    assert play(env, seed=2, steps=1000)[:151] != first
    assert play(env, seed=1, steps=150) == first


@pytest.mark.parametrize("reported", [True, False])
def test_a_game_lasts_all_its_lives_and_pays_unclipped_rewards(reported):
    history = play(atari("space_invaders", f"env.life_loss_terminates={reported}"), 0, 5000)
    _, rewards, terminated, infos = zip(*history, strict=True)
    assert terminated[-1] and max(rewards) >= 10
    assert sum(info.get("life_lost", False) for info in infos[:-1]) == (2 if reported else 0)


def test_noop_starts_cover_their_range():
    env = atari("pong", "env.noop_max=3")
    starts = set()
    for seed in range(30):
        env.reset(seed=seed)
        starts.add(env.ale.getEpisodeFrameNumber())
    assert starts == {2, 3, 4, 5}


def test_fully_sticky_actions_ignore_the_agent():
    frames = {}
    for sticky in (0, 1):
        env = atari("pong", f"env.sticky_actions={sticky}")
        for action in (2, 3):
            env.reset(seed=0)
            frames[sticky, action] = [env.step(action)[0] for _ in range(10)]
    assert np.array_equal(frames[1, 2], frames[1, 3])
    assert not np.array_equal(frames[0, 2], frames[0, 3])


@pytest.mark.parametrize(("fire", "lives"), [("on", 4), ("off", 5)])
def test_firing_on_reset_launches_the_ball(fire, lives):
    env = atari("breakout", f"env.fire_on_reset={fire}")
    env.reset(seed=0)
    for _ in range(200):
        env.step(3)
    assert env.ale.lives() == lives


def test_it_is_a_gymnasium_environment():
    env = atari("pong", render=True)
    check_env(env, skip_render_check=True)
    assert env.action_space == gymnasium.spaces.Discrete(6)
    assert env.render().shape == (210, 160, 3)


@pytest.mark.parametrize(("game", "advice"), [("Breakuot", "breakout"), ("combat", "one-player")])
def test_a_game_that_cannot_be_played_is_refused(game, advice):
    with pytest.raises(InputError, match=advice):
        atari(game)
