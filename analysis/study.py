"""`load`: any mix of studies and imported logs as four tables that join on `run_id`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis import foreign
from analysis.arms import Arm, by_env, defining, labelled
from analysis.records import Found, Problem, Run, is_study, read_study
from bench import store
from bench.errors import InputError

SEEDS = ["env_seed", "agent_seed"]
NUMBERS = ["steps", "episodes", "train_seconds", "final_return", "parameters", "value_bound"]
NUMBERS += ["budget", "env.random_return", "env.solved_return"]
COLUMNS = {
    "episodes": ["episode", "step", "episode_return", "length", "truncated", "epsilon"],
    "evals": ["step", "episodes_done", "episode_return", "length", "truncated"],
    "metrics": ["step", "episodes_done"],
}
COMPILED_IDS = {"CartPole-v1": "cartpole", "Acrobot-v1": "acrobot", "MountainCar-v0": "mountaincar"}


@dataclass(frozen=True)
class Study:
    """`docs/report.md` lists the columns."""

    runs: pd.DataFrame
    episodes: pd.DataFrame
    evals: pd.DataFrame
    metrics: pd.DataFrame
    problems: pd.DataFrame
    arms: list[Arm]
    invocations: list[dict[str, Any]]

    def joined(self, table: str) -> pd.DataFrame:
        """`episodes`, `evals` or `metrics`, with the columns of `runs` that a curve needs."""
        rows = getattr(self, table)
        runs = self.runs.set_index("run_id").reindex(rows["run_id"].cat.categories)
        # Categories keep millions of rows small.
        runs = runs[["env", "arm", "status", "budget", *SEEDS]].astype("category")
        return rows.assign(**runs.iloc[rows["run_id"].cat.codes].set_axis(rows.index))

    def select(self, keep: pd.Series) -> "Study":
        """The runs where `keep` is true, with their arms."""
        runs = self.runs[keep]
        kept = set(runs["arm_id"])
        tables = {name: getattr(self, name) for name in store.TABLES}
        arm_ids = self.problems["arm_id"]
        return replace(
            self,
            runs=runs,
            arms=[arm for arm in self.arms if arm.arm_id in kept],
            problems=self.problems[arm_ids.isna() | arm_ids.isin(kept)],
            **{name: rows[rows["run_id"].isin(runs["run_id"])] for name, rows in tables.items()},
        )

    def declared(self, key: str) -> Any:
        """What the newest experiment says of `key`: its `question`, `score` or `tune`."""
        newest = sorted(self.invocations, key=lambda call: bool(call.get("experiment")))[-1:]
        return newest[0].get(key) if newest else None


def load(*paths: str | os.PathLike[str]) -> Study:
    """Read study folders, Stable-Baselines3 or RL Zoo folders, and tidy CSV files."""
    found = Found()
    for path in dict.fromkeys(Path(path).resolve() for path in paths):
        _read(path, found)
    found.invocations.sort(key=lambda invocation: invocation["created"])
    if not found.runs and not found.invocations:
        why = [f" {problem.where}: {problem.detail}" for problem in found.problems]
        raise InputError("No run could be read." + "".join(why[:1]))
    arms = _arms(found)
    runs, problems = _one_per_sample(found)
    return Study(
        runs=_run_table(runs, arms, sorted(found.keys)),
        problems=pd.DataFrame(problems, columns=Problem._fields),
        arms=arms,
        invocations=found.invocations,
        **{name: _stack(runs, name) for name in store.TABLES},
    )


def label_column(arm_ids: pd.Series, arms: Sequence[Arm]) -> pd.Categorical:
    """The order of the categories is the order of the arms, and so gives each its colour."""
    labels = {arm.arm_id: arm.label for arm in arms}
    return pd.Categorical(arm_ids.map(labels), list(dict.fromkeys(labels.values())))


def _read(path: Path, found: Found) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if path.is_file() and foreign.is_sb3_file(path.name):
        return foreign.read_sb3(path.parent, found)
    if path.is_file():
        return foreign.read_tidy(path, found)
    sources = 0
    for parent, children, files in os.walk(path):
        children.sort()
        if is_study(Path(parent)):
            read_study(Path(parent), found)
            children.clear()
            sources += 1
        elif any(map(foreign.is_sb3_file, files)):
            foreign.read_sb3(Path(parent), found)
            sources += 1
    if not sources:
        raise InputError(
            f"{path} holds no runs. Give a study folder, a folder of Monitor logs, or a CSV file."
        )


def _arms(found: Found) -> list[Arm]:
    """In order of first appearance, an experiment's arms first and imported ones last."""
    arms: dict[str, Arm] = {}
    for invocation in found.invocations:
        for planned in invocation["arms"]:
            key, settings = planned["arm_id"], defining(planned["settings"])
            if planned.get("name") or key not in arms:
                name, baseline = planned.get("name"), planned.get("baseline")
                arms[key] = Arm(key, settings["env"], settings, name, baseline)
    for run in sorted(found.runs, key=lambda run: run.created):
        if run.arm_id not in arms:
            arms[run.arm_id] = Arm(run.arm_id, run.settings["env"], defining(run.settings))
    ours = [arm for arm in arms.values() if "imported" not in arm.settings]
    ids = {key: env for key, env in COMPILED_IDS.items() if any(a.env == env for a in ours)}
    ids |= {arm.settings["env.id"]: arm.env for arm in ours if "env.id" in arm.settings}
    suffix = " (imported)" if ours else ""
    theirs = [
        replace(arm, env=ids.get(arm.env, arm.env), name=arm.settings["imported"] + suffix)
        for arm in arms.values()
        if "imported" in arm.settings
    ]
    return labelled(sorted(ours, key=lambda arm: not arm.name) + theirs)


