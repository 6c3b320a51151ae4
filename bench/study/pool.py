"""Local worker processes, of which any may die at the cost of only the run that it held.

They are fresh interpreters: a fork is unsafe after CUDA or threads, and `multiprocessing` would
execute the caller's script again.
"""

import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe, wait
from typing import Any

import psutil

from bench.errors import InputError
from bench.run import memory_needed
from bench.study import ONE_THREAD
from bench.study.task import Task, Terms

STOPPED = os.EX_TEMPFAIL
# Ctrl-C and Slurm's warning reach the whole process group, but are for the command to act on.
HELD_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2)

# Hears such events as `progress`, `done` and `failed`, each with its task and a value.
Listener = Callable[[str, Task, Any], None]


class Worker:
    def __init__(self, terms: Terms, task: Task) -> None:
        self.connection, theirs = Pipe()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, HELD_SIGNALS)
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bench.study.worker", str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        theirs.close()
        self.connection.send(terms)
        self.give(task)

    def give(self, task: Task) -> None:
        self.task = task
        with suppress(ConnectionError):  # `receive` will tell of its death
            self.connection.send(task)

    def receive(self) -> tuple[str, Any]:
        try:
            return self.connection.recv()
        except (EOFError, ConnectionError):
            self.dismiss()
        if (code := self.process.wait()) == STOPPED:
            return "stopped", None
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit code {code}"
        return "failed", (f"The worker died of {cause}.",) * 2

    def dismiss(self) -> None:
        """The worker saves its run, if it has one, and exits."""
        assert self.process.stdin
        self.process.stdin.close()
        self.connection.close()


def check_memory(tasks: Sequence[Task], workers: int) -> None:
    arms = {id(task.arm): task.arm for task in tasks}.values()
    largest = max(arms, key=memory_needed)
    each, free = memory_needed(largest), psutil.virtual_memory().available
    if each * workers > free:
        is_deep = largest.algo.agent == "dqn"
        keys = "replay.capacity or net.hidden" if is_deep else "env.bins or the budget"
        fewer = f", or set workers={free // each}" if each <= free else ""
        raise InputError(
            f"A run needs {each / 1e9:,.1f} GB of memory, {each * workers / 1e9:,.1f} GB with "
            f"workers={workers}, but {free / 1e9:,.1f} GB is free. Lower {keys}{fewer}."
        )


def run_tasks(tasks: Sequence[Task], terms: Terms, size: int, listen: Listener) -> None:
    """However this ends, every worker has saved its run and is gone when it does."""
    queue, started = deque(tasks), []
    busy: list[Worker] = []
    try:
        while queue or busy:
            while queue and len(busy) < size:
                started.append(Worker(terms, queue.popleft()))
                busy.append(started[-1])
            ready = wait([worker.connection for worker in busy])
            for worker in [worker for worker in busy if worker.connection in ready]:
                task, (kind, value) = worker.task, worker.receive()
                if kind in ("busy", "stopped"):
                    queue.append(task)
                if kind in ("busy", "stopped", "done", "failed"):
                    if queue and kind != "stopped" and worker.process.returncode is None:
                        worker.give(queue.popleft())
                    else:
                        worker.dismiss()
                        busy.remove(worker)
                if kind == "failed":
                    with suppress(OSError):  # a full disk; the listener still hears of it
                        task.record_failure(terms.out, *value)
                listen(kind, task, value)
    except KeyboardInterrupt:
        listen("stopping", tasks[0], None)
        raise
    finally:
        _shut_down(started)


def _shut_down(workers: list[Worker]) -> None:
    try:
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            worker.process.wait()
    finally:  # a second Ctrl-C ends the wait
        for worker in workers:
            worker.process.kill()
            worker.process.wait()
