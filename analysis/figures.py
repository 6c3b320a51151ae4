"""Which figures a report has, and what their captions say."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import curves, plots
from analysis.arms import Arm, by_env, labelled, show, swept, varying
from analysis.results import Results
from analysis.study import label_column

THEME: Any = {
    **sns.axes_style("whitegrid"),
    "font.family": "DejaVu Sans",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "0.92",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
WIDTH, MOST_CURVES = 5.6, 7
BAND = "Mean over runs with a pointwise 95% Student t band"


class Plate(NamedTuple):
    """A figure with its caption. `name` names its files."""

    section: str
    name: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Facet:
    """Arms of one environment, few enough to share a pair of axes."""

    name: str
    title: str
    arms: list[Arm]
    runs: pd.DataFrame

    def clock_in(self, rows: pd.DataFrame) -> str:
        """The column of `rows` that counts what these runs' budget does."""
        if self.runs["clock"].iloc[0] == "step":
            return "step"
        return "episode" if "episode" in rows else "episodes_done"


def panel(title: str, height: float = 4.0) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    figure.suptitle(plots.plain(title), fontweight="bold", fontsize=11)
    return figure, figure.subplots()


def plates(results: Results) -> Iterator[Plate]:
    """One at a time, so that each can be saved and freed."""
    yield from _learning(results)
    yield from _scores(results)
    yield from _responses(results)
    yield from _across(results)
    yield from _values(results)


def facets(results: Results) -> Iterator[Facet]:
    """A crowded environment is split by a swept key or by baseline, and then evenly."""
    runs = results.study.runs.query("status in ('finished', 'diverged') and clock.notna()")
    for (env, clock), of_env in runs.groupby(["env", "clock"], sort=False):
        arms = [arm for arm in results.study.arms if arm.arm_id in set(of_env["arm_id"])]
        panels = list(_split(arms, results.baselines))
        for number, (subtitle, shown) in enumerate(panels, 1):
            name = env if len(panels) == 1 else f"{env}_{number}"
            name += f"_{clock}" if runs.loc[runs["env"] == env, "clock"].nunique() > 1 else ""
            rows = of_env[of_env["arm_id"].isin([arm.arm_id for arm in shown])]
            yield Facet(name, ", ".join(filter(None, (env, subtitle))), shown, rows)