def _one_per_sample(found: Found) -> tuple[list[Run], list[Problem]]:
    """Keep one run for each arm and pair of seeds, from the arm's newest code."""
    plans = [(call["created"], arm) for call in found.invocations for arm in call["arms"]]
    made = {(run.arm_id, run.fingerprint) for run in found.runs}
    uses = [(run.created, run.arm_id, run.fingerprint) for run in found.runs]
    uses += [(created, plan["arm_id"], plan["fingerprint"]) for created, plan in plans]
    newest = {arm: code for _, arm, code in sorted(uses, key=lambda u: (u[1:] in made, u))}

    def merit(run: Run) -> tuple[bool, bool, str]:
        return (
            run.status in store.COMPLETE,
            run.results.get("final_return") is not None,
            run.created,
        )

    samples: dict[tuple[Any, ...], Run] = {}
    problems = []
    for run in sorted(found.runs, key=merit, reverse=True):
        sample = (run.arm_id, *(run.settings.get(key, run.run_id) for key in SEEDS))
        if run.fingerprint != newest[run.arm_id]:
            kind, detail = "stale", f"made by code {run.fingerprint}, not {newest[run.arm_id]}"
        elif (kept := samples.setdefault(sample, run)) is not run:
            kind, detail = "duplicate", f"the same arm and seeds as {kept.folder}"
        else:
            continue
        if run.status in store.COMPLETE:  # a failure that was superseded is no loss
            problems.append(Problem(kind, str(run.folder), detail, run.run_id, run.arm_id))

    planned = {
        run_id: plan["arm_id"]
        for _, plan in plans
        if plan["fingerprint"] == newest[plan["arm_id"]]
        for run_id in plan["run_ids"]
    }
    problems += [p._replace(arm_id=p.arm_id or planned.get(p.run_id)) for p in found.problems]
    met = {run.run_id for run in found.runs} | {problem.run_id for problem in found.problems}
    problems += [
        Problem("missing", run_id, "planned, and not yet finished", run_id, arm_id)
        for run_id, arm_id in planned.items()
        if run_id not in met
    ]
    return list(samples.values()), problems


def _run_table(runs: list[Run], arms: list[Arm], keys: list[str]) -> pd.DataFrame:
    first = ["run_id", "arm_id", "arm", "algo", "env", *store.SEED_KEYS, "status", "clock"]
    first += [*NUMBERS, "folder", "fingerprint", "created", "error", "provenance"]
    rows = [_row(run) for run in runs]
    table = pd.DataFrame(rows)
    table = table.reindex(columns=list(dict.fromkeys([*first, *table.columns, *keys])))
    table = table.assign(
        arm=label_column(table["arm_id"], arms),
        env=table["arm_id"].map({arm.arm_id: arm.env for arm in arms}),
        **{key: pd.to_numeric(table[key]) for key in NUMBERS},
        **{key: pd.array([row.get(key) for row in rows], "Int64") for key in store.SEED_KEYS},
    )
    grouped = [arm for peers in by_env(arms).values() for arm in peers]
    place = table["arm_id"].map({arm.arm_id: index for index, arm in enumerate(grouped)})
    table = table.assign(place=place).sort_values(["place", *SEEDS, "folder"], ignore_index=True)
    return table.drop(columns="place")


def _row(run: Run) -> dict[str, Any]:
    steps, episodes = run.settings.get("steps"), run.settings.get("episodes")
    # The budget moves aside, so that `steps` and `episodes` say what the run did.
    budget = {"budget": steps or episodes, "clock": "episode" if episodes else "step"}
    about = ("run_id", "arm_id", "status", "folder", "fingerprint", "created", "error")
    return {
        **run.settings,
        **budget,
        "steps": None,
        "episodes": None,
        **run.results,
        **{key: getattr(run, key) for key in (*about, "provenance")},
    }


def _stack(runs: list[Run], name: str) -> pd.DataFrame:
    # Taken out of the runs, so that one kind of table at a time is in memory twice.
    tables = {run.run_id: table for run in runs if (table := run.tables.pop(name, None))}
    rows = pd.DataFrame()
    if tables:
        stacked = pa.concat_tables(tables.values(), promote_options="permissive")
        rows = stacked.to_pandas(split_blocks=True, ignore_metadata=True)
    codes = np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()])
    rows.insert(0, "run_id", pd.Categorical.from_codes(codes, pd.Index(list(tables), dtype=str)))
    return rows.assign(**{column: np.nan for column in COLUMNS[name] if column not in rows})
