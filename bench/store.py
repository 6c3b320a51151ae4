"""The format of a study folder. `docs/store.md` describes it."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench.errors import InputError

FORMAT = 1
RUNS, PARTIAL, INVOCATIONS = "runs", "partial", "invocations"
RECORD = "run.json"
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


def write_run(study: Path, record: dict[str, Any], outcome: Outcome) -> None:
    """Make the run's folder appear whole, by one rename."""
    staging = study / PARTIAL / f"{record['run_id']}.writing"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    record = {"format": FORMAT, **record, "status": outcome.status, "results": outcome.results}
    (staging / RECORD).write_text(json.dumps(record), encoding="utf-8")
    for name in TABLES:
        pq.write_table(pa.table(outcome.tables[name]), staging / f"{name}.parquet")
    for name, arrays in (("policy", outcome.policy), ("states", outcome.states)):
        if arrays:
            np.savez(staging / f"{name}.npz", allow_pickle=False, **arrays)
    (study / RUNS).mkdir(exist_ok=True)
    staging.rename(study / RUNS / record["run_id"])


def read_record(path: Path) -> dict[str, Any]:
    """A `run.json` or an invocation's file."""
    record: dict[str, Any] = json.loads(path.read_bytes())
    if record["format"] > FORMAT:
        raise InputError(f"{path} has format {record['format']}. Upgrade qbench to read it.")
    return record


def read_table(run: Path, name: str) -> pa.Table:
    return pq.ParquetFile(run / f"{name}.parquet").read(use_threads=False)


def read_arrays(path: Path) -> Arrays:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)
