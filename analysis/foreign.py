"""Other people's results: Stable-Baselines3 and RL Zoo folders, and a tidy CSV."""

import csv
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.records import UNREADABLE, Found, Problem, Run, Settings
from bench import store
from bench.errors import InputError

MONITOR, EVALUATIONS = "monitor.csv", "evaluations.npz"
TIDY_COLUMNS = ["algo", "env", "seed", "step", "episode_return"]
NO_VALUE = ("", "nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf")


def is_sb3_file(name: str) -> bool:
    return name.endswith(MONITOR) or name == EVALUATIONS


def read_sb3(folder: Path, found: Found) -> None:
    """A folder of Monitor files, `evaluations.npz` or both is one run."""
    try:
        found.runs.append(_read_sb3_run(folder))
    except UNREADABLE as error:
        found.damaged(folder, error)


def _read_sb3_run(folder: Path) -> Run:
    tables, env = {}, None
    if monitors := [_read_monitor(path) for path in sorted(folder.glob(f"*{MONITOR}"))]:
        env = monitors[0][0]
        # The files of a vector environment interleave by the clock on the wall.
        rows = pd.concat([rows for _, rows in monitors]).sort_values("t", kind="stable")
        tables["episodes"] = pd.DataFrame(
            {
                "episode": range(len(rows)),
                "step": rows["l"].cumsum().to_numpy(),
                "episode_return": rows["r"].to_numpy(),
                "length": rows["l"].to_numpy(),
            }
        )
    if (folder / EVALUATIONS).exists():
        arrays = store.read_arrays(folder / EVALUATIONS)
        tables["evals"] = pd.DataFrame(
            {
                "step": np.repeat(arrays["timesteps"], arrays["results"][0].size),
                "episode_return": arrays["results"].ravel().astype(float),
                "length": arrays["ep_lengths"].ravel(),
            }
        )
    elif env and folder.name.endswith(f"-{env}"):
        # The zoo's benchmark logs: episodes of an agent that was trained elsewhere.
        tables["evals"] = tables["episodes"].drop(columns="episode").assign(step=0)
        algo = folder.name.removesuffix(f"-{env}")
        settings = {"algo": algo, "env": env, "imported": f"{algo} (benchmark)"}
        return _imported(folder, settings, tables, clock=None)
    return _imported(folder, _settings_from_names(folder, env), tables)


def _read_monitor(path: Path) -> tuple[str | None, pd.DataFrame]:
    with path.open(encoding="utf-8-sig") as file:
        first = file.readline()
        if not first.startswith("#{"):
            raise ValueError(f"line 1 of {path.name} is not Monitor's header, # and then JSON")
        header = json.loads(first[1:])
        rows = pd.read_csv(
            file, usecols=["r", "l", "t"], dtype={"r": float, "t": float}, index_col=False
        ).dropna(how="all")
    if rows.empty or not np.isfinite(rows.to_numpy(float)).all():
        raise ValueError(f"{path.name} has no episodes, or a row without a finite r, l and t")
    env = None if header.get("env_id") in (None, "None") else str(header["env_id"])
    return env, rows.assign(l=rows["l"].astype(int), t=rows["t"] + header["t_start"])


def _settings_from_names(folder: Path, env: str | None) -> Settings:
    """`<algo>/<env>_<n>` as the zoo writes it, `<algo>/seed<n>`, `<algo>_<n>` or `<algo>`."""
    stem = re.sub(r"(^|[-_])(seed|run)?[-_]?\d+$", "", folder.name)
    names_env = stem == env or re.search(r"-v\d+$", stem)
    algo = folder.parent.name if names_env or not stem else stem
    settings = {"algo": algo, "env": env or (stem if names_env else "unknown"), "imported": algo}
    # The zoo saves its hyperparameters, and runs whose settings differ are never one arm.
    for config in folder.glob("*/config.yml"):
        settings["config"] = store.digest(config.read_text(encoding="utf-8"))[:6]
    return settings


