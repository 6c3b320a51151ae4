"""A run's tables as TensorBoard scalars, written while it trains."""

import re
import shutil
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from tensorboard.summary import Writer

from bench.run import Run
from bench.study.task import Task

PERIOD_SECONDS = 2
COLUMNS = {"episodes": ("episode_return", "length"), "evals": ("episode_return", "overestimation")}


class Board:
    def __init__(self, out: Path, task: Task, run: Run) -> None:
        name = re.sub(r"[^\w=.,+-]+", " ", task.label)[:100]
        folder = out / "tensorboard" / f"{name} {task.run_id[:6]}"
        shutil.rmtree(folder, ignore_errors=True)  # a resumed run brings all its rows again
        self.writer, self.run, self.due = Writer(str(folder)), run, 0.0
        self.written_to: dict[str, int] = defaultdict(lambda: -1)

    def update(self) -> None:
        if time.monotonic() >= self.due:
            self._write()
            self.due = time.monotonic() + PERIOD_SECONDS

    def close(self) -> None:
        self._write()
        self.writer.close()

    def _write(self) -> None:
        for name, table in self.run.tables().items():
            if not table:  # metrics have no columns until their first row
                continue
            new = table["step"] > self.written_to[name]
            # An evaluation is several rows at one step, and is shown as their mean.
            steps, rows = np.unique(table["step"][new], return_inverse=True)
            for column in COLUMNS.get(name, table.keys() - {"step"}):
                means = np.bincount(rows, table[column][new]) / np.bincount(rows)
                for step, mean in zip(steps, means, strict=True):
                    if np.isfinite(mean):
                        self.writer.add_scalar(f"{name}/{column}", mean, step)
            self.written_to[name] = steps.max(initial=self.written_to[name])
        self.writer.flush()
