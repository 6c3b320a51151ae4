"""Every kind of run, stopped and taken up again through its checkpoint file."""

import pytest

from bench.study.execute import Executor
from bench.study.task import Terms
from bench.sweep.compose import Request
from bench.sweep.plan import Plan

DEEP = "steps=400 algo.warmup=100"


def execute(line, study, stop_at=1.0, tensorboard=False):
    """Returns how the run ended, and the notices that it gave."""
    request = Request([*line.split(), "eval.points=2", "eval.episodes=1"])
    [task], notices = Plan(request, request.arms()).tasks, []

    def report(kind, value):
        if kind == "notice":
            notices.append(value)
        elif stop_at < value:
            executor.stop.set()

    executor = Executor(Terms(study.out, 60, 0.01, tensorboard), report)
    return executor.execute(task), " ".join(notices)


@pytest.fixture(autouse=True)
def short_advances(monkeypatch):
    monkeypatch.setattr("bench.run.ADVANCE_SECONDS", 0)


@pytest.mark.parametrize(
    "line",
    [
        "algo=sarsa env=taxi steps=5000",
        f"{DEEP} algo=rainbow",
        f"{DEEP} net.backend=torch replay=prioritized",
        f"{DEEP} env=lunarlander",
        "env=pong steps=120 algo.warmup=90 algo.batch_size=4 replay.capacity=100 env.max_steps=50",
        "algo=custom algo._target_=examples.agent.Mellowmax steps=300",
    ],
)
def test_a_run_resumed_from_its_file_equals_an_unbroken_one(line, study, reference):
    assert execute(line, study, stop_at=0.8) == ("stopped", "")
    ending, notice = execute(line, study)
    assert ending == "done"
    assert "resumes at" in notice
    execute(line, reference)
    assert study.contents() == reference.contents()


def test_an_environment_that_cannot_be_replayed_starts_again(study, corridor):
    line = f"{corridor} steps=200 env.kwargs.fault=unseeded env.kwargs.after=0"
    execute(line, study, stop_at=0.5)
    ending, notice = execute(line, study)
    assert ending == "done"
    assert "starts again" in notice


def test_tensorboard_can_watch_a_run_that_has_no_metrics_yet(study):
    assert execute(f"{DEEP} log.points=1", study, tensorboard=True) == ("done", "")


@pytest.mark.parametrize("remains", [b"", bytes(100), b"PK\x03\x04"])
def test_a_damaged_checkpoint_starts_its_run_again(remains, study):
    execute(DEEP, study, stop_at=0.5)
    [checkpoint] = study.out.glob("partial/*/checkpoint.npz")
    checkpoint.write_bytes(remains)
    ending, notice = execute(DEEP, study)
    assert ending == "done"
    assert "starts again: checkpoint.npz is not a whole file" in notice
