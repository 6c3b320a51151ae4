import numpy as np
import pandas as pd
import pytest
from pytest import approx

import analysis
from analysis import curves, figures, findings, tuning
from analysis.results import Options, Results

NOISE = np.array([0.0, 3, -2, 1, -1, 2, -3, 0])


def results(studio, **options):
    return Results(analysis.load(studio.path), Options(**options))


def by_arm(found, column):
    return found.summary.set_index("arm")[column].dropna().to_dict()


def said(found):
    return " ".join([f.text for f in findings.findings(found)] + list(findings.cautions(found)))


def grid(studio, **options):
    return curves.on_grid(analysis.load(studio.path).joined("evals"), "episode_return", **options)


def test_episodes_are_not_samples(tmp_path):
    intervals = []
    for episodes in (1, 100):
        rows = [f"a,e,{seed},1,{score}\n" for seed, score in enumerate([0, 0, 0, 100, 100])]
        path = tmp_path / f"{episodes}.csv"
        path.write_text("algo,env,seed,step,episode_return\n" + "".join(rows * episodes))
        intervals.append(Results(analysis.load(path), Options()).summary["high"].item())
    assert intervals == approx([108.01, 108.01], abs=0.01)


def test_a_curve_stops_with_its_shortest_run(studio):
    studio.arm([30], curve=[0, 10, 20])
    studio.arm([5], curve=[1], seeds=[1])
    assert sorted(grid(studio).to_numpy().tolist()) == [[0, 10], [1, 5]]


def test_a_diverged_run_is_carried_to_the_end_and_counted(studio):
    studio.arm([40])
    studio.arm([8], curve=[0], seeds=[1], status="diverged")
    assert list(curves.band(grid(studio))["mean"]) == [0, 9, 14, 19, 24]
    found = results(studio)
    assert list(found.whole.runs["auc"]) == [20, (400 + 8 * 300) / 400]
    assert found.summary[["n", "mean", "diverged"]].to_numpy().tolist() == [[2, 24, 1]]


def test_smoothing_uses_no_future_values():
    assert list(curves.trailing_mean(np.array([2.0, 4, 9]), 2)) == [2, 3, 6.5]
    assert list(curves.trailing_mean(np.array([2.0, 4, 9, 1000]), 2))[:3] == [2, 3, 6.5]


def test_runs_that_never_reach_the_threshold_count_in_the_median(studio):
    studio.arm([400, 200, 10], name="Most")
    studio.arm([400, 10, 10], {"double": True}, name="Few")
    studio.invoke()
    found = results(studio)
    assert by_arm(found, "reached") == {"Most": 2, "Few": 1}
    assert by_arm(found, "steps_to_threshold") == {"Most": 200, "Few": np.inf}


def test_collapses_and_blown_up_values_are_counted(studio):
    studio.arm([95, 45, 20], curve=[0, 90, 90, 90])
    studio.arm([50], seeds=[3], q=21)
    found = results(studio)
    assert (by_arm(found, "collapsed_share"), by_arm(found, "blown_up")) == (
        {"dqn": 0.25},
        {"dqn": 1},
    )


def test_verdicts_are_corrected_across_the_whole_report(studio):
    studio.arm([50] * 8, name="Base")
    studio.arm(52 + NOISE, {"n_step": 2, "double": True}, name="Marginal")  # p = 0.025
    studio.invoke()
    assert by_arm(results(studio), "verdict") == {"Marginal": "better"}
    for seed in (1, 2):
        studio.arm([50] * 8, {"env": f"other{seed}"})
        studio.arm(50 + NOISE, {"env": f"other{seed}", "double": True})
    assert by_arm(results(studio), "verdict")["Marginal"] == "inconclusive"
    assert "does not survive Holm" in said(results(studio))


def test_a_finding_gives_the_size_the_interval_and_the_seeds(studio):
    studio.arm([100, 110, 120], name="Full")
    studio.arm([10, 10, 10], {"replay": "off"}, name="Bare")
    studio.invoke()
    text = said(results(studio))
    assert "is 100 lower than that of “Full” (95% interval 75 to 125, 3 paired seeds)" in text
    assert "exploratory" in text and "tuned for the full agent" in text


def test_identical_scores_are_no_proof(studio):
    studio.arm([500] * 10)
    studio.arm([500] * 10, {"double": True})
    found = results(studio)
    assert by_arm(found, "verdict") == {"double=on": "inconclusive"}
    assert "does not prove" in said(found) and "nan" not in said(found)


