"""The thresholds were set on other seeds than these."""

from pathlib import Path

import pytest

from analysis.lab.case import SAMPLE, cases

SEEDS = "seed=range(200,210)"
BROKEN = [
    ("gridworld", "ε never falls", "ε is still high at the end"),
    ("gridworld", "Paid to wander", "The rewards pay for looping"),
    ("maze", "Hidden heading", "The observation hides part of the state"),
    ("maze", "Hidden heading", "The greedy policy loops"),
    ("maze", "Cap too short", "Reachable states were never visited"),
    ("maze", "Cap too short", "Episodes mostly hit the cap"),
    ("maze", "Time limit as an ending", "A time limit is learned as an ending"),
    (
        "maze",
        "Time limit as an ending",
        "Training and greedy returns differ by more than ε explains",
    ),
    ("maze", "Delay is free", "The greedy policy wanders among ties"),
    ("maze", "Too few steps", "The TD error does not fall"),
    ("frozenlake", "ε falls at once", "Exploration stopped too soon"),
    ("frozenlake", "Step size 0.7", "The greedy policy keeps changing"),
    ("frozenlake", "Step size 0.7", "A good mean hides a wide spread"),
    ("frozenlake", "Step size 1.5", "Q is beyond what the rewards and γ allow"),
    ("frozenlake", "Ten evaluation episodes", "Repeated evaluations would disagree"),
    ("taxi", "Short-sighted", "γ is too small for the path"),
    ("cartpole", "Too many bins", "The table keeps growing"),
]


@pytest.fixture(scope="module")
def pitfalls(trained, diagnosed):
    return diagnosed(trained("experiment=pitfalls", SEEDS))


@pytest.mark.parametrize(("env", "arm", "title"), BROKEN)
def test_a_broken_arm_gets_its_diagnosis(pitfalls, env, arm, title):
    assert title in pitfalls[env, arm]


def test_the_healthy_arms_get_none(pitfalls):
    healthy = {env: found for (env, arm), found in pitfalls.items() if arm == "Healthy"}
    assert healthy == {env: {} for env, _, _ in BROKEN}


def test_every_diagnosis_is_in_the_manual(pitfalls):
    manual = (Path(__file__).parents[3] / "docs/diagnoses.md").read_text(encoding="utf-8")
    assert not {title for found in pitfalls.values() for title in found if title not in manual}


def test_a_loop_has_one_cause(pitfalls):
    assert "The greedy policy loops" not in pitfalls["maze", "Delay is free"]
    assert "The greedy policy wanders among ties" not in pitfalls["maze", "Hidden heading"]
    assert "The rewards pay for looping" not in pitfalls["maze", "Delay is free"]
    assert not any("greedy policy" in title for title in pitfalls["gridworld", "Paid to wander"])


def test_the_evidence_has_the_numbers_of_the_task(pitfalls):
    paid = pitfalls["gridworld", "Paid to wander"]["The rewards pay for looping"]
    assert "0.1 a step" in paid.evidence
    remote = pitfalls["maze", "Cap too short"]["Reachable states were never visited"]
    assert "260 reachable states" in remote.evidence  # 65 open cells with 4 headings
    assert remote.advice.startswith("More ε will not find them")


def test_the_advised_number_of_episodes_ends_the_disagreement(pitfalls, trained, diagnosed):
    found = pitfalls["frozenlake", "Ten evaluation episodes"]["Repeated evaluations would disagree"]
    setting = found.advice.split()[-1].rstrip(".")
    study = trained("algo=q_learning", "env=frozenlake", setting, "seed=200")
    assert diagnosed(study) == {("frozenlake", "q_learning"): {}}


def test_dqn_learns_the_small_grids_by_default_and_gets_no_diagnosis(trained, diagnosed):
    study = trained("algo=dqn", "env=gridworld,cliff", "seed=200")
    assert study.runs["final_return"].tolist() == pytest.approx([0.95, -13])
    assert diagnosed(study) == {("gridworld", "dqn"): {}, ("cliff", "dqn"): {}}


def test_a_network_with_impossible_values_gets_advice_for_networks(trained, diagnosed):
    study = trained("env=cartpole", "steps=1500", "algo.initial_value=1000", "target.period=5000")
    found = diagnosed(study)["cartpole", "dqn"]["Q is beyond what the rewards and γ allow"]
    assert "can pass 100." in found.evidence
    assert "target=on" in found.advice


def test_fixed_policies_are_not_examined(trained, diagnosed):
    assert diagnosed(trained("algo=random,value_iteration", "env=cliff", "steps=500")) == {}


def test_only_the_lowest_seeds_of_a_large_arm_are_examined(trained):
    (case,) = cases(trained("algo=q_learning", "env=max_bias", "seed=range(30,0,-1)"))
    assert case.runs["seed"].tolist() == list(range(1, SAMPLE + 1))


def test_a_damaged_file_of_states_costs_only_the_checks_that_need_it(trained, diagnosed):
    study = trained("algo=q_learning", "env=gridworld", "env.step_reward=0.1", "steps=20000")
    (study.runs["folder"][0] / "states.npz").write_bytes(b"PK\x03\x04")
    titles = set(diagnosed(study)["gridworld", "q_learning"])
    assert "Episodes mostly hit the cap" in titles
    assert "The rewards pay for looping" not in titles
