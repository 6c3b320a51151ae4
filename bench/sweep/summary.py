"""What a command prints about its study: before a dry run, and at the end."""

import shlex
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from rich import box
from rich.table import Column, Table

from bench import store
from bench.study.task import Task
from bench.sweep.display import console
from bench.sweep.plan import Plan, PlannedArm, count


def list_missing(plan: Plan) -> None:
    for task in plan.missing:
        resumes = (task.partial(plan.out) / store.CHECKPOINT).exists()
        print(f"{task.run_id}  {task.label}{' (resumes)' if resumes else ''}")


def summarise(plan: Plan, errors: dict[str, str]) -> bool:
    """Returns whether every run is complete."""
    records = {task.run_id: _record(plan.out, task, errors) for task in plan.tasks}
    for env in sorted({arm.spec.env.name for arm in plan.arms}):
        arms = [arm for arm in plan.arms if arm.spec.env.name == env]
        console().print(_table(env, arms, records), soft_wrap=False)
    _list_failures(plan, records)
    left = sum(record["status"] not in store.COMPLETE for record in records.values())
    if left:
        saved = sum((task.partial(plan.out) / store.CHECKPOINT).exists() for task in plan.missing)
        print(f"{count(left, 'run')} left, {saved} with a checkpoint saved. Repeat the command.")
    print(f"Report: python -m analysis {shlex.quote(str(plan.out))}")
    return not left


def _table(env: str, arms: list[PlannedArm], records: dict[str, dict[str, Any]]) -> Table:
    numbers = [Column(name, justify="right") for name in ("final return", "lowest", "highest")]
    names = [Column(name, overflow="fold") for name in (env, "runs")]
    table = Table(*names, *numbers, box=box.SIMPLE_HEAD, collapse_padding=True)
    for arm in arms:
        own = [records[task.run_id] for task in arm.tasks]
        statuses = Counter(record["status"] for record in own)
        finals = (record.get("results", {}).get("final_return") for record in own)
        scores = [score for score in finals if score is not None]
        figures = [f"{of(scores):.4g}" if scores else "" for of in (fmean, min, max)]
        runs = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
        table.add_row(arm.label, runs, *figures)
    return table


def _list_failures(plan: Plan, records: dict[str, dict[str, Any]]) -> None:
    by_error = defaultdict(list)
    for task in plan.tasks:
        if error := records[task.run_id].get("error"):
            by_error[error].append(task)
    for error, tasks in by_error.items():
        print(f"{count(len(tasks), 'run')} failed: {error}")
        for task in tasks:
            traceback = task.partial(plan.out) / store.TRACEBACK
            print(f"  {task.label}", *([f"({traceback})"] if traceback.exists() else []))


def _record(out: Path, task: Task, errors: dict[str, str]) -> dict[str, Any]:
    if (folder := out / store.RUNS / task.run_id).exists():
        try:
            record = store.read_record(folder / store.RECORD)
            return {"status": record["status"], "results": record["results"]}
        except (OSError, ValueError, KeyError):
            return {
                "status": "damaged",
                "error": f"{folder} is damaged. Delete it to run it again.",
            }
    if task.run_id in errors:  # a full disk keeps a failure from being stored
        return {"status": "failed", "error": errors[task.run_id]}
    partial = task.partial(out) / store.RECORD
    return store.read_record(partial) if partial.exists() else {"status": "waiting"}
