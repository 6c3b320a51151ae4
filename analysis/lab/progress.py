"""Over the course of training: exploration, the TD error, and the distance from the truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from analysis import curves, plots
from analysis.arms import varying
from analysis.figures import BAND, Facet, Plate, facets, panel, sizes
from analysis.lab.case import TABULAR
from analysis.lab.sheet import SECTION, name, one_legend, sheet
from analysis.results import Results

MOST_RUNS = 200  # of an arm, in the small panels


def plates(results: Results) -> Iterator[Plate]:
    metrics, episodes = map(results.study.joined, ("metrics", "episodes"))
    for facet in facets(results):
        runs = facet.runs.groupby("arm_id").head(MOST_RUNS)
        own = [rows[rows["run_id"].isin(runs["run_id"])] for rows in (metrics, episodes)]
        has_table = any(arm.settings.get("algo.agent") in TABULAR for arm in facet.arms)
        compares_epsilon = any(key.startswith("epsilon") for key in varying(facet.arms))
        has_model = _has(own[0], "q_error")
        if _has(own[0], "td_error") and (has_table or has_model or compares_epsilon):
            yield _training(facet, runs, *own)
        if has_model:
            yield _truth(facet, own[0])
        if facet.arms[0].settings.get("env.kind") == "max_bias":
            yield _left_from_a(facet, episodes[episodes["run_id"].isin(facet.runs["run_id"])])


def _training(
    facet: Facet, runs: pd.DataFrame, metrics: pd.DataFrame, episodes: pd.DataFrame
) -> Plate:
    has_rows, has_scores = _has(metrics, "table_rows"), _has(runs, "final_return")
    figure, axes = sheet(facet.title, 2 + has_scores + has_rows, 2.1)
    caption = f"How training went. {_method(metrics)}"
    _curve(axes[0], "ε, as used", facet, episodes, "epsilon")
    axes[0].set_ylim(-0.03, 1.03)
    _curve(axes[1], "Mean |TD error|", facet, metrics, "td_error")
    if has_scores:
        _training_against_greedy(axes[2], runs)
        caption += (
            f" Each dot is a run: its last {curves.LAST_EPISODES} training episodes against its "
            "last evaluation, which are equal on the dotted line."
        )
    if has_rows:
        _curve(axes[-1], "States in the table", facet, metrics, "table_rows")
        axes[-1].set_ylim(0, 1.05 * axes[-1].get_ylim()[1])
    one_legend(figure)
    return Plate(SECTION, f"training_{facet.name}", caption, figure)


def _training_against_greedy(ax: Axes, runs: pd.DataFrame) -> None:
    for _, style, rows in plots.each_arm(runs):
        ax.scatter(rows["train_return"], rows["final_return"], 10, style["color"], alpha=0.5)
    middle = sum(ax.get_xlim()) / 2
    ax.axline((middle, middle), slope=1, **plots.REFERENCE)
    name(ax, "Final greedy return")
    ax.set_xlabel("Training return")


def _truth(facet: Facet, metrics: pd.DataFrame) -> Plate:
    figure, axes = sheet(facet.title, 4, 2.1)
    _curve(axes[0], "Root mean square of Q − Q*", facet, metrics, "q_error")
    _curve(axes[1], "Bias: max Q − V*", facet, metrics, "max_q_bias")
    axes[1].axhline(0, **plots.REFERENCE)
    _curve(axes[2], "States whose action is optimal", facet, metrics, "optimal_share")
    axes[2].yaxis.set_major_formatter(PercentFormatter(1))
    caption = f"Against value iteration, over all reachable states. {_method(metrics)}"
    ends = np.isfinite(metrics["policy_value"])
    if ends.all():
        _curve(axes[3], "Exact value of the greedy policy", facet, metrics, "policy_value")
        for optimal in facet.runs["optimal_value"].unique():
            axes[3].axhline(optimal, **plots.REFERENCE)
        caption += " The dotted line in the last panel is the optimal value."
    else:
        _curve(
            axes[3], "Runs whose greedy policy ends", facet, metrics.assign(ends=1.0 * ends), "ends"
        )
        axes[3].yaxis.set_major_formatter(PercentFormatter(1))
        caption += " At γ = 1 a policy that never ends has no finite value, and so no mean."
    one_legend(figure)
    return Plate(SECTION, f"truth_{facet.name}", caption, figure)


def _left_from_a(facet: Facet, episodes: pd.DataFrame) -> Plate:
    """Sutton and Barto's Figure 6.5."""
    figure, ax = panel(facet.title, 3.7 + 0.12 * len(facet.arms))
    plots.curve(episodes.assign(left=episodes["first_action"] == 0), "left", ax, x="episode")
    ax.set(ylabel="Episodes that go left from A", ylim=(0, 1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    caption = f"Left loses 0.1 on average, so only exploration should go there. {_method(episodes)}"
    return Plate(SECTION, f"left_{facet.name}", caption, figure)


def _curve(ax: Axes, title: str, facet: Facet, rows: pd.DataFrame, column: str) -> None:
    clipped = rows[column].clip(-plots.LARGEST, plots.LARGEST)  # so that infinity is drawn too
    plots.curve(rows.assign(**{column: clipped}), column, ax, x=facet.clock_in(rows))
    name(ax, title)
    limit = max(1, curves.BLOWN_UP * facet.runs["value_bound"].max())
    means = [np.asarray(line.get_ydata()) for line in ax.lines if line.get_gid() == "arm"]
    tame = [mean for mean in means if np.abs(mean).max() <= limit]
    if 0 < len(tame) < len(means) and column != "table_rows":
        low, high = np.concatenate(tame).min(), np.concatenate(tame).max()
        margin = 0.1 * (high - low) or 1
        ax.set_ylim(low - margin, high + margin)
        name(ax, f"{title}\n({len(means) - len(tame)} blown up, off the scale)")


def _has(rows: pd.DataFrame, column: str) -> bool:
    return column in rows and bool(rows[column].notna().any())


def _method(rows: pd.DataFrame) -> str:
    counts = rows.groupby("arm", observed=True)["run_id"].nunique()
    return f"{BAND}; {sizes(counts)}."
