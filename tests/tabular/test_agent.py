import numpy as np
import pytest

from bench.build import load_policy
from tests.running import assert_same_learning, finish, start, table_env, train

PLAIN = "algo.lr=0.5 algo.lr_decay=0 algo.lr_power=0 algo.initial_value=0"
BY_HAND = f"env=gridworld {PLAIN} algo.gamma=0.9 epsilon=constant"


def at(state):
    return np.float32([state])


@pytest.mark.parametrize(
    ("overrides", "terminated", "over", "target"),
    [
        ("algo=q_learning", False, False, 5.5),
        ("algo=q_learning", False, True, 5.5),
        ("algo=q_learning", True, True, 1),
        ("algo=q_learning algo.timeout_terminates=on", False, True, 1),
        ("algo=expected_sarsa epsilon.end=0.2", False, False, 1 + 0.9 * (0.8 * 5 + 0.2 * 2)),
        ("algo=sarsa epsilon.end=0", False, False, 5.5),
        ("algo=monte_carlo", False, True, 5.5),
        ("algo=monte_carlo", True, True, 1),
    ],
)
def test_one_update_moves_half_way_to_the_rule_s_target(overrides, terminated, over, target):
    agent = start(BY_HAND, overrides).agent
    agent.q[1, 0] = [0, 5, 1, 2]
    agent.observe(at(0), 2, 1.0, at(1), terminated, over)
    assert agent.q[0, 0].tolist() == pytest.approx([0, 0, target / 2, 0])


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    agent = start(BY_HAND, "algo=sarsa epsilon.end=1").agent
    agent.q[1, 0] = [10, 20, 30, 40]
    taken = set()
    for _ in range(40):
        agent.q[0] = 0
        agent.observe(at(0), 0, 0.0, at(1), False, False)
        taken.add(action := agent.act(at(1)))
        assert agent.q[0, 0, 0] == pytest.approx(0.45 * agent.q[1, 0, action])
    assert len(taken) == 4


def test_in_double_q_one_table_picks_and_the_other_scores():
    agent = start(BY_HAND, "algo=double_q").agent
    agent.q[1] = [[9, 2, 0, 0], [4, 7, 0, 0]]
    assert (agent.next_value(at(1), 0), agent.next_value(at(1), 1)) == (4, 2)


def test_double_q_is_q_learning_with_the_switch_on():
    assert_same_learning(
        train("env=cliff algo=double_q"), train("env=cliff algo=q_learning double=on")
    )


def test_monte_carlo_learns_from_the_first_visit_alone():
    agent = start(BY_HAND, "algo=monte_carlo").agent
    for over in (False, False, True):
        agent.observe(at(0), 0, 1.0, at(0), over, over)
    assert agent.q[0, 0, 0] == pytest.approx(2.71 / 2)


def test_a_visit_count_step_size_gives_the_sample_mean():
    agent = start(BY_HAND, "algo=q_learning algo.lr=1 algo.lr_power=1 algo.initial_value=7").agent
    for reward in (1.0, 2.0, 6.0):
        agent.observe(at(0), 0, reward, at(1), True, True)
    assert agent.q[0, 0].tolist() == [3, 7, 7, 7]


def test_q_learning_reaches_the_exact_values_and_the_measures_say_so():
    outcome = train(BY_HAND, "algo=q_learning epsilon.end=1 steps=200000 algo.gamma=0.95")
    last = {name: column[-1] for name, column in outcome.tables["metrics"].items()}
    assert (last["q_error"], last["max_q_bias"]) == pytest.approx((0, 0), abs=1e-9)
    assert (last["optimal_share"], last["policy_value"]) == pytest.approx((1, 0.728537125))


def test_the_measures_against_the_truth_match_a_hand_calculation():
    run = start(table_env("Choice", [[(0, -1, True), (0, 1, True)]]), "algo=q_learning")
    run.agent.q[0, 0] = [2, 2]
    measures = run.truth.measure(run.agent)
    names = ("q_error", "max_q_bias", "optimal_share", "policy_value")
    assert [measures[name] for name in names] == pytest.approx([5**0.5, 1, 0.5, 0])


def test_observations_fall_into_their_bins():
    index = start("env=mountaincar algo=q_learning env.bins=[18,14]").agent.index
    observations = np.float32([[-9, -9], [-0.45, 0.005], [9, 9]])
    assert [index.state(x) for x in observations] == [0, 7 * 14 + 7, 18 * 14 - 1]


def test_a_sparse_table_learns_what_a_dense_one_does(monkeypatch):
    overrides = "env=cartpole algo=double_q steps=20000 env.bins=9"
    dense = train(overrides)
    monkeypatch.setattr("bench.tabular.table.MAX_DENSE_ROWS", 0)
    run = start(overrides)
    sparse = finish(run)
    assert run.agent.index.is_sparse
    np.testing.assert_equal(sparse.tables, dense.tables)
    order = np.argsort(sparse.policy["states"])
    np.testing.assert_equal(sparse.policy["q"][order], dense.policy["q"])
    loaded = start(overrides).agent
    load_policy(loaded, sparse.policy)
    upright = np.zeros(4, np.float32)
    np.testing.assert_equal(loaded.values(upright), run.agent.values(upright))


def test_lunar_lander_at_fifty_bins_holds_only_the_states_it_met():
    outcome = train("env=lunarlander algo=q_learning env.bins=50 steps=2000 eval.episodes=1")
    assert 500 < outcome.tables["metrics"]["table_rows"][-1] == len(outcome.policy["q"]) <= 2000
