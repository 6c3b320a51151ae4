"""Whole runs on images: Atari, and a game small enough to learn in a test."""

import gymnasium
import numpy as np
import pytest

from bench.deep.replay import Replay
from bench.envs import task_for
from bench.rng import Streams
from bench.run import Run, prepare
from bench.state import state_of
from bench.sweep.compose import spec_for

QUICK_ATARI = ("env=atari", "device=cpu", "net.hidden=[16]", "algo.batch_size=4")


class WhichWay(gymnasium.Env):
    """A dot moves once, and naming its direction pays 1. Neither frame alone tells which."""

    observation_space = gymnasium.spaces.Box(0, 255, (4, 6, 3), np.uint8)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.column, self.direction = self.np_random.integers([6, 2])
        self.has_moved = False
        return self.frame(), {}

    def step(self, action):
        if self.has_moved:
            return self.frame(), float(action == self.direction), True, False, {}
        self.column, self.has_moved = (self.column + 2 * self.direction - 1) % 6, True
        return self.frame(), 0.0, False, False, {}

    def frame(self):
        frame = np.zeros((4, 6, 3), np.uint8)
        frame[:, self.column, 1] = 255
        return frame


gymnasium.register("WhichWay-v0", WhichWay, max_episode_steps=2)


def finished(run):
    while not run.done:
        run.advance()
    return run.outcome()


@pytest.mark.parametrize(("stack", "low", "high"), [(2, 1.0, 1.0), (1, 0.35, 0.65)])
def test_motion_is_learned_from_pixels_only_with_a_frame_stack(stack, low, high):
    spec = spec_for(
        *("env=gym", "env.id=WhichWay-v0", f"env.frame_stack={stack}", "device=cpu"),
        *("steps=800", "algo.warmup=100", "algo.batch_size=16", "algo.lr=2e-3", "algo.gamma=0.5"),
        *("net.hidden=[32]", "target.period=50", "eval.points=1", "eval.episodes=200"),
    )
    assert low <= finished(Run(prepare(spec))).results["final_return"] <= high


def test_the_score_is_a_whole_unclipped_game_while_the_learner_sees_clipped_lives():
    overrides = ("env.game=space_invaders", "env.life_loss_terminates=on", "algo.warmup=100000")
    run = Run(prepare(spec_for(*QUICK_ATARI, *overrides, "episodes=1", "eval.episodes=0")))
    (score,) = finished(run).tables["episodes"]["episode_return"]
    seen = run.agent.replay.transitions[: run.steps]
    assert seen["terminated"].sum() == 3 and seen["over"].sum() == 1
    assert set(seen["reward"]) == {0, 1}

    game = task_for(run.spec.env).make(Streams(0, 0))
    game.reset()
    rewards = [game.step(int(action))[1] for action in seen["action"]]
    assert score == sum(rewards) >= 5 * seen["reward"].sum()


@pytest.mark.parametrize("replay", ["on", "prioritized"])
def test_an_atari_transition_takes_at_most_7300_bytes(replay):
    spec = spec_for("env=pong", f"replay={replay}", "replay.capacity=100000")
    buffer = Replay(spec, task_for(spec.env).space, np.random.default_rng(0))
    held = sum(array.nbytes for array in state_of({"replay": buffer}).values())
    assert 84 * 84 < held / 100_000 <= 7300


def test_an_atari_run_resumed_in_mid_game_equals_an_unbroken_one(tmp_path):
    overrides = ("env.game=breakout", "algo=rainbow", "env.max_steps=50", "steps=160")
    schedule = ("algo.warmup=30", "target.period=25", "eval.points=1", "eval.episodes=1")
    spec = prepare(spec_for(*QUICK_ATARI, *overrides, *schedule, "log.points=2"))
    unbroken, resumed = Run(spec), Run(spec)
    while unbroken.steps < 70:
        unbroken.training.advance(70 - unbroken.steps, 1)
    np.savez(tmp_path / "state.npz", allow_pickle=False, **unbroken.state())
    resumed.restore(dict(np.load(tmp_path / "state.npz")))
    expected, found = finished(unbroken), finished(resumed)
    np.testing.assert_equal(found.policy, expected.policy)
    np.testing.assert_equal(found.tables, expected.tables)
