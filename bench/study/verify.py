"""Train a stored run again from its saved spec, and say whether it comes out the same."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from bench import store
from bench.errors import Parser
from bench.play.stored import StoredRun
from bench.run import Run, prepare
from bench.spec import RunSpec, flatten
from bench.study.fingerprint import fingerprint
from bench.study.provenance import provenance


def main(argv: list[str]) -> int:
    parser = Parser("python -m bench verify", description=__doc__)
    parser.add_argument("run", type=Path, help="a run's folder: STUDY/runs/RUN_ID")
    parser.add_argument("--trust", action="store_true", help="run the code that the run names")
    arguments = parser.parse_args(argv)
    stored = StoredRun(arguments.run, arguments.trust)
    folder, record = stored.folder, stored.record
    spec = RunSpec.model_validate(record["spec"])
    with stored.readable():
        tables = {name: _columns(folder, name) for name in store.TABLES}
        arrays = {path.stem: store.read_arrays(path) for path in sorted(folder.glob("*.npz"))}
    run = Run(prepare(spec))
    while not run.done:
        run.advance()
    outcome = run.outcome()
    in_tables = [
        d for name in tables for d in _differences(name, tables[name], outcome.tables[name])
    ]
    difference = min(in_tables)[1] if in_tables else next(_others(record, arrays, outcome), None)
    print(f"Different: {difference}." if difference else "Identical: tables, policy and results.")
    print(*_changes(record, spec), sep="\n")
    return int(difference is not None)


def _columns(folder: Path, name: str) -> store.Arrays:
    table = store.read_table(folder, name)
    return {column: table[column].to_numpy() for column in table.column_names}


def _differences(name: str, old: store.Arrays, new: store.Arrays) -> Iterator[tuple[float, str]]:
    """Each column's first difference, with its step."""
    rows = min(len(old["step"]), len(new["step"]))
    for column in old.keys() & new.keys():
        was, now = old[column][:rows], new[column][:rows]
        for row in np.flatnonzero((was != now) & ~(np.isnan(was) & np.isnan(now)))[:1]:
            step = min(old["step"][row], new["step"][row])
            place = f"first at step {step}, in row {row} of {name}"
            yield step, f"{place}: {column} was {was[row]} and is now {now[row]}"
    if len(old["step"]) != len(new["step"]):
        yield np.inf, f"{name} had {len(old['step'])} rows and now has {len(new['step'])}"
    for column in old.keys() ^ new.keys():
        yield np.inf, f"only one of the two has {column} in {name}"


def _others(
    record: dict[str, Any], arrays: dict[str, store.Arrays], outcome: store.Outcome
) -> Iterator[str]:
    pairs = {
        "policy": (arrays.get("policy", {}), outcome.policy),
        "states": (arrays.get("states", {}), outcome.states),
        "results": (record["results"], outcome.results),
    }
    for name, (old, new) in pairs.items():
        for key in sorted((old.keys() | new.keys()) - {"train_seconds"}):
            try:
                np.testing.assert_equal(old.get(key), new.get(key))  # to which NaN equals NaN
            except AssertionError:
                yield f"the tables agree, but {key} in {name} does not"


def _changes(record: dict[str, Any], spec: RunSpec) -> list[str]:
    old = flatten({**record["provenance"], "code fingerprint": record["fingerprint"]})
    new = flatten({**provenance(), "code fingerprint": fingerprint(spec)})
    changed = (key for key in new if old.get(key) != new[key])
    lines = [f"{key.removeprefix('libraries.')}: {old.get(key)} -> {new[key]}" for key in changed]
    return lines or ["The code, the libraries and the processor are the same."]
