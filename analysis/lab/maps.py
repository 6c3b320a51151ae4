"""A grid's learned values, policy, path and visits, beside the optimal ones."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure

from analysis.figures import Plate
from analysis.lab.case import Case
from analysis.lab.model import Model
from analysis.lab.sheet import SECTION, name, sheet
from analysis.plots import COLOURS, LARGEST

MOST_MAPS = 3  # for each environment
MOST_ARROWED = 30  # cells along a side
# As (down, right), by action. With headings, they are by heading, and action 2 moves forward.
CLOCKWISE = np.array([(-1, 0), (0, 1), (1, 0), (0, -1)])
FORWARD = 2
CAPTION = (
    "The run with seed {seed}. Colour is the best action's value, arrows are greedy actions "
    "(several if they tie), and the line is the greedy path when each step has its likeliest "
    "result, or the luckiest of several. S start, G goal, T trap; walls are dark, and a blank "
    "cell was never visited or cannot be."
)
HEADINGS = " A cell shows its best heading, with an arrow for each in which the agent moves on."


def plates(cases: list[Case]) -> Iterator[Plate]:
    drawn: Counter[str] = Counter()
    for case in cases:
        env, label = case.arm.env, case.arm.label
        if case.model and case.model.cells and drawn[env] < MOST_MAPS:
            drawn[env] += 1
            caption = CAPTION.format(seed=case.runs["seed"].iloc[0])
            caption += HEADINGS * bool(case["env.headings"])
            yield Plate(SECTION, f"map_{env}_{label}", caption, _figure(case, case.model))


def _figure(case: Case, model: Model) -> Figure:
    height, width = len(model.cells), len(model.cells[0])
    size = float(np.clip(2.2 * height / width, 0.6, 3.0))
    figure, axes = sheet(f"{case.arm.env}, {case.arm.label}", 4, size + 0.35)
    # FrozenLake numbers its actions anticlockwise, from left.
    moves = CLOCKWISE[::-1] if "FrozenLake" in (case["env.id"] or "") else CLOCKWISE

    def by_cell(values: np.ndarray) -> np.ndarray:
        return values.reshape(height, width, -1)

    learned, optimal = (
        np.fmax.reduce(by_cell(model.values(q)), axis=2)
        for q in (case.q[0].clip(-LARGEST, LARGEST), model.optimal_q)
    )
    both = np.ma.masked_invalid([learned, optimal])
    scale = Normalize(both.min(), both.max()) if both.count() else Normalize(0, 1)
    policies = (model.policy(case.q[0]), model.optimal_policy)
    for ax, title, values, policy in zip(
        axes[:2], ("Learned", "Optimal"), (learned, optimal), policies, strict=True
    ):
        _heat(ax, f"{title} values and policy", model, values, "YlGnBu_r", scale)
        if max(height, width) <= MOST_ARROWED:
            shown = policy[:, FORWARD] if case["env.headings"] else policy
            _arrows(ax, by_cell(shown) > 0, moves, np.ma.filled(scale(values), 1) < 0.45)
        rows, columns, _ = np.unravel_index(path(model, policy), by_cell(model.start).shape)
        ax.plot(columns, rows, color=COLOURS[1], linewidth=1.6, zorder=2)
    visits = by_cell(case.visits[0]).sum(axis=2)
    counts = LogNorm(1, max(visits.max(), 10))
    _heat(axes[2], "Visits in training", model, np.where(visits, visits, np.nan), "Greens", counts)
    # Rounding errors must not fill the scale.
    sizes = np.ma.masked_invalid([learned - optimal, optimal / 100])
    errors = CenteredNorm(0, np.abs(sizes).filled(0).max() or 1)
    _heat(axes[3], "Learned − optimal", model, learned - optimal, "RdBu_r", errors)
    return figure


def path(model: Model, policy: np.ndarray) -> list[int]:
    """States from the first start, until the episode ends or one comes round again."""
    states, values = [int(model.start.argmax())], model.values(model.optimal_q)

    def merit(outcome: tuple[float, int, float, bool]) -> tuple[float, bool, float]:
        chance, state, reward, terminated = outcome
        return round(chance, 9), state not in states, reward + (0 if terminated else values[state])

    while states[-1] not in states[:-1]:
        outcomes = model.outcomes[states[-1], policy[states[-1]].argmax()]
        _, state, _, terminated = max(outcomes.tolist(), key=merit)
        states.append(state)
        if terminated:
            break
    return states


def _heat(
    ax: Axes, title: str, model: Model, values: np.ndarray, colours: str, scale: Normalize
) -> None:
    cells = np.array([list(row) for row in model.cells])
    image = ax.imshow(values, cmap=colormaps[colours].with_extremes(bad="white"), norm=scale)
    ax.imshow(np.where(cells == "#", 0.75, np.nan), cmap="Greys", vmin=0, vmax=1)
    bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    bar.ax.tick_params(labelsize=7, length=2)
    bar.ax.minorticks_off()
    bar.ax.yaxis.get_offset_text().set_fontsize(7)
    size = min(11, 100 / max(cells.shape))
    letter: dict[str, Any] = {"ha": "center", "va": "center", "size": size, "weight": "bold"}
    box = {"boxstyle": "circle,pad=0.1", "color": "white", "linewidth": 0}
    for row, column in np.argwhere(np.isin(cells, list("SGT"))):
        # A start moves aside, as its cell also has arrows.
        aside = 0.28 * (cells[row, column] == "S")
        own = letter | {"size": 0.7 * size} if aside else letter
        ax.text(column - aside, row - aside, cells[row, column], bbox=box, **own)
    name(ax, title)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(True)


def _arrows(ax: Axes, chosen: np.ndarray, moves: np.ndarray, is_dark: np.ndarray) -> None:
    rows, columns, which = np.nonzero(chosen)
    down, right = 0.42 * moves[which].T
    colours = np.where(is_dark[rows, columns], "white", "black").tolist()
    look: dict[str, Any] = {"width": 0.05, "headwidth": 4, "headlength": 4, "headaxislength": 4}
    ax.quiver(
        columns, rows, right, down, color=colours, zorder=3,
        angles="xy", units="xy", scale_units="xy", scale=1, **look,
    )  # fmt: skip
