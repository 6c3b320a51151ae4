"""Runs as they lie on disk, and the reader of qbench's own study folders."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from bench import store
from bench.errors import described

Settings = dict[str, Any]
UNREADABLE = (OSError, ValueError, KeyError, TypeError, AttributeError, pa.ArrowException)


@dataclass
class Run:
    run_id: str
    folder: Path
    settings: Settings
    results: dict[str, Any]
    tables: dict[str, pa.Table]
    status: str = "finished"
    fingerprint: str = ""
    created: str = ""
    error: str | None = None
    provenance: dict[str, Any] = field(default_factory=dict)
    arm_id: str = field(init=False)

    def __post_init__(self) -> None:
        self.arm_id = store.arm_id(self.settings)


class Problem(NamedTuple):
    """A run or file that is left out."""

    kind: str  # damaged, stale, duplicate or missing
    where: str
    detail: str
    run_id: str | None = None
    arm_id: str | None = None


@dataclass
class Found:
    """What the readers have met so far."""

    runs: list[Run] = field(default_factory=list)
    invocations: list[dict[str, Any]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    keys: set[str] = field(default_factory=set)  # of the configuration, whether read or not

    def damaged(self, path: Path, error: Exception) -> None:
        self.problems.append(Problem("damaged", str(path), described(error), run_id=path.name))


def is_study(folder: Path) -> bool:
    patterns = (
        f"{store.INVOCATIONS}/*.json",
        f"{store.RUNS}/*/{store.RECORD}",
        f"{store.PARTIAL}/*/{store.RECORD}",
    )
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def read_study(study: Path, found: Found) -> None:
    for path in sorted(study.glob(f"{store.INVOCATIONS}/*.json")):
        try:
            found.invocations.append(_read_invocation(path))
        except UNREADABLE as error:
            found.damaged(path, error)
    folders = {
        record.parent.name: record.parent
        for record in study.glob(f"{store.PARTIAL}/*/{store.RECORD}")
        if not record.parent.suffix  # with a suffix, it is being written
    }
    folders |= {folder.name: folder for folder in study.glob(f"{store.RUNS}/[!.]*/")}
    for _, folder in sorted(folders.items()):
        try:
            record = store.read_record(folder / store.RECORD)
            found.keys.update(_keys(record.get("spec", {})))
            found.runs.append(_read_run(folder, record))
        except UNREADABLE as error:
            found.damaged(folder, error)


def _read_invocation(path: Path) -> dict[str, Any]:
    record = store.read_record(path)
    needed = ("arm_id", "settings", "fingerprint", "run_ids")
    arms = [arm | {key: arm[key] for key in needed} for arm in record["arms"]]
    return record | {"arms": arms, "created": record["created"], "command": record["command"]}


def _keys(spec: dict[str, Any]) -> Iterator[str]:
    for group, value in spec.items():
        if isinstance(value, dict):
            yield from (group if key == "name" else f"{group}.{key}" for key in value)
        else:
            yield group


def _read_table(folder: Path, name: str) -> pa.Table:
    table = store.read_table(folder, name)
    if len(table) and not pa.types.is_integer(table.schema.field("step").type):
        raise ValueError(f"the steps in {name}.parquet are not whole numbers")
    return table


def _read_run(folder: Path, record: dict[str, Any]) -> Run:
    complete, settings = record["status"] in store.COMPLETE, record["settings"]
    return Run(
        run_id=record["run_id"],
        folder=folder,
        settings=settings | {key: settings[key] for key in ("algo", "env", *store.SEED_KEYS)},
        results=dict(record["results"]) if complete else {},
        tables={name: _read_table(folder, name) for name in store.TABLES if complete},
        status=record["status"],
        fingerprint=record["fingerprint"],
        created=record["created"],
        error=record.get("error"),
        provenance=record.get("provenance", {}),
    )
