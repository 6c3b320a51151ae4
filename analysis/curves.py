"""Measures over the course of training: curves on a common grid, and the scores read from them."""

import numpy as np
import pandas as pd

from analysis import stats
from analysis.study import SEEDS, Study

GRID_POINTS = 200
LAST_EPISODES = 100
# Q has blown up when it passes this multiple of the largest return that is possible.
BLOWN_UP = 10
SCORES = {
    "final_return": "final return",
    "auc": "area under the curve",
    "train_return": "training return",
}


def trailing_mean(values: np.ndarray, window: int) -> np.ndarray:
    """The mean of each value and those before it, `window` at most."""
    if window == 1:
        return values
    counts = np.minimum(np.arange(1, len(values) + 1), window)
    return np.convolve(values, np.ones(window))[: len(values)] / counts


def on_grid(data: pd.DataFrame, column: str, x: str = "step", window: int = 1) -> pd.DataFrame:
    """One arm's runs, a row each, with the latest value of `column` at common values of `x`.

    The grid spans only what every run covers. A diverged run covers its whole budget.
    """
    finite = data.loc[np.isfinite(data[column].astype(float)), ["run_id", x, column]]
    points = finite.groupby(["run_id", x])[column].mean().astype(float)
    if points.empty:
        return pd.DataFrame()
    starts = np.flatnonzero(np.diff(points.index.codes[0], prepend=-1))
    xs = np.split(points.index.get_level_values(x).to_numpy(), starts[1:])
    ys = np.split(points.to_numpy(), starts[1:])
    run_ids = points.index.get_level_values("run_id")[starts]
    runs = data.drop_duplicates("run_id").set_index("run_id").loc[run_ids]

    ends = np.array([run[-1] for run in xs], float)
    if "status" in runs and (diverged := (runs["status"] == "diverged").to_numpy()).any():
        ends[diverged] = np.fmax(ends, runs["budget"].astype(float))[diverged]
    first, last = max(run[0] for run in xs), ends.min()
    grid = np.union1d(points.index.levels[1], last)
    grid = grid[(first <= grid) & (grid <= last)]
    if len(grid) > GRID_POINTS:
        grid = np.unique(grid[np.searchsorted(grid, np.linspace(first, last, GRID_POINTS))])
    values = [
        trailing_mean(y, window)[np.searchsorted(run, grid, side="right") - 1]
        for run, y in zip(xs, ys, strict=True)
    ]
    seeds = pd.MultiIndex.from_frame(runs[SEEDS]) if set(SEEDS) <= set(runs) else runs.index
    return pd.DataFrame(np.array(values), index=seeds, columns=grid)


def band(grid: pd.DataFrame) -> pd.DataFrame:
    """The mean over runs at each point of `on_grid`, with its pointwise 95% interval."""
    values = grid.to_numpy()
    with np.errstate(over="ignore", invalid="ignore"):  # diverged values are too big to square
        mean = values.mean(axis=0)
        margin = stats.half_width(*stats.standard_error(values, grid.index))
    return pd.DataFrame({"mean": mean, "low": mean - margin, "high": mean + margin}, grid.columns)


def scored(study: Study, threshold: float | None = None) -> pd.DataFrame:
    """`study.runs` with `auc`, `train_return`, `steps_to_threshold`, `collapsed` and `blown_up`."""
    runs = study.runs.set_index("run_id")
    greedy = study.evals.groupby(["run_id", "step"], as_index=False).agg(
        score=("episode_return", "mean"), episodes_done=("episodes_done", "max")
    )
    greedy["run_id"] = greedy["run_id"].astype(str)
    best = greedy.groupby("run_id")["score"].max().reindex(runs.index)
    worst = greedy.groupby("run_id")["score"].min().reindex(runs.index)
    seen = best.groupby(runs["env"]).transform("max") - worst.groupby(runs["env"]).transform("min")
    span = (runs["env.solved_return"] - runs["env.random_return"]).fillna(seen)

    goal = runs["env.solved_return"] if threshold is None else pd.Series(threshold, runs.index)
    passes = greedy["score"] >= goal[greedy["run_id"]].to_numpy()
    reached = greedy[passes].groupby("run_id")["step"].min()
    last = study.episodes[["run_id", "episode_return"]].groupby("run_id").tail(LAST_EPISODES)
    metrics = study.metrics.reindex(columns=["run_id", "max_abs_q"])
    largest = metrics.groupby("run_id")["max_abs_q"].max().reindex(runs.index)
    return runs.assign(
        auc=_area(greedy, runs),
        train_return=last.groupby("run_id")["episode_return"].mean().reindex(runs.index),
        threshold=goal,
        steps_to_threshold=reached.reindex(runs.index)
        .fillna(np.inf)
        .where(goal.notna() & best.notna()),
        collapsed=(best - runs["final_return"] > span / 2).astype(float).where(best.notna()),
        blown_up=(largest > BLOWN_UP * runs["value_bound"]) & (runs["value_bound"] > 0),
    ).reset_index()


def _area(greedy: pd.DataFrame, runs: pd.DataFrame) -> pd.Series:
    """The mean height of each run's evaluation curve, by the trapezium rule."""
    by_episodes = greedy["run_id"].map(runs["clock"]) == "episode"
    curve = greedy.assign(x=greedy["step"].mask(by_episodes, greedy["episodes_done"]))
    each = curve.groupby("run_id")
    slices = each["x"].diff() * (curve["score"] + each["score"].shift()) / 2
    last, height = each["x"].last(), each["score"].last()
    carried = (runs["budget"] - last).where(runs["status"] == "diverged", 0).clip(lower=0)
    width = last - each["x"].first() + carried
    area = slices.groupby(curve["run_id"]).sum() + carried * height
    return (area / width).where(width > 0, height)
