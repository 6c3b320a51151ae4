"""A figure of several small panels."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis import plots
from analysis.figures import WIDTH

SECTION = "Laboratory"


def sheet(title: str, count: int, height: float, columns: int = 2) -> tuple[Figure, list[Axes]]:
    """`height` is that of each row."""
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH, 0.5 + rows * height), layout="constrained")
    figure.suptitle(plots.plain(title), fontweight="bold", fontsize=11)
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for ax in axes:
        ax.tick_params(labelsize=8)
        ax.xaxis.label.set_size(9)  # type: ignore[attr-defined]
    return figure, axes


def name(ax: Axes, title: str) -> None:
    ax.set_title(title, fontsize=9)
    ax.set_ylabel("")


def one_legend(figure: Figure) -> None:
    """The panels show the same arms, so they share a legend below them all."""
    lines = {}
    for ax in figure.axes:
        if legend := ax.get_legend():
            legend.remove()
        for line in ax.lines:
            if line.get_gid() == "arm":
                lines[line.get_color(), line.get_linestyle()] = line
    labels = [str(line.get_label()) for line in lines.values()]
    figure.set_figheight(figure.get_figheight() + 0.12 * len(labels))
    columns = 2 if max(map(len, labels), default=0) < 30 else 1
    figure.legend(lines.values(), labels, loc="outside lower center", ncols=columns, fontsize=9)
