import json
import shutil

import gymnasium
import numpy as np
import pytest
import torch

from bench import store
from bench.envs.atari import make_atari
from bench.errors import InputError
from bench.play import evaluate, load_policy, to_torch
from bench.sweep.compose import spec_for

GRID = "algo=q_learning env=gridworld steps=20000"
PONG = "env=pong steps=110 net.hidden=[16] algo.batch_size=4 env.max_steps=20"


def test_a_table_loaded_as_a_function_walks_the_cliff_in_gymnasium(stored):
    policy = load_policy(stored("algo=q_learning env=cliff steps=30000")[0])
    env = gymnasium.make("CliffWalking-v1")
    observation, _ = env.reset(seed=0)
    for _ in range(13):
        observation, _, terminated, *_ = env.step(policy(observation))
    assert terminated


def test_values_are_in_the_units_of_the_score(stored):
    policy = load_policy(stored(f"{GRID} algo.reward_scale=10")[0])
    assert policy.values(0).max() == pytest.approx(0.728537125, abs=1e-3)


@pytest.mark.parametrize(
    ("overrides", "observation"),
    [
        ("env=cartpole", np.float32([0.1, -0.2, 0.03, 0.4])),
        ("algo=rainbow net.normalize=on algo.reward_scale=0.1", np.float32([1, 0, -0.1, 2])),
        ("algo=qr_dqn dueling=on net.bias=off net.backend=torch", np.float32([1, 0, -0.1, 2])),
        ("net.normalize=log", np.float32([1, 0, -0.3, 20])),
        ("env=blackjack net.bias=off net.normalize=log", (14, 10, 1)),
    ],
)
def test_the_function_and_the_module_give_the_trained_agents_values(stored, overrides, observation):
    folder, agent = stored(overrides)
    expected = agent.values(np.float32(observation)) / agent.learning.reward_scale
    policy = load_policy(folder)
    np.testing.assert_allclose(policy.values(observation), expected, rtol=1e-6)
    assert policy(observation) == expected.argmax()
    exported = to_torch(folder)(torch.tensor(np.array([observation] * 2))).detach()
    np.testing.assert_allclose(exported, [expected] * 2, rtol=1e-4, atol=1e-5)


def test_an_atari_policy_stacks_frames_until_it_is_reset(stored):
    folder, agent = stored(PONG)
    policy, env = load_policy(folder), make_atari(spec_for("env=pong").env)
    first, second = env.reset(seed=0)[0], env.step(2)[0]
    stack = np.stack([first, first, first, second])
    at_start = policy.values(first)
    expected = agent.values(stack.ravel())
    np.testing.assert_array_equal(policy.values(second), expected)
    exported = to_torch(folder)(torch.tensor(stack[None])).detach()
    np.testing.assert_allclose(exported[0], expected, atol=1e-6)
    assert not np.array_equal(policy.values(first), at_start)
    policy.reset()
    np.testing.assert_array_equal(policy.values(first), at_start)


def test_a_table_has_no_module(stored):
    with pytest.raises(InputError, match="no network"):
        to_torch(stored(GRID)[0])


def test_evaluation_is_repeatable_and_on_new_episodes(stored):
    folder, _ = stored("algo=random eval.episodes=20")
    returns = [evaluate(folder, 20, seed=seed)["episode_return"].tolist() for seed in (400, 400, 1)]
    assert returns[0] == returns[1] != returns[2]
    assert returns[0] != store.read_table(folder, "evals")["episode_return"].to_pylist()


def test_evaluation_plays_the_stored_policy_and_explores_if_asked(stored):
    folder, _ = stored(GRID)
    assert evaluate(folder, 5)["episode_return"] == pytest.approx([0.95] * 5)
    assert evaluate(folder, 50, epsilon=1)["episode_return"].mean() < 0


@pytest.mark.parametrize(
    ("section", "named"),
    [
        ("net", {"_target_": "{module}.Net", "backend": "torch"}),
        ("algo", {"_target_": "{module}.Agent", "agent": "custom"}),
        ("env", {"id": "{module}:Game-v0"}),
        ("env", {"wrappers": [{"_target_": "{module}.Wrapper"}]}),
    ],
)
@pytest.mark.parametrize("use", [load_policy, to_torch, evaluate])
def test_code_named_in_a_run_is_imported_only_on_trust(
    stored, tmp_path, monkeypatch, section, named, use
):
    folder = shutil.copytree(stored("env=blackjack net.bias=on")[0], tmp_path / "run")
    (tmp_path / "theirs.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    record = store.read_record(folder / store.RECORD)
    record["spec"][section] |= json.loads(json.dumps(named).replace("{module}", "theirs"))
    (folder / store.RECORD).write_text(json.dumps(record))
    with pytest.raises(InputError, match=r"theirs.*--trust"):
        use(folder)
    with pytest.raises(SystemExit, match="imported"):
        use(folder, trust=True)
