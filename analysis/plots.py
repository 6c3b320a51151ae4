"""Plots for reports and notebooks. Each takes a DataFrame with an `arm` column, and an `ax`.

Where `arm` is categorical, as `load` makes it, an arm keeps its colour in any selection of rows.
"""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter, StrMethodFormatter
from matplotlib.transforms import ScaledTranslation

from analysis import curves, stats
from analysis.study import SEEDS

# Okabe and Ito's colours, then Paul Tol's. Nobody can tell fourteen apart, so dashes help.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222"]
COLOURS += ["#882255", "#999933", "#332288", "#44AA99", "#CC6677", "#888888", "#117733"]
DASHES = ["-", "--", ":", "-."]
MOST_DOTS, MOST_LINES = 1000, 30
LARGEST = 1e100  # a table on its way to infinity would overflow the variance and the axis
REFERENCE: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": ":", "zorder": 1}


def plain(text: str, width: int = 60) -> str:
    """Wrapped, and safe from matplotlib's reading of `$` as mathematics."""
    return textwrap.fill(str(text), width).replace("$", r"\$")


def each_arm(data: pd.DataFrame) -> list[tuple[str, dict[str, Any], pd.DataFrame]]:
    """Each arm's label, line style and rows."""
    arms = data["arm"].astype("category")
    groups = []
    for label, rows in data.groupby(arms.array):
        index = arms.cat.categories.get_loc(label)
        dash = DASHES[index // (len(COLOURS) // 2) % len(DASHES)]
        groups.append((label, {"color": COLOURS[index % len(COLOURS)], "linestyle": dash}, rows))
    return groups


def legend(ax: Axes) -> None:
    """Below the axes, where it covers nothing."""
    lines = [line for line in ax.lines if line.get_gid() == "arm"]
    labels = [str(line.get_label()) for line in lines]
    if lines:
        columns = int(np.clip(64 // (max(map(len, labels)) + 8), 1, 3))
        below = ax.transAxes + ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
        ax.legend(lines, labels, loc="upper center", ncols=columns).set_bbox_to_anchor(
            (0.5, 0), below
        )


def curve(
    data: pd.DataFrame,
    column: str,
    ax: Axes,
    *,
    x: str = "step",
    window: int = 1,
    per_seed: bool = False,
) -> None:
    """Each arm's mean of `column` against `x`, with a 95% band or else a line for each seed.

    `data` is rows of `Study.joined`. `window` averages each value with those before it.
    """
    extents = []
    for label, style, rows in each_arm(data):
        grid, runs = curves.on_grid(rows, column, x, window), rows["run_id"].nunique()
        if grid.empty:
            continue
        grid = grid.clip(-LARGEST, LARGEST)
        band = curves.band(grid)
        if per_seed:
            extents.append(grid.iloc[:MOST_LINES].reset_index(drop=True).T)
            ax.plot(extents[-1], color=style["color"], alpha=0.3, linewidth=0.6)
            band["mean"] = grid.median()
        else:
            # With few seeds a band is far wider than any run, and must not flatten the curves.
            extents.append(band.clip(grid.min(), grid.max(), axis="index"))
            ax.fill_between(band.index, band["low"], band["high"], **_shade(style))
        label = label if len(grid) == runs else f"{label} ({len(grid)} of {runs} runs)"
        marker = "o" if len(band) == 1 else None
        ax.plot(band["mean"], label=plain(label), gid="arm", marker=marker, zorder=3, **style)
        if "status" in rows:
            stops = rows[rows["status"] == "diverged"].groupby("run_id")[x].max().to_numpy(float)
            heights = np.interp(stops, band.index, band["mean"])
            ax.scatter(stops, heights, marker="x", color=style["color"], zorder=4)
    if extents:
        _frame(ax, pd.concat([extent.stack().droplevel(-1) for extent in extents]), window > 1)
    ax.set(xlabel="Environment steps" if x == "step" else "Episodes", ylabel=plain(column))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    legend(ax)


def symlog(ax: Axes, linear_to: float = 1.0) -> None:
    """A y axis that is linear near zero and logarithmic beyond."""
    decades = np.log10(np.abs(ax.get_ylim()).max() / linear_to)
    ax.set_yscale("symlog", linthresh=linear_to, linscale=max(2, decades / 3))
    ax.yaxis.get_major_locator().set_params(numticks=9)  # type: ignore[call-arg]
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.autoscale(axis="y")


def scores(runs: pd.DataFrame, column: str, ax: Axes) -> None:
    """Every seed as a dot, diverged ones as crosses, and the mean with its 95% interval."""
    groups = each_arm(runs)
    for row, (_, style, rows) in enumerate(groups):
        dots = rows.iloc[:MOST_DOTS]
        # The golden ratio spreads the dots evenly, and the same way every time.
        heights = row + 0.5 * ((np.arange(len(dots)) * 0.618 + 0.5) % 1 - 0.5)
        diverged = (dots.reindex(columns=["status"])["status"] == "diverged").to_numpy()
        for chosen, marker in ((~diverged, "o"), (diverged, "x")):
            look = {"s": 16, "color": style["color"], "alpha": 0.6, "marker": marker}
            ax.scatter(dots[column][chosen], heights[chosen], **look)
        _whisker(ax, row, *stats.interval(_by_seed(rows, column)), "black")
    _name_rows(ax, [label for label, _, _ in groups])
    ax.set(xlabel=plain(column))


def intervals(table: pd.DataFrame, column: str, ax: Axes, reference: float | None = None) -> None:
    """A row for each arm: `column`, from `<column>_low` to `<column>_high`."""
    groups = each_arm(table)
    for row, (_, style, rows) in enumerate(groups):
        values = rows[[column, f"{column}_low", f"{column}_high"]].to_numpy(float)[0]
        _whisker(ax, row, values[0], values[1], values[2], style["color"])
    if reference is not None:
        ax.axvline(reference, **REFERENCE)
    _name_rows(ax, [label for label, _, _ in groups])
    ax.set(xlabel=plain(column))


def response(runs: pd.DataFrame, column: str, ax: Axes, *, key: str) -> None:
    """`column` against a numeric setting, evenly spaced. Where `key` is missing, it is "off"."""
    doses = runs[key].astype(float).fillna(-np.inf)
    levels = np.unique(doses)
    groups = each_arm(runs.assign(level=np.searchsorted(levels, doses)))
    for index, (label, style, rows) in enumerate(groups):
        style = style if len(groups) > 1 else {"color": "0.2"}
        shift = 0.3 * (index + 0.5) / len(groups) - 0.15
        cells = {at: stats.interval(_by_seed(cell, column)) for at, cell in rows.groupby("level")}
        at, (mean, low, high) = np.array(list(cells)) + shift, np.transpose(list(cells.values()))
        dots = rows.groupby("level").head(MOST_DOTS)
        ax.scatter(dots["level"] + shift + 0.04, dots[column], s=8, alpha=0.3, color=style["color"])
        ax.vlines(at, low, high, color=style["color"])
        ax.plot(at, mean, marker="o", label=plain(label), gid="arm", **style)
    names = ["off" if level == -np.inf else f"{level:g}" for level in levels]
    ax.set_xticks(range(len(levels)), names, rotation=45 if len(levels) > 8 else 0)
    ax.set(xlabel=plain(key), ylabel=plain(column))
    if len(groups) > 1:
        legend(ax)


def profiles(table: pd.DataFrame, ax: Axes) -> None:
    """Performance profiles, from rows of `threshold`, `mean`, `low` and `high`."""
    for label, style, rows in each_arm(table):
        ax.fill_between(rows["threshold"], rows["low"], rows["high"], **_shade(style))
        ax.plot(rows["threshold"], rows["mean"], label=plain(label), gid="arm", **style)
    ax.set(xlabel="Normalised score (random 0, solved 1)", ylabel="Runs that score higher")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax)


def seed_grid(runs: pd.DataFrame, column: str, ax: Axes) -> None:
    """One arm's scores by `env_seed` and `agent_seed`."""
    grid = runs.pivot(index="env_seed", columns="agent_seed", values=column).astype(float)
    label = plain(curves.SCORES.get(column, column))
    sns.heatmap(grid, cmap="viridis", cbar_kws={"label": label}, ax=ax)
    ax.tick_params(axis="y", rotation=0)
    ax.grid(False)


def _frame(ax: Axes, heights: pd.Series, noisy_start: bool) -> None:
    """Fit the view to `heights`, which are indexed by x."""
    if noisy_start:
        # The first episodes can score a hundred times worse than all that follow.
        later = heights[heights.index >= heights.index.max() / 10]
        if (span := later.max() - later.min()) > 0:
            heights = heights.clip(later.min() - span, later.max() + span)
    ax.ignore_existing_data_limits = True
    ax.update_datalim(list(heights.dropna().items()))
    ax.autoscale_view()


def _by_seed(runs: pd.DataFrame, column: str) -> pd.Series:
    return (runs.set_index(SEEDS) if set(SEEDS) <= set(runs) else runs)[column]


def _shade(style: dict[str, Any]) -> dict[str, Any]:
    return {"color": style["color"], "alpha": 0.16, "linewidth": 0}


def _whisker(ax: Axes, row: int, mean: float, low: float, high: float, colour: str) -> None:
    ax.plot([low, high], [row, row], color=colour, linewidth=1.8, zorder=3)
    ax.plot(mean, row, "D", color=colour, markeredgecolor="white", markersize=7, zorder=4)


def _name_rows(ax: Axes, labels: list[str]) -> None:
    ax.set_yticks(range(len(labels)), [plain(label, 28) for label in labels])
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.grid(False, axis="y")
    ax.locator_params(axis="x", nbins=6)
