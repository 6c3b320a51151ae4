import os
import random
import resource
import shutil
import signal
import time

import psutil
import pytest

from bench import store

CRAWL = "env.kwargs.fault=crawl steps=40000"


def reached(flag):
    return flag.with_suffix(".reached").exists


def test_failures_cost_only_their_own_runs_and_are_tried_again(study, corridor, flag):
    sweep = f"{corridor} steps=200 env.kwargs.fault=raise,none,die,absent workers=1"
    printed = study.run(sweep, status=1)
    assert "RuntimeError: the corridor collapsed" in printed
    assert "signal 9" in printed
    assert len(study.records()) == 2
    assert [record["status"] for record in study.records(store.PARTIAL)] == ["failed"] * 2
    tracebacks = [path.read_text() for path in study.out.glob("partial/*/traceback.txt")]
    assert sorted("in misbehave" in text for text in tracebacks) == [False, True]
    flag.unlink()
    assert "2 already done, 2 to run" in study.run(sweep)
    assert not study.records(store.PARTIAL)


@pytest.mark.parametrize(
    "faults",
    [
        "env.kwargs.fault=nan_entry,nan_reward,shape",
        "env.kwargs.discrete=true env.kwargs.fault=outside",
    ],
)
def test_an_environment_that_breaks_its_space_fails_with_a_message(faults, study, corridor):
    study.run(f"{corridor} steps=200 {faults} workers=1", status=1)
    assert not study.records()
    errors = [record["error"] for record in study.records(store.PARTIAL)]
    assert len(errors) == faults.count(",") + 1
    assert all("environment's" in error and "Error" not in error for error in errors)


def test_a_full_disk_costs_only_the_runs_that_do_not_fit(study):
    sweep = "algo=q_learning env=gridworld steps=200,200000 workers=1"
    study.run(f"{sweep} steps=100")  # compiled before files are limited

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    process = study.start(sweep, preexec_fn=limit)
    printed = process.communicate()[0]
    assert process.returncode == 1
    assert "File too large" in printed
    assert len(study.records()) == 2
    assert not list(study.out.glob("working/*/"))
    assert "1 already done, 1 to run" in study.run(sweep)


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 130),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_a_stopped_run_resumes_exactly(send, number, status, study, reference, corridor, flag):
    sweep = f"{corridor} {CRAWL} replay=prioritized"
    process = study.start(sweep)
    study.wait_for(reached(flag))
    flag.unlink()
    send(process.pid, number)
    printed = process.communicate()[0]
    assert process.returncode == status
    assert "Traceback" not in printed
    assert "1 with a checkpoint saved" in printed or number == signal.SIGKILL
    study.wait_for(lambda: not study.survivors())
    assert [record["status"] for record in study.records(store.PARTIAL)] == ["interrupted"]
    assert "resumes at" in study.run(sweep)
    assert not list(study.out.glob("partial/*"))
    reference.run(sweep)
    assert study.contents() == reference.contents()


def test_a_hung_environment_does_not_outlive_ctrl_c(study, corridor, flag):
    process = study.start(f"{corridor} env.kwargs.fault=hang")
    study.wait_for(reached(flag))
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 130
    assert not study.survivors()


def test_a_second_ctrl_c_keeps_the_previous_checkpoint(study, corridor):
    process = study.start(f"{corridor} steps=1e8 replay.capacity=100 checkpoint.seconds=0")
    study.wait_for(lambda: list(study.out.glob("partial/*/checkpoint.npz")))
    [worker] = psutil.Process(process.pid).children()
    worker.suspend()  # as if its save were slow
    [checkpoint] = study.out.glob("partial/*/checkpoint.npz")
    before = checkpoint.read_bytes()
    os.killpg(process.pid, signal.SIGINT)
    assert any("Stopping" in line for line in process.stdout)
    time.sleep(0.2)
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait(60) == 130
    assert not study.survivors()
    assert checkpoint.read_bytes() == before


def test_a_damaged_checkpoint_starts_its_run_again(study, reference):
    sweep = "algo=sarsa env=gridworld steps=500"
    reference.run(sweep)
    [run_id] = store.stored_ids(reference.out)
    (study.out / store.PARTIAL / run_id).mkdir(parents=True)
    (study.out / store.PARTIAL / run_id / store.CHECKPOINT).write_bytes(b"PK\x03\x04 cut short")
    assert "starts again" in study.run(sweep)
    assert study.contents() == reference.contents()


def test_two_commands_at_once_make_each_run_once(study, reference):
    sweep = "algo=sarsa env=gridworld steps=20000 seed=range(150) workers=1"
    reference.run(sweep)
    for process in [study.start(sweep), study.start(sweep)]:
        printed = process.communicate()[0]
        assert process.returncode == 0, printed
        assert "150 finished" in printed
    assert study.contents() == reference.contents()
    assert not list(study.out.glob("partial/*"))


def test_a_preempted_job_resumes(study, reference, corridor, flag):
    sweep = f"{corridor} {CRAWL}"
    process = study.start(f"{sweep} hydra/launcher=submitit_local")
    study.wait_for(reached(flag))
    [job] = [p for p in study.survivors() if "submitit.core._submit" in p.cmdline()]
    flag.unlink()
    job.send_signal(signal.SIGUSR2)
    printed = process.communicate()[0]
    assert process.returncode == 0, printed
    assert "resumes at" in "".join(log.read_text() for log in study.out.rglob("*_log.out"))
    assert not list(study.out.rglob("*.pkl"))
    reference.run(sweep)
    assert study.contents() == reference.contents()


def test_sweeps_killed_at_random_moments_end_as_an_unbroken_one(study, reference, tmp_path):
    (tmp_path / "mixed.yaml").write_text(
        "eval: {points: 4, episodes: 2}\narms:\n"
        "- overrides: [algo=sarsa, env=taxi, steps=100000, seed=range(8)]\n"
        "- overrides: [replay=prioritized, n_step=3, steps=15000, 'seed=0,1']\n"
    )
    sweep = f"experiment={tmp_path}/mixed.yaml workers=2 checkpoint.seconds=0 checkpoint.share=1"
    reference.run(sweep)
    rng, kills = random.Random(0), 0
    while kills < int(os.environ.get("KILLS", 4)):
        started, process = time.time(), study.start(sweep)
        # Any moment after start-up, the write of a checkpoint, or the write of a finished run.
        sign, delay = [("invocations/*", 1.5), ("partial/*/*.tmp", 0), ("working/*/", 0)][kills % 3]
        for _ in range(rng.randint(1, 3)):
            while process.poll() is None and not is_new(study.out.glob(sign), started):
                time.sleep(0.0003)
            time.sleep(rng.uniform(0, delay / 2 + 0.001))
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            kills += 1
        else:
            assert process.returncode == 0, process.stdout.read()
            assert study.contents() == reference.contents()
            shutil.rmtree(study.out)
    study.run(sweep)
    assert study.contents() == reference.contents()
    assert not list(study.out.glob("partial/*"))


def is_new(paths, since):
    try:
        return any(path.stat().st_mtime > since for path in paths)
    except FileNotFoundError:  # renamed just now
        return False
