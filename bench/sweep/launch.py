"""The missing runs as jobs for Hydra's sweeper and launcher.

A job is a share of the runs, since Hydra spends longer on a job than a tabular run takes. The basic
launcher gets one job, with a worker for each core; any other gets `workers` jobs of one worker.
"""

import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from hydra._internal.hydra import Hydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.types import RunMode
from omegaconf import DictConfig
from pydantic import TypeAdapter

from bench import store
from bench.errors import InputError
from bench.study.pool import check_memory, run_tasks
from bench.study.task import Task, Terms
from bench.sweep.display import Display
from bench.sweep.layers import one_line
from bench.sweep.plan import Plan

POLL_SECONDS = 2
MOST_ON_A_GPU = 4  # each holds memory on it, and more of them mostly wait for their turn


@dataclass(frozen=True)
class Job:
    terms: Terms
    tasks: list[Task]


class Launch:
    def __init__(self, plan: Plan) -> None:
        request, options = plan.request, plan.request.options
        self.tasks, out = plan.missing, plan.out.resolve()
        checkpoint = options.checkpoint
        self.terms = Terms(out, checkpoint.seconds, checkpoint.share, options.tensorboard)
        self.hydra = Hydra("bench", request.layers.loader)
        self.folder = out / "hydra" / plan.name
        quoted = QuotedString(str(self.folder).replace("${", r"\${"), Quote.single).with_quotes()
        self.overrides = [
            *request.layers.choices({"experiment": request.experiment}),
            f"hydra.sweep.dir={quoted}",
            *request.hydra_overrides,
        ]
        with one_line(" ".join(request.hydra_overrides) or "Hydra's configuration"):
            config = self.hydra.compose_config("config", self.overrides, RunMode.MULTIRUN)
        if not config.hydra.sweeper._target_.endswith(".BasicSweeper"):
            raise InputError("A study is planned whole before it runs. Use hydra/sweeper=basic.")
        self.is_local = config.hydra.launcher._target_.endswith(".BasicLauncher")
        self.workers = min(options.workers or config.workers or self._usual(), len(self.tasks))
        if self.is_local:
            check_memory(self.tasks, self.workers)

    def _usual(self) -> int:
        on_gpu = any(task.arm.device == "cuda" for task in self.tasks)
        return min(joblib.cpu_count(), MOST_ON_A_GPU) if on_gpu else joblib.cpu_count()

    def run(self, display: Display) -> None:
        if self.is_local:
            self._sweep(lambda _: run_tasks(self.tasks, self.terms, self.workers, display.hear), 1)
            return
        self.folder.mkdir(parents=True)
        for number in range(self.workers):
            job = Job(self.terms, self.tasks[number :: self.workers])
            (self.folder / f"{number}.json").write_bytes(TypeAdapter(Job).dump_json(job))
        ended = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(display, ended))
        watcher.start()
        try:
            self._sweep(partial(_run_job, self.folder), self.workers)
            for message in self.folder.rglob("*.pkl"):  # how submitit spoke to its jobs
                message.unlink()
        except Exception as error:  # each launcher has its own, for a job that was lost or refused
            reason = str(error).strip().partition("\n")[0]
            display.say(f"The launcher failed: {reason} Its logs are in {self.folder}")
        finally:
            ended.set()
            watcher.join()

    def _sweep(self, function: Any, jobs: int) -> None:
        overrides = [*self.overrides, "hydra.sweeper.params=null", f"+job=range({jobs})"]
        self.hydra.multirun("config", function, overrides)

    def _watch(self, display: Display, ended: threading.Event) -> None:
        wanted = {task.run_id for task in self.tasks}
        while not ended.is_set():
            ended.wait(POLL_SECONDS)
            display.show(len(wanted & store.stored_ids(self.terms.out)))


def _run_job(folder: Path, config: DictConfig) -> None:
    job = TypeAdapter(Job).validate_json((folder / f"{config.job}.json").read_bytes())
    check_memory(job.tasks, 1)
    with Display(len(job.tasks)) as display:
        run_tasks(job.tasks, job.terms, 1, display.hear)
