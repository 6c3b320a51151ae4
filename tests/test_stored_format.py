"""A study that the first release wrote, which every later one must open whole. Never rewrite it."""

from pathlib import Path

import numpy as np
import pytest

import analysis
from bench.play import load_policy

STUDY = Path(__file__).parent / "data/format-1"


def test_a_format_1_study_loads_whole():
    study = analysis.load(STUDY)
    assert sorted(study.runs["algo"]) == ["dqn", "q_learning"]
    assert study.problems.empty
    assert (len(study.evals), len(study.metrics)) == (2 * 2 * 2, 2 * 3)
    assert len(study.episodes) == study.runs["episodes"].sum() > 0
    assert set(study.runs["optimal_value"]) == {-13}
    last = study.evals.query("step == 300").groupby("run_id")["episode_return"].mean()
    assert last.to_dict() == study.runs.set_index("run_id")["final_return"].to_dict()


@pytest.mark.parametrize("run", sorted(STUDY.glob("runs/*")), ids=lambda run: run.name)
def test_a_format_1_policy_gives_the_values_that_were_stored_beside_it(run):
    stored = np.load(run / "states.npz")["q"]
    policy = load_policy(run)
    np.testing.assert_allclose([policy.values(state) for state in range(48)], stored, rtol=1e-5)