def test_baselines_follow_the_experiment_unless_one_is_chosen(studio):
    studio.arm([1], name="DQN")
    studio.arm([1], {"double": True}, name="Rainbow")
    studio.arm([1], {"target": "off"}, name="Less", baseline="Rainbow")
    studio.invoke()
    assert by_arm(results(studio), "baseline") == {"Rainbow": "DQN", "Less": "Rainbow"}
    assert by_arm(results(studio, baseline="Less"), "baseline") == {
        "DQN": "Less",
        "Rainbow": "Less",
    }


def test_the_study_names_the_score(studio):
    studio.arm([40, 80])
    studio.invoke(score="auc")
    assert by_arm(results(studio), "mean") == {"dqn": 30}


def test_every_planned_run_is_counted(studio):
    folder = studio.arm([1, 2, None])[0]
    studio.arm([1, 1], seeds=[3, 4], status="failed")
    studio.invoke()
    (folder / "run.json").unlink()
    counts = results(studio).counts[["planned", "finished", "failed", "missing", "damaged"]]
    assert counts.to_numpy().tolist() == [[5, 1, 2, 1, 1]]


def test_a_two_by_two_is_found_among_other_arms(studio):
    off = {"replay": "off"}, {"target": "off"}
    for score, settings in [(100, {}), (70, off[0]), (90, off[1]), (20, off[0] | off[1])]:
        studio.arm(score + NOISE, settings)
    studio.arm(NOISE, {"double": True})
    effects = results(studio).effects.set_index("effect")["mean"].to_dict()
    assert effects == {"replay=off": -50, "target=off": -30, "interaction": -40}
    assert "Double DQN equals vanilla" in said(results(studio))


def test_environments_are_normalised_by_anchors_or_named(studio):
    studio.arm([50, 50])
    studio.arm([-150] * 2, {"env": "b", "env.random_return": -200.0, "env.solved_return": 0.0})
    studio.arm([9999] * 2, {"env": "adrift", "env.random_return": None})
    found = results(studio)
    assert found.aggregates["iqm"].item() == approx(0.375)
    assert "env.solved_return): adrift" in said(found)


def test_the_variance_is_traced_to_its_seed(studio):
    seeds = [(env, agent) for env in range(3) for agent in range(3)]
    studio.arm([10 * agent for _, agent in seeds], seeds=seeds)
    found = results(studio)
    assert list(found.variance.loc[0, ["env_seed", "agent_seed"]]) == approx([0, 1])
    assert found.summary["high"].item() == approx(34.84, abs=0.005)


def test_arms_from_different_code_are_pointed_out(studio):
    studio.arm([1], code="old")
    studio.arm([1], {"double": True}, code="new")
    assert "other code than their baseline: double=on" in said(results(studio))


@pytest.fixture
def sweep(studio):
    """On the even seeds, which choose, Full's best rate is 0.2 and Bare's is 0.3."""
    for name, replay, even in (("Full", "on", (1, 9, 1)), ("Bare", "off", (1, 1, 9))):
        for lr, chosen, held_out in zip((0.1, 0.2, 0.3), even, (90, 20, 40), strict=True):
            studio.arm([chosen, held_out] * 2, {"algo.lr": lr, "replay": replay}, name=name)
    studio.invoke(tune="algo.lr")
    return studio


def test_tuning_chooses_on_some_seeds_and_scores_on_the_others(sweep):
    found = results(sweep)
    assert by_arm(found, "mean") == {"Full": 20, "Bare": 40}
    assert by_arm(found, "n") == {"Full": 2, "Bare": 2}
    choices = found.choices[["best", "at_edge", "gain"]].to_numpy().tolist()
    assert choices == [["0.2", False, -30], ["0.3", True, -10]]


def test_without_tuning_like_is_compared_with_like(sweep):
    expected = {f"Bare, algo.lr={lr}": f"Full, algo.lr={lr}" for lr in (0.1, 0.2, 0.3)}
    assert by_arm(results(sweep, tune=""), "baseline") == expected


def test_no_seed_both_chooses_and_scores():
    seeds = pd.MultiIndex.from_product([range(4)] * 2, names=["env_seed", "agent_seed"]).to_frame()
    choosing, held_out = tuning.split_seeds(seeds)
    assert set(seeds[choosing].to_numpy().flat) == {0, 2}
    assert set(seeds[held_out].to_numpy().flat) == {1, 3}


def test_fourteen_arms_are_split_by_baseline(studio):
    for index in range(14):
        baseline = "7" if index > 7 else None
        studio.arm([1], {"n_step": index}, name=str(index), baseline=baseline)
    studio.invoke()
    panels = [[int(arm.label) for arm in facet.arms] for facet in figures.facets(results(studio))]
    assert panels == [list(range(7)), list(range(7, 14))]