def _split(arms: list[Arm], baselines: dict[str, Arm]) -> Iterator[tuple[str, list[Arm]]]:
    if len(arms) <= MOST_CURVES:
        yield "", arms
        return
    groups: dict[tuple[str, str], list[Arm]] = {}
    for arm in arms:
        keys = swept(arm, [peer for peer in arms if peer.name == arm.name])
        if keys and (arm.name or len(keys) > 1):
            key = keys[-1] if arm.name else keys[0]
            groups.setdefault((f"{key}={show(arm.settings[key])}", ""), []).append(arm)
        else:
            heads = arm in baselines.values() or arm.arm_id not in baselines
            groups.setdefault(("", (arm if heads else baselines[arm.arm_id]).arm_id), []).append(
                arm
            )
    for (subtitle, head_id), group in groups.items():
        head = [arm for arm in arms if arm.arm_id == head_id]
        rest = [arm for arm in group if arm not in head]
        count = max(1, -(-len(rest) // (MOST_CURVES - len(head))))
        for chunk in np.array_split(np.arange(len(rest)), count):
            yield subtitle, head + [rest[index] for index in chunk]


def curve_plates(
    results: Results,
    section: str,
    table: str,
    column: str,
    *,
    name: str,
    ylabel: str,
    caption: str,
    per_seed: bool = False,
    symlog: bool = False,
) -> Iterator[Plate]:
    """For each facet, `column` of `episodes`, `evals` or `metrics` over the course of training.

    `symlog` is for measures in the units of Q: beyond the possible returns, the axis is
    logarithmic, so that a run which blows up does not flatten the others.
    """
    data = results.study.joined(table)
    for facet in facets(results) if column in data else ():
        rows = data[data["run_id"].isin(facet.runs["run_id"])]
        if not np.isfinite(rows[column].astype(float)).any():
            continue
        window = 1
        if table == "episodes" and column != "epsilon":
            window = int(np.clip(facet.runs["episodes"].median() // 25, 1, 100))
        figure, ax = panel(facet.title, 3.7 + 0.12 * len(facet.arms))
        plots.curve(rows, column, ax, x=facet.clock_in(rows), window=window, per_seed=per_seed)
        ax.set_ylabel(ylabel)
        method = BAND
        if per_seed:
            method = f"A thin line for each run (up to {plots.MOST_LINES} an arm) and their median"
        notes = [f"{caption} {method}; {_n(facet.runs)}."]
        bound = facet.runs["value_bound"].max()
        if symlog and bound > 0 and np.abs(ax.get_ylim()).max() > 3 * bound:
            plots.symlog(ax, linear_to := 10 ** round(np.log10(bound)))
            notes.append(f"The axis is logarithmic beyond ±{linear_to:g}.")
        if window > 1:
            notes.append(f"Each run is smoothed over its last {window} episodes.")
        if (facet.runs["status"] == "diverged").any():
            notes.append("A cross marks a run that diverged; its last value is carried to the end.")
        yield Plate(section, f"{name}_{facet.name}", " ".join(notes), figure)


def sizes(counts: pd.Series) -> str:
    return "n = " + " to ".join(map(str, sorted({counts.min(), counts.max()})))


def _n(runs: pd.DataFrame) -> str:
    counts = runs.groupby("arm_id").size()
    return sizes(counts) + (" (one run gets no interval)" if counts.min() == 1 else "")


def _learning(results: Results) -> Iterator[Plate]:
    yield from curve_plates(
        results, "Learning curves", "evals", "episode_return", name="greedy_return",
        ylabel="Evaluation return", caption="Return in the periodic evaluations.",
    )  # fmt: skip
    yield from curve_plates(
        results, "Learning curves", "episodes", "episode_return", name="training_return",
        ylabel="Training return", caption="Return while training, exploration included.",
    )  # fmt: skip


def _values(results: Results) -> Iterator[Plate]:
    yield from curve_plates(
        results, "Q-values", "metrics", "mean_q", name="q_values", ylabel="Mean Q",
        caption="Mean Q in the updates.", per_seed=True, symlog=True,
    )  # fmt: skip
    for plate in curve_plates(
        results, "Q-values", "evals", "overestimation", name="overestimation",
        ylabel="Predicted − obtained value", symlog=True,
        caption="Value predicted at the start, minus the discounted return really obtained.",
    ):  # fmt: skip
        plate.figure.axes[0].axhline(0, **plots.REFERENCE)
        yield plate


def _rows_panel(title: str, labels: pd.Series) -> tuple[Figure, Axes]:
    lines = max(len(plots.plain(label, 28).splitlines()) for label in labels.unique())
    return panel(title, min(1.2 + labels.nunique() * max(0.36, 0.19 * lines), 60))


def _comparison_panel(
    title: str, table: pd.DataFrame, column: str, reference: float
) -> tuple[Figure, Axes, str]:
    """Also returns what to call the baseline. Where there are several, each row names its own."""
    table, several = table.sort_values("arm"), table["baseline"].nunique() > 1
    labels = table["arm"].astype(str) + (" vs " + table["baseline"] if several else "")
    figure, ax = _rows_panel(title, labels)
    plots.intervals(table, column, ax, reference)
    ax.set_yticklabels([plots.plain(label, 28) for label in labels])
    return figure, ax, "baseline" if several else table["baseline"].iloc[0]


def _scores(results: Results) -> Iterator[Plate]:
    score = curves.SCORES[results.score]
    for env, runs in results.scored.groupby("env", sort=False):
        figure, ax = _rows_panel(env, runs["arm"])
        plots.scores(runs, results.score, ax)
        ax.set_xlabel(score.capitalize())
        caption = (
            f"The {score} of each run (up to {plots.MOST_DOTS:,} an arm; a cross if it diverged), "
            f"and the mean with its 95% Student t interval; {_n(runs)}."
        )
        yield Plate("Scores", f"scores_{env}", caption, figure)
    for env, rows in results.summary.dropna(subset="baseline").groupby("env", sort=False):
        figure, ax, against = _comparison_panel(env, rows, "difference", reference=0)
        ax.set_xlabel(plots.plain(f"{score.capitalize()} minus {against}", 40))
        caption = (
            "Each arm's difference from its baseline, with a 95% "
            f"{' or '.join(rows['test'].unique())} t interval before Holm's correction; "
            f"{_n(results.scored[results.scored['env'] == env])}."
        )
        yield Plate("Scores", f"differences_{env}", caption, figure)
    for arm in results.crossed:
        runs = results.scored[results.scored["arm_id"] == arm.arm_id]
        figure, ax = panel(f"{arm.env}, {arm.label}")
        plots.seed_grid(runs, results.score, ax)
        caption = (
            f"The {score} of each of {len(runs)} runs. Stripes across come from the environment's "
            "seed, stripes down from the agent's, and speckle from the two together."
        )
        yield Plate("Variance", f"variance_{arm.env}_{arm.label}", caption, figure)


def _doses(arms: list[Arm], tuned: str | None) -> Iterator[tuple[str, list[Arm]]]:
    """Each numeric key that is swept, with the arms relabelled as the lines of its figure."""
    keys = varying(arms)
    for key in keys:
        values = [arm.settings[key] for arm in arms if arm.settings.get(key) is not None]
        if any(type(value) not in (int, float) for value in values):
            continue
        if len(set(values)) < (2 if key == tuned else 3):
            continue
        if set(keys) <= {key, key.split(".")[0]} - {"algo"} and len(set(values)) == len(values):
            yield key, [replace(arm, label=key) for arm in arms]
        else:
            lines = [arm for arm in labelled(arms, key) if arm.settings.get(key) is not None]
            if len({arm.label for arm in lines}) < len(lines):
                yield key, lines


def _responses(results: Results) -> Iterator[Plate]:
    score, runs = curves.SCORES[results.score], results.whole.runs
    runs = runs[np.isfinite(runs[results.score].astype(float))]
    for env, arms in by_env(results.whole.arms).items():
        for key, lines in _doses(arms, results.tuned):
            rows = runs.assign(arm=label_column(runs["arm_id"], lines)).dropna(subset="arm")
            rows[key] = rows["arm_id"].map({arm.arm_id: arm.settings.get(key) for arm in lines})
            if rows.empty:
                continue
            if set(rows["arm"]) <= set((known := results.study.runs["arm"].dtype).categories):
                rows["arm"] = rows["arm"].astype(str).astype(known)
            figure, ax = panel(env, 3.7 + 0.12 * rows["arm"].nunique())
            plots.response(rows, results.score, ax, key=key)
            ax.set_ylabel(score.capitalize())
            caption = (
                f"The {score} against {key}, whose values are evenly spaced: each run as a dot, "
                f"and the mean over all seeds with its 95% Student t interval; {_n(rows)}."
            )
            yield Plate("Sensitivity", f"sensitivity_{key}_{env}", caption, figure)


def _across(results: Results) -> Iterator[Plate]:
    if not results.normalised:
        return
    table, section = results.aggregates, "Across environments"
    title = ", ".join(results.pooled_envs)
    if len(results.pooled_envs) > 4:
        title = f"{len(results.pooled_envs)} environments"
    method = (
        f"95% stratified bootstrap, which is too narrow with few seeds; {sizes(table['n'])} runs."
    )

    figure, ax = _rows_panel(title, table["arm"])
    plots.intervals(table, "iqm", ax)
    ax.set_xlabel("IQM (random 0, solved 1)")
    yield Plate(section, "iqm", f"Interquartile mean of the normalised scores. {method}", figure)

    if len(compared := table.dropna(subset="improvement")):
        figure, ax, against = _comparison_panel(title, compared, "improvement", reference=0.5)
        ax.set(xlabel=plots.plain(f"Probability of improving on {against}", 40), xlim=(-0.03, 1.03))
        caption = f"The chance that a run beats a run of its baseline, ties counting half. {method}"
        yield Plate(section, "improvement", caption, figure)

    arms = [arm for arm in results.arms[results.pooled_envs[0]] if arm.label in results.normalised]
    for number, (_, shown) in enumerate(_split(arms, results.baselines), 1):
        figure, ax = panel(title, 3.7 + 0.12 * len(shown))
        labels = [arm.label for arm in shown]
        plots.profiles(results.profiles[results.profiles["arm"].isin(labels)], ax)
        caption = f"Performance profiles: the share of runs above each score. Pointwise {method}"
        yield Plate(section, "profiles" + f"_{number}" * (number > 1), caption, figure)
