import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import analysis
from analysis.filters import where
from bench.errors import InputError


def labels(study):
    return [arm.label for arm in analysis.load(study).arms]


def kinds(study):
    return sorted(study.problems["kind"])


def test_the_four_tables_join_on_run_id(studio):
    folders = studio.arm([10, 20])
    study = analysis.load(studio.invoke())
    assert list(study.runs["folder"]) == folders
    assert list(study.runs["algo.lr"]) == [0.001] * 2
    assert study.runs["replay.alpha"].isna().all()
    last = study.evals.query("step == 400").merge(study.runs, on="run_id")
    assert dict(zip(last["seed"], last["episode_return"], strict=True)) == {0: 10, 1: 20}
    assert (len(study.episodes), len(study.metrics)) == (16, 10)


def test_loading_imports_no_plotting_statistics_or_training_code(studio):
    studio.arm([1])
    heavy = {"matplotlib", "seaborn", "scipy.stats", "numba", "torch", "hydra"}
    code = f"import sys, analysis; analysis.load(sys.argv[1]); print({heavy} & set(sys.modules))"
    root = Path(analysis.__file__).parents[1]
    assert (
        subprocess.check_output([sys.executable, "-c", code, studio.path], cwd=root) == b"set()\n"
    )


def test_labels_leave_out_keys_that_follow_from_a_choice(studio):
    studio.arm([1], {"replay.capacity": 100})
    studio.arm([1], {"replay": "off"})
    studio.arm([1], {"algo": "double_dqn", "double": True, "algo.lr": 0.1, "replay.capacity": 9})
    assert labels(studio.invoke()) == ["dqn, replay=on", "dqn, replay=off", "double_dqn"]


def test_labels_are_shared_by_environments_with_other_defaults(studio):
    for env, lr in (("cartpole", 0.1), ("acrobot", 0.2)):
        for double in (False, True):
            studio.arm([1], {"env": env, "algo.lr": lr, "double": double})
    assert labels(studio.invoke()) == ["double=off", "double=on"] * 2


def test_a_name_crossed_with_a_key_gains_that_key(studio):
    studio.arm([1], {"algo.lr": 0.1}, name="Full")
    studio.arm([1], {"algo.lr": 0.2}, name="Full")
    studio.arm([1], {"replay": "off"}, name="Bare")
    assert labels(studio.invoke()) == ["Full, algo.lr=0.1", "Full, algo.lr=0.2", "Bare"]


def test_the_newest_name_wins_and_an_unnamed_command_keeps_it(studio):
    for name, score in (("Old", 1), ("New", None), (None, None)):
        studio.arm([score], name=name)
        studio.invoke()
    assert labels(studio.path) == ["New"]


def test_arms_that_differ_never_share_a_label(studio):
    studio.arm([1])
    studio.arm([1], {"added_later": 1})
    assert len(set(labels(studio.path))) == 2


def test_runs_of_older_code_are_set_aside(studio):
    studio.arm([1, 2, 3], code="old")
    studio.invoke()
    studio.arm([7, None], code="new")
    study = analysis.load(studio.invoke())
    assert list(study.runs["final_return"]) == [7]
    assert kinds(study) == ["missing", "stale", "stale", "stale"]


def test_going_back_to_older_code_brings_its_runs_back(studio):
    for score, code in ((1, "old"), (7, "new"), (None, "old")):
        studio.arm([score], code=code)
        studio.invoke()
    assert list(analysis.load(studio.path).runs["final_return"]) == [1]


def test_the_same_seeds_are_one_sample_however_they_were_measured(studio):
    studio.arm([1, 2])
    studio.arm([1], {"eval.every": 50})
    study = analysis.load(studio.path, studio.path / ".." / "study")
    assert (len(study.runs), study.evals["run_id"].nunique()) == (2, 2)
    assert kinds(study) == ["duplicate"]


@pytest.mark.parametrize("file", ["run.json", "evals.parquet"])
@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": 1}', None])
def test_a_damaged_run_is_named_and_the_rest_load(studio, file, content):
    folder, _ = studio.arm([1, 2])
    (folder / file).unlink() if content is None else (folder / file).write_bytes(content)
    study = analysis.load(studio.invoke())
    assert list(study.runs["final_return"]) == [2]
    [problem] = study.problems.itertuples()
    assert (problem.kind, problem.where) == ("damaged", str(folder))
    assert problem.arm_id == study.arms[0].arm_id


def test_a_table_of_another_kind_is_damage(studio):
    folder, _ = studio.arm([1, 2])
    pd.DataFrame({"step": ["one"]}).to_parquet(folder / "evals.parquet")
    assert kinds(analysis.load(studio.path)) == ["damaged"]


def test_a_finished_run_outranks_its_earlier_failure(studio):
    studio.arm([1, 1], status="failed")
    studio.arm([5])
    assert list(analysis.load(studio.path).runs["status"]) == ["finished", "failed"]


def test_a_newer_format_asks_for_an_upgrade(studio):
    [folder] = studio.arm([1])
    (folder / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="Upgrade"):
        analysis.load(studio.path)


@pytest.mark.parametrize(
    "condition, scores",
    [
        ("algo.lr=1e-3", [1, 2]),
        ("double=true", [3]),
        ("seed!=0", [2]),
        ("seed=0,1", [1, 2, 3]),
        ("arm=algo.lr=0.1, double=on", [3]),
    ],
)
def test_filters_select_runs(studio, condition, scores):
    studio.arm([1, 2])
    studio.arm([3], {"algo.lr": 0.1, "double": True})
    study = where(analysis.load(studio.path), condition)
    assert list(study.runs["final_return"]) == scores
    assert set(study.evals["run_id"]) == set(study.runs["run_id"])
