import json
import shutil

import numpy as np
import psutil
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

import bench
from bench import store
from bench.__main__ import main
from bench.sweep.compose import Request
from bench.sweep.launch import Launch
from bench.sweep.plan import Plan

TINY = "algo=q_learning env=gridworld steps=500"


def test_the_three_seed_command_works_as_typed(study):
    process = study.start("algo=dqn replay=off -m seed=0,1,2 steps=1100 eval.points=1")
    printed = process.communicate()[0]
    assert process.returncode == 0, printed
    assert "3 finished" in printed
    assert "python -m analysis" in printed
    settings = [record["settings"] for record in study.records()]
    assert sorted((s["seed"], s["replay"]) for s in settings) == [(n, "off") for n in range(3)]


def test_only_what_is_missing_runs(study):
    study.run(f"{TINY} seed=0,1")
    before = {path: path.stat().st_mtime_ns for path in study.out.rglob("*")}
    assert "nothing to run" in study.run(f"{TINY} seed=0,1")
    listed = study.run(f"{TINY} seed=0,1,2 dry_run=on")
    assert "seed=2" in listed
    assert "seed=1" not in listed
    assert before == {path: path.stat().st_mtime_ns for path in study.out.rglob("*")}
    assert "2 already done, 1 to run" in study.run(f"{TINY} seed=0,1,2")
    assert len(study.records()) == 3


def test_a_run_is_the_same_alone_and_in_a_sweep_on_two_workers(study, reference):
    small = "steps=1300 net.hidden=[16] eval.points=2"
    reference.run(f"{small} seed=1 double=on workers=1")
    study.run(f"{small} seed=0,1 double=off,on workers=2")
    assert reference.contents().items() < study.contents().items()


def test_combinations_that_are_one_run_are_planned_once(study):
    printed = study.run("algo=q_learning,dqn replay=on,off dry_run=on")
    assert "1 combination would repeat a run" in printed
    assert "3 to run" in printed


def test_a_typed_key_that_no_run_reads_gets_a_notice(study):
    printed = study.run("replay=off replay.capacity=5 algo.lr=0.01 seed=1 dry_run=on")
    assert [line for line in printed.splitlines() if "ignored" in line] == [
        "Note: replay.capacity is ignored: no run of this command reads it."
    ]


def test_an_invocation_records_its_arms_and_their_baselines(study, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "question: Why?\ntune: algo.lr\nsweep: {algo.lr: [0.1, 0.2]}\narms:\n"
        "- {name: '[b]a'}\n- {name: twin, overrides: [replay=off]}\n"
        "- {name: c, baseline: twin, overrides: [double=on]}"
    )
    assert "[b]a algo.lr=0.1" in study.run(f"experiment={tmp_path}/mine.yaml {TINY}")
    [invocation] = study.records(store.INVOCATIONS)
    assert [invocation[key] for key in ("experiment", "question", "tune")] == [
        "mine",
        "Why?",
        "algo.lr",
    ]
    arms = invocation["arms"]
    assert [(arm["name"], arm["baseline"]) for arm in arms] == [("[b]a", None)] * 2 + [
        ("c", "[b]a")
    ] * 2
    assert {run for arm in arms for run in arm["run_ids"]} == store.stored_ids(study.out)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("env=gym env.id=CartPole-v1,Pendulum-v1", "Pendulum-v1"),
        ("env=gym env.id=CartPoll-v1", "CartPoll"),
        ("env=gym env.id=LunarLander-v2", "v3"),
        ("env=gym env.id=absent:Thing-v0", "absent"),
        ("algo=custom algo._target_=absent.Agent", "absent"),
        ("steps=1e12 replay.capacity=1e12", "GB of memory"),
        ("hydra/launcher=absent", "hydra/launcher"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_before_its_first_run(typed, message, study):
    [line] = study.run(typed, status=2).splitlines()
    assert message in line
    assert not study.out.exists()


@pytest.mark.parametrize(
    ("overrides", "workers"), [("device=cpu", 16), ("device=cuda", 4), ("device=cuda workers=9", 9)]
)
def test_few_workers_share_a_gpu_unless_more_are_asked_for(overrides, workers, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    request = Request(["seed=range(20)", *overrides.split()])
    assert Launch(Plan(request, request.arms())).workers == workers


def test_memory_is_counted_for_all_workers(study, monkeypatch):
    free = psutil.virtual_memory().available
    monkeypatch.setattr("bench.study.pool.memory_needed", lambda spec: int(free * 0.7))
    assert "set workers=1" in study.run("seed=0,1 workers=2 dry_run=on", status=2)
    study.run("seed=0,1 workers=1 dry_run=on")


def test_an_unwritable_out_gets_one_line(study):
    study.out.touch()
    [line] = study.run(TINY, status=2).splitlines()
    assert "Cannot write to out=" in line


def test_python_gets_dataframes_again_and_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(bench.train(*TINY.split()).runs) == 1
    results = bench.train(*TINY.split(), "seed=0,1")
    assert sorted(results.runs.seed) == [0, 1]
    assert set(results.episodes.run_id) == store.stored_ids(tmp_path / "outputs/gridworld")


def test_a_damaged_run_is_named_and_left_alone(study):
    study.run(TINY)
    [record] = study.out.glob("runs/*/run.json")
    record.write_text("{")
    assert f"{record.parent} is damaged" in study.run(TINY, status=1)
    assert record.read_text() == "{"


def test_tensorboard_gets_each_episode_once(study):
    study.run(f"{TINY} tensorboard=on")
    [folder], [run] = study.out.glob("tensorboard/*"), study.out.glob("runs/*")
    events = EventAccumulator(str(folder), tensor_size_guidance={"scalars": 0}).Reload()
    steps = [event.step for event in events.Tensors("episodes/episode_return")]
    assert steps == store.read_table(run, "episodes")["step"].to_pylist()


def test_verify_finds_the_first_difference_and_the_changed_version(study, tmp_path, capsys):
    study.run(TINY)
    [run] = study.out.glob("runs/*")
    assert main(["verify", str(run)]) == 0
    assert "Identical" in capsys.readouterr().out

    edited = shutil.copytree(run, tmp_path / "edited")
    record = store.read_record(edited / store.RECORD)
    record["provenance"]["libraries"]["numpy"] = "1.0"
    record["spec"]["agent_seed"] = 5
    (edited / store.RECORD).write_text(json.dumps(record))
    assert main(["verify", str(edited)]) == 1
    printed = capsys.readouterr().out
    assert "in row 0 of episodes" in printed
    assert f"numpy: 1.0 -> {np.__version__}" in printed

    policy = store.read_arrays(run / "policy.npz")
    store.write_arrays(run / "policy.npz", {key: array + 1 for key, array in policy.items()})
    assert main(["verify", str(run)]) == 1
    assert "in policy" in capsys.readouterr().out
    assert main(["verify", str(study.out / "runs")]) == 2
