"""Contenders take turns on one core, so that a slow spell of the machine falls on all of them."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median
from typing import Any

from speed.processes import pinned


@dataclass(frozen=True)
class Contender:
    function: str  # module:name under speed.contenders
    arguments: dict[str, Any]
    python: str = sys.executable
    clock: str = "process_time"  # a function of `time`


@dataclass(frozen=True)
class Timing:
    samples: list[float]

    @property
    def median(self) -> float:
        return median(self.samples)

    def __str__(self) -> str:
        return f"{figure(self.median)} ({figure(min(self.samples))}–{figure(max(self.samples))})"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def alternate(contenders: dict[str, Contender], seconds: float, rounds: int) -> dict[str, Timing]:
    """Each contender's µs per unit of work, from `rounds` turns of at least `seconds`."""
    timings = {name: Timing([]) for name in contenders}
    with ExitStack() as stack:
        processes = {name: stack.enter_context(start(each)) for name, each in contenders.items()}
        for _ in range(rounds):
            for name, process in processes.items():
                print(seconds, file=process.stdin, flush=True)
                timings[name].samples.append(float(answer(process)))
    return timings


def start(contender: Contender) -> subprocess.Popen[str]:
    arguments = [contender.function, json.dumps(contender.arguments), contender.clock]
    command = [contender.python, "-m", "speed.contenders", *arguments]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, **pinned())
    answer(process)
    return process


def answer(process: subprocess.Popen[str]) -> str:
    assert process.stdout
    if line := process.stdout.readline():
        return line
    raise subprocess.CalledProcessError(process.wait(), process.args)


def command_seconds(arguments: list[str], cores: int) -> float:
    """Wall time of a whole `python -m bench` command, into a fresh study."""
    with tempfile.TemporaryDirectory() as out:
        return python_seconds("bench", *arguments, f"out={out}", f"workers={cores}", cores=cores)


def python_seconds(module: str, *arguments: str, cores: int = 1) -> float:
    command, start = [sys.executable, "-m", module, *arguments], time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, text=True, **pinned(cores))
    return time.perf_counter() - start
