import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from bench.deep import one_hot
from tests.running import assert_same_learning, finish, register, start, train

SHORT = "steps=400 algo.warmup=100 algo.batch_size=13 eval.points=1 eval.episodes=2"


class Mixed(gymnasium.Env):
    action_space = spaces.Discrete(3)
    observation_space = spaces.Tuple(
        (spaces.Discrete(90, start=-5), spaces.Box(-4, 8, (2,)), spaces.Discrete(70))
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        rng = self.np_random
        seen = rng.integers(-5, 85), rng.uniform(-4, 8, 2).astype(np.float32), rng.integers(70)
        return seen, float(action == seen[2] % 3), rng.random() < 0.1, False, {}


@pytest.mark.parametrize(
    "switches",
    ["net.hidden=[20,9]", "net.hidden=[]", "net.bias=off", "algo=rainbow net.hidden=[24]"],
)
def test_picking_rows_learns_exactly_as_multiplying_by_one_hot_inputs_does(switches, monkeypatch):
    picking = start("env=taxi", SHORT, switches)
    monkeypatch.setattr(one_hot, "INPUTS_PER_DIMENSION", 10**9)
    multiplying = start("env=taxi", SHORT, switches)
    assert picking.agent.network.is_indexed and not multiplying.agent.network.is_indexed
    assert_same_learning(finish(picking), finish(multiplying))


@pytest.mark.parametrize("normalize", ["on", "off", "log"])
def test_indices_among_numbers_give_the_losses_that_torch_does(normalize):
    settings = (register(Mixed), SHORT, f"net.normalize={normalize} log.points=4")
    picking = start(*settings)
    assert picking.agent.network.is_indexed
    expected = train(*settings, "net.backend=torch").tables["metrics"]["loss"]
    np.testing.assert_allclose(finish(picking).tables["metrics"]["loss"], expected, rtol=1e-3)
