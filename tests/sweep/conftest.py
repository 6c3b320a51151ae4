import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from bench import store
from bench.__main__ import main

ROOT = Path(__file__).parents[2]


class Study:
    """A study's folder, and commands that write to it."""

    def __init__(self, out, capsys):
        self.out, self.capsys, self.processes = out, capsys, []

    def run(self, line, status=0):
        """Runs the command in this process, and returns what it printed."""
        self.capsys.readouterr()
        returned = main([*line.split(), f"out={self.out}"])
        printed = "".join(self.capsys.readouterr())
        assert returned == status, printed
        return printed

    def start(self, line, cwd=ROOT, **options):
        """Starts the command in a process group of its own."""
        command = [sys.executable, "-m", "bench", *line.split(), f"out={self.out}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen(command, cwd=cwd, start_new_session=True, **pipes, **options)
        self.processes.append(process)
        return process

    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def survivors(self):
        groups = {process.pid for process in self.processes}
        found = []
        for process in psutil.process_iter():
            with suppress(ProcessLookupError, psutil.NoSuchProcess):
                if os.getpgid(process.pid) in groups and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def records(self, folder=store.RUNS):
        return [store.read_record(path) for path in sorted(self.out.glob(f"{folder}/**/*.json"))]

    def contents(self):
        """The bytes of every table and weight, by run."""
        tables = {path: path.read_bytes() for path in self.out.glob("runs/*/*.parquet")}
        arrays = {
            path / key: array.tolist() if array.dtype.names else array.tobytes()
            for path in self.out.glob("runs/*/*.npz")
            for key, array in store.read_arrays(path).items()
        }
        assert tables
        return {path.relative_to(self.out): data for path, data in (tables | arrays).items()}


def _study(out, capsys):
    study = Study(out, capsys)
    yield study
    for process in study.survivors():
        process.send_signal(signal.SIGKILL)
    for process in study.processes:
        process.wait()


@pytest.fixture
def study(tmp_path, capsys):
    yield from _study(tmp_path / "étude (1), with 'spaces'", capsys)


@pytest.fixture
def reference(tmp_path, capsys):
    yield from _study(tmp_path / "reference", capsys)


@pytest.fixture
def flag(tmp_path):
    """While this file exists, the corridor misbehaves."""
    (tmp_path / "flag").touch()
    return tmp_path / "flag"


@pytest.fixture
def corridor(flag):
    return (
        f"env=gym env.id=tests.sweep.corridor:Corridor-v0 env.kwargs.flag={flag} "
        "algo.warmup=20 algo.batch_size=8 net.hidden=[8] eval.points=1 eval.episodes=2"
    )