def read_tidy(path: Path, found: Found) -> None:
    """Each row is an evaluation episode, or a mean of them, at `step`."""
    rows = _read_columns(path)
    for column in TIDY_COLUMNS[:-1]:
        _refuse(path, rows, column, rows[column] == "", "is empty. Fill it in")
    for column in ("seed", "step"):
        # 1.000 is one in some countries and a thousand in others.
        whole = rows[column].str.fullmatch(r"\d{1,18}(\.0{1,2})?|\d(\.\d+)?[eE]\+?0?\d")
        _refuse(path, rows, column, ~whole, "is not a whole number. Write digits alone")
        rows[column] = pd.to_numeric(rows[column]).round().astype(int)
    for column in ("algo", "env"):
        # DQN and dqn are one name, in its first spelling.
        folded = rows[column].str.normalize("NFKC").str.casefold()
        rows[column] = rows[column].groupby(folded).transform("first")
    signed = rows["episode_return"].str.replace("−", "-")
    returns = pd.to_numeric(signed, errors="coerce").astype(float)
    unread = returns.isna() & ~rows["episode_return"].str.lower().isin(NO_VALUE)
    _refuse(path, rows, "episode_return", unread, "is not a number. Write it like -1234.5")
    rows["episode_return"] = returns

    for (algo, env, seed), evals in rows.groupby(["algo", "env", "seed"], sort=False):
        settings = {"algo": algo, "env": env, "imported": algo}
        settings |= dict.fromkeys(store.SEED_KEYS, int(seed))
        table = evals[["step", "episode_return"]].sort_values("step", kind="stable")
        run = _imported(path, settings, {"evals": table})
        if gaps := list(evals.index[~np.isfinite(evals["episode_return"])]):
            detail = f"{algo} on {env}, seed {seed}, has no finite return on line {gaps[0]}"
            found.problems.append(Problem("damaged", str(path), detail, run.run_id, run.arm_id))
        else:
            found.runs.append(run)


def _read_columns(path: Path) -> pd.DataFrame:
    """The tidy columns as text, indexed by line number."""
    try:
        rows = pd.read_csv(
            path, sep=None, engine="python", encoding="utf-8-sig", header=None, dtype=str,
            keep_default_na=False, skip_blank_lines=False,
        )  # fmt: skip
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (ValueError, csv.Error) as error:
        raise InputError(
            f"{path} is not a table with the header {','.join(TIDY_COLUMNS)} on line 1: {error}"
        ) from None
    rows = rows.fillna("").apply(lambda column: column.str.strip()).set_axis(rows.index + 1)
    rows = rows[(rows != "").any(axis="columns")]
    header = [re.sub(r"[\s-]+", "_", name.lower()) for name in rows.head(1).to_numpy().flat]
    if wrong := [column for column in TIDY_COLUMNS if header.count(column) != 1]:
        raise InputError(
            f"{path}: the first row must name each of {', '.join(TIDY_COLUMNS)} once, "
            f"but lacks or repeats {', '.join(wrong)}."
        )
    if len(rows) == 1:
        raise InputError(f"{path} has a header and no rows.")
    return rows.set_axis(header, axis="columns").iloc[1:][TIDY_COLUMNS]


def _refuse(path: Path, rows: pd.DataFrame, column: str, wrong: pd.Series, why: str) -> None:
    if wrong.any():
        line = wrong.idxmax()
        raise InputError(f"{path}, line {line}: {column} {rows.at[line, column]!r} {why}.")


def _imported(
    path: Path, settings: Settings, tables: dict[str, pd.DataFrame], clock: str | None = "step"
) -> Run:
    steps = int(tables["episodes" if "episodes" in tables else "evals"]["step"].max())
    results: dict[str, Any] = {"steps": steps, "clock": clock}
    if "episodes" in tables:
        results["episodes"] = len(tables["episodes"])
    if (evals := tables.get("evals")) is not None:
        last = evals[evals["step"] == evals["step"].max()]
        results["final_return"] = last["episode_return"].mean()
    arrow = {name: pa.table(dict(table.items())) for name, table in tables.items()}
    return Run(store.digest([str(path), settings]), path, settings, results, arrow)
