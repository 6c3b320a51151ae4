"""The runs that a request comes to, and which of them its study still lacks."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from os.path import expanduser
from pathlib import Path
from typing import Any
from uuid import uuid4

from bench import store
from bench.run import prepare
from bench.spec import RunSpec, flatten
from bench.study.fingerprint import fingerprint
from bench.study.task import Task
from bench.sweep.compose import Arm, Request


@dataclass(frozen=True)
class PlannedArm:
    arm: Arm
    label: str
    spec: RunSpec
    settings: dict[str, Any]  # without seeds
    fingerprint: str
    tasks: list[Task]


class Plan:
    def __init__(self, request: Request, arms: list[Arm]) -> None:
        self.request = request
        self.experiment = Path(request.experiment).stem if request.experiment else None
        self.arms: list[PlannedArm] = []
        self.repeats = 0
        self._owners: dict[str, Arm] = {}
        self._merged: dict[tuple[str, str | None], str | None] = {}
        for arm in arms:
            self._add(arm)
        envs = "+".join(dict.fromkeys(arm.spec.env.name for arm in self.arms))
        folder = re.sub(r"[^\w+.-]", "_", self.experiment or envs)[:100]
        # Path.expanduser raises for a name like ~draft, which a shell leaves as it is.
        self.out = Path(expanduser(request.options.out or f"outputs/{folder}"))  # noqa: PTH111
        self.created = store.now()
        self.name = f"{self.created[:26].replace(':', '')}-{uuid4().hex[:6]}"
        self.finished = store.stored_ids(self.out)
        # Seed by seed, so that a study in progress has some of every arm.
        rounds = zip_longest(*(arm.tasks for arm in self.arms))
        self.tasks = [task for tasks in rounds for task in tasks if task]
        self.missing = [task for task in self.tasks if task.run_id not in self.finished]

    def _add(self, arm: Arm) -> None:
        with warnings.catch_warnings(record=True):  # they would bury an error; workers show them
            spec = prepare(arm.spec)
        code = fingerprint(spec)
        settings = {k: v for k, v in spec.settings().items() if k not in store.SEED_KEYS}
        swept = [f"{key}={value}" for key, value in arm.swept.items() if key in settings]
        label = " ".join(filter(None, [arm.name, *swept])) or spec.algo.name
        tasks = []
        for seeds in arm.seeds:
            run_id = store.run_id(settings | seeds, code)
            if run_id in self._owners:
                self.repeats += 1
                self._merged[spec.env.name, arm.name] = self._owners[run_id].name
            else:
                self._owners[run_id] = arm
                name = f"{spec.env.name}, {label}, {_seeds(seeds)}"
                tasks.append(Task(run_id, name, spec, seeds, code))
        if tasks:
            self.arms.append(PlannedArm(arm, label, spec, settings, code, tasks))

    def invocation(self, command: str) -> dict[str, Any]:
        options = self.request.options
        arms = [
            {
                "arm_id": store.arm_id(planned.settings),
                "name": planned.arm.name,
                "baseline": self._baseline(planned),
                "settings": planned.settings,
                "fingerprint": planned.fingerprint,
                "run_ids": [task.run_id for task in planned.tasks],
            }
            for planned in self.arms
        ]
        study = options.model_dump(include={"question", "score", "tune"})
        return {"command": command, "experiment": self.experiment, **study, "arms": arms}

    def _baseline(self, planned: PlannedArm) -> str | None:
        """A baseline that turned out to be the same as an earlier arm goes by that arm's name."""
        name = planned.arm.baseline
        name = name and self._merged.get((planned.spec.env.name, name), name)
        return None if name == planned.arm.name else name

    def notices(self, invocations: list[dict[str, Any]]) -> Iterator[str]:
        read = {key for arm in self.arms for key in arm.settings}
        known = {key for arm in self.arms for key in flatten(arm.spec.model_dump())}
        for key in self.request.typed:
            if key in known and key not in (*read, *store.SEED_KEYS):
                yield f"{key} is ignored: no run of this command reads it."
        if self.repeats:
            yield f"{count(self.repeats, 'combination')} would repeat a run, which is made once."
        if stale := self._stale(invocations):
            yield f"{count(stale, 'run')} made by other code will be made again; the old are kept."

    def _stale(self, invocations: list[dict[str, Any]]) -> int:
        earlier = {(a["arm_id"], a["fingerprint"]) for past in invocations for a in past["arms"]}
        stale = 0
        for arm in self.arms:
            arm_id = store.arm_id(arm.settings)
            codes = [code for past, code in earlier if past == arm_id]
            for task in (task for task in arm.tasks if task.run_id not in self.finished):
                ids = (store.run_id(arm.settings | task.seeds, code) for code in codes)
                stale += not self.finished.isdisjoint(ids)
        return stale


def _seeds(seeds: dict[str, int]) -> str:
    own = (key for key in ("env_seed", "agent_seed") if seeds[key] != seeds["seed"])
    return " ".join(f"{key}={seeds[key]}" for key in ("seed", *own))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
