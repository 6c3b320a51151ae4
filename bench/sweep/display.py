"""One progress bar for a whole sweep."""

from typing import Any, Self

from rich import progress
from rich.console import Console

from bench.study.task import Task


def console() -> Console:
    """Prints names and paths as they are."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


class Display:
    def __init__(self, runs: int) -> None:
        self.errors: dict[str, str] = {}
        self._runs, self._ended, self._said_compiling = runs, 0, False
        self._running: dict[str, float] = {}
        self._bar = progress.Progress(
            "{task.description}",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            "elapsed",
            progress.TimeRemainingColumn(),
            "left",
            console=console(),
            refresh_per_second=2,
            speed_estimate_period=600,
        )
        self._row = self._bar.add_task(f"0/{runs:,} runs", total=runs)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def say(self, text: str) -> None:
        self._bar.console.print(text)

    def show(self, ended: int) -> None:
        completed = ended + sum(self._running.values())
        self._bar.update(
            self._row, completed=completed, description=f"{ended:,}/{self._runs:,} runs"
        )

    def hear(self, kind: str, task: Task, value: Any) -> None:
        match kind:
            case "progress":
                self._running[task.run_id] = value
            case "done" | "failed":
                self._running.pop(task.run_id, None)
                self._ended += 1
                if kind == "failed":
                    self.errors[task.run_id] = value[0]
            case "notice":
                self.say(value)
            case "stopping":
                self.say("Stopping, and saving checkpoints. Ctrl-C again abandons the save.")
            case "compiling" if not self._said_compiling:
                self._said_compiling = True
                self.say("First use: compiling. Later commands reuse the result.")
        self.show(self._ended)
