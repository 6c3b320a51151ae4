import numpy as np
import pytest

from bench.build import policy_of
from bench.deep import losses
from bench.deep.head import combine_streams
from tests.running import assert_same_learning, finish, start, table_env, train

PROBE = (
    "algo.gamma=0.5 steps=3000 algo.warmup=50 algo.lr=5e-3 algo.lr_decay=1 target.period=20 "
    "net.hidden=[16] epsilon=constant epsilon.end=1 head.v_min=-2 head.v_max=3 env.max_steps=3"
)
SHORT = "env=cartpole steps=1500 algo.warmup=100 eval.points=1 eval.episodes=2"
FOR_EVER = [[(0, 1, False), (0, 1, False)]]


@pytest.mark.parametrize("algo", ["dqn", "dueling_dqn", "c51", "qr_dqn", "rainbow n_step=1"])
@pytest.mark.parametrize(
    ("name", "moves", "q"),
    [
        ("Choice", [[(0, -1, True), (0, 1, True)]], [[-1, 1]]),
        (
            "Delayed",
            [[(1, 0, False), (1, 1, False)], [(1, 2, True), (1, 0, True)]],
            [[1, 2], [2, 0]],
        ),
        ("ForEver", FOR_EVER, [[2, 2]]),
    ],
)
def test_probe_environments_reach_their_known_values(algo, name, moves, q):
    outcome = train(table_env(name, moves), f"algo={algo}", PROBE)
    np.testing.assert_allclose(outcome.states["q"], q, atol=0.06)


def test_a_time_limit_taken_for_an_ending_gives_the_wrong_value():
    outcome = train(table_env("ForEver", FOR_EVER), PROBE, "algo.timeout_terminates=on")
    np.testing.assert_allclose(outcome.states["q"], 1 / (1 - 0.5 * 2 / 3), atol=0.06)


def test_values_and_scores_are_reported_unscaled():
    outcome = train(table_env("ForEver", FOR_EVER), PROBE, "algo.reward_scale=0.1")
    np.testing.assert_allclose(outcome.states["q"], 2, atol=0.06)
    assert outcome.tables["metrics"]["mean_q"][-1] == pytest.approx(2, abs=0.06)
    assert outcome.results["final_return"] == 3


def test_the_td_target_is_the_formula():
    assert losses.td_target(1.0, 0.99, max(3.0, 8.0)) == pytest.approx(8.92)


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [(0.0, 1.0, (0.2, 0.3, 0.5)), (0.0, 0.0, (0, 1, 0)), (5.0, 1.0, (0, 0, 1))],
)
def test_the_categorical_projection_keeps_mass_that_lands_on_an_atom(reward, discount, expected):
    mass = np.empty(3, np.float32)
    losses.project(reward, discount, np.float32([-1, 0, 1]), np.float32([0.2, 0.3, 0.5]), mass)
    np.testing.assert_allclose(mass, expected, rtol=1e-6)


def test_dueling_subtracts_the_mean_over_actions():
    q = np.empty((3, 1), np.float32)
    combine_streams(np.float32([1, 2, 3, 1]), q)
    np.testing.assert_allclose(q.ravel(), [0, 1, 2], atol=1e-6)


def test_without_a_target_network_double_is_vanilla():
    assert_same_learning(train(SHORT, "target=off double=on"), train(SHORT, "target=off"))


def test_the_target_is_copied_on_its_own_clock():
    run = start(SHORT, "steps=100 algo.warmup=0 algo.train_every=4 target.period=10")
    parameters, copied_at = run.agent.network.parameters, []
    for step in range(1, 101):
        before = parameters[1].copy()
        run.training.advance(1, 1)
        copied_at += [step] * (not np.array_equal(before, parameters[1]))
    assert copied_at == list(range(10, 101, 10))


@pytest.mark.parametrize("replay", ["on", "off"])
def test_updates_follow_their_ratio_after_the_warm_up(replay):
    outcome = train(SHORT, f"algo.train_every=10 algo.updates=3 replay={replay}")
    assert outcome.tables["metrics"]["updates"][-1] == 140 * 3


def test_noise_is_redrawn_by_an_update_and_left_out_of_evaluation():
    run = start(SHORT, "noisy=on algo.lr=1e-30 algo.train_every=1")
    observation, seen, evaluated = np.ones(4, np.float32), set(), set()
    for _ in range(5):
        seen.add(tuple(run.agent.q_values(observation, True)))
        evaluated.add(tuple(run.agent.values(observation)))
        run.training.advance(1, 1)
    assert (len(seen), len(evaluated)) == (5, 1)


@pytest.mark.parametrize("backend", ["compiled", "torch"])
def test_a_diverged_run_keeps_its_data_and_its_last_finite_weights(backend):
    outcome = train(SHORT, f"algo.optimizer=sgd algo.lr=1e4 target=off net.backend={backend}")
    assert outcome.status == "diverged"
    assert 100 < outcome.results["steps"] < 1500
    assert all(np.isfinite(weights).all() for weights in outcome.policy.values())
    assert outcome.tables["evals"]["step"].tolist() == [outcome.results["steps"]] * 2
    assert len(outcome.tables["episodes"]["step"]) > 0


def test_arms_with_the_same_network_start_from_the_same_weights():
    first = policy_of(start(SHORT).agent)
    np.testing.assert_equal(policy_of(start(SHORT, "replay=off double=on env_seed=5").agent), first)
    assert not np.array_equal(
        policy_of(start(SHORT, "agent_seed=5").agent)["weight0"], first["weight0"]
    )


def test_the_parameter_count_is_that_of_the_published_shapes():
    assert start(SHORT, "net.hidden=[64,64]").agent.network.parameter_count == 320 + 4160 + 130
    dueling = start(SHORT, "net.hidden=[64,64] dueling=on noisy=on").agent.network
    assert dueling.parameter_count == 2 * (320 + 2 * 4160 + 130 + 65)


def test_a_linear_network_on_one_hot_inputs_is_tabular_q_learning():
    shared = (
        "env=gridworld env.slip=0.2 steps=5000 algo.lr=0.25 algo.lr_decay=0 algo.initial_value=0 "
        "epsilon=constant epsilon.end=1 algo.reward_scale=1"
    )
    network = start(
        shared, "net.hidden=[] net.bias=off algo.optimizer=sgd algo.batch_size=1 replay=off",
        "target=off algo.warmup=0 algo.train_every=1",
    )  # fmt: skip
    network.agent.network.parameters[:] = 0
    table = train(shared, "algo=q_learning algo.lr_power=0").states["q"]
    assert np.abs(table).max() > 0.5
    np.testing.assert_allclose(finish(network).states["q"], table, atol=1e-5)


def test_a_network_neither_takes_nor_bootstraps_from_an_invalid_action():
    run = start("env=max_bias steps=600 algo.warmup=10")
    assert finish(run).states["visits"][0, 2:].sum() == 0
    agent = run.agent
    agent.batch.next_observations[:] = 0
    agent.picking.q[:] = np.arange(10)
    agent.head.choose_next(agent.batch, agent.picking)
    assert set(agent.head.next_actions) == {1}
