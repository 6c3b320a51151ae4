"""The format of a study folder. `docs/store.md` describes it."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.errors import InputError

FORMAT = 1
RUNS, PARTIAL, INVOCATIONS, WORKING = "runs", "partial", "invocations", "working"
RECORD, TRACEBACK, CHECKPOINT = "run.json", "traceback.txt", "checkpoint.npz"
COMPLETE = ("finished", "diverged")  # the statuses of a run that has results
TABLES = ("episodes", "evals", "metrics")
SEED_KEYS = ("seed", "env_seed", "agent_seed")
# These change what is measured and never what is learned.
MEASUREMENT_GROUPS = ("eval", "log")

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Outcome:
    """What a run leaves behind."""

    status: str
    results: dict[str, Any]
    tables: dict[str, Arrays]
    policy: Arrays
    states: Arrays


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def run_id(settings: dict[str, Any], fingerprint: str) -> str:
    # `seed` acts only through `env_seed` and `agent_seed`.
    return digest([{key: value for key, value in settings.items() if key != "seed"}, fingerprint])


def arm_id(settings: dict[str, Any]) -> str:
    """Equal for runs that differ only in their seeds and in what was measured."""
    left_out = (*SEED_KEYS, *MEASUREMENT_GROUPS)
    return digest({k: v for k, v in settings.items() if k.split(".")[0] not in left_out})


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def write_run(study: Path, record: dict[str, Any], outcome: Outcome) -> None:
    """Make the run's folder appear whole, by one rename. The caller holds the run's lock."""
    staging = study / WORKING / record["run_id"]
    staging.mkdir(parents=True, exist_ok=True)
    record = {"format": FORMAT, **record, "status": outcome.status, "results": outcome.results}
    try:
        (staging / RECORD).write_text(json.dumps(record), encoding="utf-8")
        for name in TABLES:
            _write_table(staging / f"{name}.parquet", outcome.tables[name])
        for name, arrays in (("policy", outcome.policy), ("states", outcome.states)):
            if arrays:
                np.savez(staging / f"{name}.npz", allow_pickle=False, **arrays)
        (study / RUNS).mkdir(exist_ok=True)
        staging.rename(study / RUNS / record["run_id"])
    except OSError:
        shutil.rmtree(staging)
        raise
    drop_partial(study, record["run_id"])


def _write_table(path: Path, columns: Arrays) -> None:
    table = pa.Table.from_arrays([_column(values) for values in columns.values()], list(columns))
    pq.write_table(table, path, use_dictionary=False, write_statistics=False, store_schema=False)


def _column(values: np.ndarray) -> pa.Array:
    """`pa.array` would import pandas, which costs each worker as much as hundreds of small runs."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else values
    buffer = pa.py_buffer(np.ascontiguousarray(data))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def write_record(path: Path, record: dict[str, Any]) -> None:
    with replacing(path) as file:
        file.write(json.dumps({"format": FORMAT, **record}).encode())


def write_arrays(path: Path, arrays: Arrays) -> None:
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once all of it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".tmp")
    try:
        with unfinished.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def drop_partial(study: Path, run_id: str) -> None:
    shutil.rmtree(study / PARTIAL / run_id, ignore_errors=True)


def stored_ids(study: Path, folder: str = RUNS) -> set[str]:
    return {path.name for path in (study / folder).glob("*")}


def read_record(path: Path) -> dict[str, Any]:
    """A `run.json` or an invocation's file."""
    record: dict[str, Any] = json.loads(path.read_bytes())
    if record["format"] > FORMAT:
        raise InputError(f"{path} has format {record['format']}. Upgrade qbench to read it.")
    return record


def read_table(run: Path, name: str) -> pa.Table:
    return pq.ParquetFile(run / f"{name}.parquet").read(use_threads=False)


def read_arrays(path: Path) -> Arrays:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except (BadZipFile, EOFError, ValueError):  # NumPy's own message advises unpickling
        raise ValueError(f"{path.name} is not a whole file of plain arrays") from None
