import gymnasium
import numpy as np
import pytest

from bench.envs.classic import CLASSIC

# Policies that reach each task's ending, as random play would not.
PUMP = {
    "cartpole": lambda o: 1,
    "acrobot": lambda o: 2 * (o[5] > 0),
    "mountaincar": lambda o: 2 * (o[1] > 0),
}


@pytest.mark.parametrize("name", CLASSIC)
def test_physics_match_gymnasium_step_by_step(name):
    rng, endings = np.random.default_rng(0), 0
    theirs = gymnasium.make(CLASSIC[name].gym_id).unwrapped
    for seed in range(20):
        ours = CLASSIC[name](np.random.default_rng(seed))
        observation = ours.reset()
        np.testing.assert_allclose(observation, theirs.reset(seed=seed)[0], atol=1e-7)
        for _ in range(300):
            action = int(
                PUMP[name](observation)
                if rng.random() < seed / 20
                else rng.integers(ours.space.n_actions)
            )
            theirs.state = ours.state.copy()  # Acrobot is chaotic, so rounding must not pile up
            observation, reward, terminated, over = ours.step(action)
            expected = theirs.step(action)
            np.testing.assert_allclose(ours.state, theirs.state, atol=1e-9)
            np.testing.assert_allclose(observation, expected[0], atol=2e-6)
            assert (reward, terminated, over) == (expected[1], expected[2], expected[2])
            if over:
                endings += 1
                break
    assert endings >= 5
