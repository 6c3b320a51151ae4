"""One run, from its checkpoint if it has one, to its folder in the study."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from filelock import Timeout

from bench import store
from bench.errors import InputError, NotRestorable
from bench.run import Run
from bench.study.fingerprint import fingerprint
from bench.study.task import Task, Terms


@dataclass
class Executor:
    terms: Terms
    report: Callable[[str, object], None]
    stop: threading.Event = field(default_factory=threading.Event)
    saving: threading.Lock = field(default_factory=threading.Lock)
    _checked: set[str] = field(default_factory=set)

    def execute(self, task: Task) -> str:
        """Returns `done`, `stopped`, or `busy` while another command has the run."""
        lock = task.lock(self.terms.out)
        with ExitStack() as held:
            try:
                held.enter_context(lock)
            except Timeout:
                return "busy"
            if not (self.terms.out / store.RUNS / task.run_id).exists() and not self._train(task):
                return "stopped"
        # Safe only now: whoever takes a lock on this run next will find it finished.
        Path(lock.lock_file).unlink(missing_ok=True)
        return "done"

    def _train(self, task: Task) -> bool:
        self._check_code(task)
        run, due = self._resumed(task), time.monotonic() + self.terms.checkpoint_seconds
        with ExitStack() as stack:
            if self.terms.tensorboard:
                from bench.study.tensorboard import Board

                board = stack.enter_context(closing(Board(self.terms.out, task, run)))
            while not run.done:
                if self.stop.is_set():
                    self._checkpoint(task, run)
                    return False
                if time.monotonic() >= due:
                    rest = self._checkpoint(task, run) / self.terms.checkpoint_share
                    due = time.monotonic() + max(self.terms.checkpoint_seconds, rest)
                run.advance()
                if not run.done:
                    self.report("progress", run.progress)
                if self.terms.tensorboard:
                    board.update()
        outcome = run.outcome()
        with self.saving:
            store.write_run(self.terms.out, task.record(), outcome)
        return True

    def _check_code(self, task: Task) -> None:
        """A queued job may start hours after its run was given an id."""
        if task.fingerprint not in self._checked and fingerprint(task.arm) != task.fingerprint:
            raise InputError("The code changed after this sweep was planned.")
        self._checked.add(task.fingerprint)

    def _resumed(self, task: Task) -> Run:
        run, checkpoint = Run(task.spec), task.partial(self.terms.out) / store.CHECKPOINT
        if not checkpoint.exists():
            return run
        try:
            run.restore(store.read_arrays(checkpoint))
        except (NotRestorable, ValueError) as error:
            self.report("notice", f"{task.label} cannot resume, and starts again: {error}")
            return Run(task.spec)
        self.report("notice", f"{task.label} resumes at {run.progress:.0%}.")
        return run

    def _checkpoint(self, task: Task, run: Run) -> float:
        """Returns the seconds that it took."""
        start, folder = time.monotonic(), task.partial(self.terms.out)
        with self.saving:
            store.write_record(folder / store.RECORD, {**task.record(), "status": "interrupted"})
            store.write_arrays(folder / store.CHECKPOINT, run.state())
        return time.monotonic() - start
