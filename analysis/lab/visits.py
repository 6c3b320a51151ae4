"""Where a table that is not a map spent its updates, and how often a state came round again."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from analysis import plots
from analysis.figures import Plate, facets
from analysis.lab.case import Case
from analysis.lab.sheet import SECTION, name, one_legend, sheet
from analysis.results import Results
from bench.store import Arrays

MOST_DIMENSIONS = 8
FEWEST_STATES = 10
CAPTION = (
    "Each arm's first run. The first panel counts the table's states by their number of updates: "
    "a line that starts high means that states seldom recur. The others show the share of updates "
    "in each bin of each dimension; the outermost bins also take what lies beyond the bounds."
)


def plates(results: Results, cases: list[Case]) -> Iterator[Plate]:
    tables = {
        case.arm.arm_id: case.tables[0]
        for case in cases
        if case.tables and not (case.model and case.model.cells)
        if len(case.tables[0]["states"]) >= FEWEST_STATES
    }
    for facet in facets(results):
        runs = facet.runs[facet.runs["arm_id"].isin(tables)]
        if runs.empty:
            continue
        arms = [
            (label, style, tables[rows["arm_id"].iloc[0]])
            for label, style, rows in plots.each_arm(runs)
        ]
        dimensions = min(max(len(table["bins"]) for *_, table in arms), MOST_DIMENSIONS)
        figure, axes = sheet(facet.title, 1 + dimensions, 1.7, 3 if dimensions > 3 else 2)
        for label, style, table in arms:
            updates = table["visits"].sum(axis=1)
            axes[0].ecdf(updates, label=plots.plain(label), gid="arm", **style)
            for ax, shares in zip(axes[1:], histograms(table), strict=False):
                ax.stairs(shares, np.linspace(0, 1, len(shares) + 1), linewidth=1.3, **style)
        _label(axes)
        one_legend(figure)
        yield Plate(SECTION, f"visits_{facet.name}", CAPTION, figure)


def histograms(table: Arrays) -> Iterator[np.ndarray]:
    """For each dimension, each bin's share of the updates."""
    updates = table["visits"].sum(axis=1)
    digits = np.unravel_index(table["states"], table["bins"])
    for bins, digit in zip(table["bins"], digits, strict=True):
        yield np.bincount(digit, updates, bins) / updates.sum()


def _label(axes: list[Axes]) -> None:
    name(axes[0], "States, cumulative")
    axes[0].set(xscale="log", xlabel="Updates of the state", ylim=(0, 1.03))
    for dimension, ax in enumerate(axes[1:]):
        name(ax, f"Dimension {dimension}")
        ax.set_xticks([0, 1], ["low", "high"])
    for ax in axes:
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        ax.locator_params(axis="y", steps=[1, 2, 5, 10], nbins=5)
