import numpy as np
import pytest

from bench import loop, rollout
from bench.run import Run
from bench.spec import flatten
from tests.running import assert_same_learning, finish, spec, start, table_env, train

DQN = "steps=1500 algo.warmup=200 eval.episodes=2 eval.points=3 net.hidden=[24,24]"
KINDS = [
    f"env=cartpole {DQN}",
    f"env=acrobot algo=rainbow replay.capacity=500 {DQN}",
    f"env=cartpole algo=rainbow net.backend=torch algo.train_every=8 {DQN}",
    f"env=lunarlander env.max_steps=150 {DQN}",
    "env=frozenlake algo=sarsa steps=1500 eval.episodes=20",
    "env=max_bias algo=double_q steps=1500 eval.episodes=20",
    "env=taxi algo=monte_carlo episodes=12",
    "env=blackjack algo=expected_sarsa steps=1500 eval.episodes=20",
    "env=cartpole algo=q_learning env.bins=40 steps=1500",
]


@pytest.mark.parametrize("kind", KINDS)
def test_measuring_changes_nothing_that_is_learned(kind):
    often, seldom = train(kind, "eval.every=100 log.every=37"), train(kind, "eval.every=5000")
    assert_same_learning(often, seldom)
    never = train(kind, "eval.episodes=0")
    assert never.results["final_return"] is None
    np.testing.assert_equal(never.policy, often.policy)


@pytest.mark.parametrize("kind", KINDS)
def test_a_run_restored_again_and_again_equals_an_unbroken_one(kind, monkeypatch):
    unbroken = train(kind)
    monkeypatch.setattr("bench.run.ADVANCE_SECONDS", 0)
    prepared, rng, breaks = spec(kind), np.random.default_rng(0), 0
    run = Run(prepared)
    while not run.done:
        run.advance()
        if breaks < 12 and rng.random() < 0.3:
            state = {name: array.copy() for name, array in run.state().items()}
            run, breaks = Run(prepared), breaks + 1
            run.restore(state)
    assert breaks
    assert_same_learning(run.outcome(), unbroken)
    np.testing.assert_equal(run.outcome().tables, unbroken.tables)
    np.testing.assert_equal(run.outcome().states, unbroken.states)


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[4]])
def test_the_interpreted_loop_agrees_with_the_compiled_one(kind, monkeypatch):
    compiled = train(kind)
    monkeypatch.setattr(rollout, "play", loop.play.__wrapped__)
    interpreted = train(kind)
    assert_same_learning(interpreted, compiled)
    np.testing.assert_equal(interpreted.tables, compiled.tables)


@pytest.mark.parametrize("env", ["cartpole", "taxi", "lunarlander"])
def test_the_agent_s_seed_changes_the_actions_and_never_the_starts(env):
    def play(seeds):
        run, starts = start(f"env={env} algo=random", seeds), []
        reset = run.env.reset
        object.__setattr__(run.env, "reset", lambda: starts.append(list(first := reset())) or first)
        loop.play.__wrapped__(run.env, run.agent, run.log, 10_000, 12)
        return starts, run.log.finished["first_action"][:12].tolist()

    starts, actions = play("seed=0")
    other_starts, other_actions = play("agent_seed=1")
    assert len(starts) == 12
    assert other_starts == starts
    assert other_actions != actions
    assert play("env_seed=1")[0] != starts


OTHER_VALUES = (
    "replay.capacity=70 replay.alpha=0.9 replay.beta=0.9 target.period=3 target.tau=0.9 "
    "head.atoms=5 "
    "head.v_min=-7 head.v_max=7 head.quantiles=3 net.noise_scale=2 eval.noise=on algo.loss=huber "
    "algo.lr=0.3 algo.lr_power=0.5 algo.lr_decay=0.5 algo.initial_value=3 algo.reward_scale=0.3 "
    "algo.clip_rewards=on algo.timeout_terminates=on algo.batch_size=5 algo.warmup=3 double=on "
    "dueling=on noisy=on n_step=2 epsilon.factor=0.5 epsilon.share=0.01 epsilon.clock=episode"
)


@pytest.mark.parametrize(
    "arm",
    ["algo=dqn", "replay=off target=off", "algo=c51 target=soft", "algo=qr_dqn epsilon=constant",
     "algo=random", "algo=value_iteration", "algo=monte_carlo",
     "algo=sarsa epsilon=multiplicative"],
)  # fmt: skip
def test_keys_left_out_of_a_run_s_identity_change_nothing(arm):
    base = ("env=taxi env.max_steps=30 steps=400 algo.warmup=100 eval.episodes=2", arm)
    read = spec(*base).settings()
    assert len(read) < len(flatten(spec(*base).model_dump()))
    ignored = [text for text in OTHER_VALUES.split() if text.split("=")[0] not in read]
    one, other = train(*base), train(*base, *ignored)
    assert_same_learning(one, other)
    np.testing.assert_equal(one.tables, other.tables)


def test_a_greedy_policy_that_never_ends_stops_at_the_cap():
    run = start("env=cliff algo=q_learning steps=1 env.max_steps=200")
    run.agent.q[:, 0, 0] = 1e6  # always up
    evals = finish(run).tables["evals"]
    assert set(evals["episode_return"]) == {-200}
    assert evals["truncated"].all()


@pytest.mark.parametrize(
    ("name", "moves", "cap", "predicted", "obtained"),
    [
        ("TwoSteps", [[(1, 1, False)], [(0, 1, True)]], 9, 10, 1.5),
        # Five rewards, then the prediction for the step that the cap cut short.
        ("Endless", [[(0, 1, False)]], 6, 10, 2 - 0.5**4 + 10 * 0.5**5),
        ("Endless", [[(0, 1, False)]], 1, np.nan, np.nan),
    ],
)
def test_overestimation_compares_only_returns_that_were_seen(name, moves, cap, predicted, obtained):
    frozen = "algo=q_learning algo.gamma=0.5 algo.initial_value=10 algo.lr=1e-300 steps=1"
    evals = train(table_env(name, moves), frozen, f"env.max_steps={cap}").tables["evals"]
    np.testing.assert_allclose(evals["obtained_value"], obtained)
    np.testing.assert_allclose(evals["overestimation"], predicted - obtained)


def test_a_budget_in_episodes_ends_on_the_last_one():
    tables = train("env=cartpole algo=random episodes=700 eval.points=7").tables
    episodes = tables["episodes"]
    np.testing.assert_equal(episodes["episode"], np.arange(700))
    np.testing.assert_equal(episodes["step"], episodes["length"].cumsum())
    assert sorted(set(tables["evals"]["episodes_done"])) == list(range(100, 701, 100))
    assert episodes["episode_return"].mean() == pytest.approx(
        22.2, abs=1.5
    )  # Gymnasium's, at random


def test_exact_values_show_no_overestimation_on_a_slippery_lake():
    outcome = train("env=frozenlake algo=value_iteration steps=1 eval.episodes=20000")
    assert outcome.tables["evals"]["overestimation"].mean() == pytest.approx(0, abs=0.007)
