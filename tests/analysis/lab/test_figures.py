import numpy as np
import pytest
from matplotlib.quiver import Quiver

from analysis import lab
from analysis.lab.visits import histograms
from analysis.report import write_report
from analysis.results import Options, Results

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:analysis.lab")


def figures(study):
    return {plate.name: plate.figure for plate in lab.examine(Results(study, Options()))[1]}


def arrows(ax):
    """(row, column) to the direction as (down, right)."""
    (quiver,) = ax.findobj(Quiver)
    found = zip(quiver.Y, quiver.X, np.sign(quiver.V), np.sign(quiver.U), strict=True)
    return {(row, column): (down, right) for row, column, down, right in found}


def test_figures_appear_only_where_they_apply(trained):
    tables = trained("algo=q_learning", "env=gridworld,max_bias,cartpole", "steps=2000")
    assert set(figures(tables)) == {
        *("training_gridworld", "truth_gridworld", "map_gridworld_q_learning"),
        *("training_max_bias", "truth_max_bias", "left_max_bias"),
        *("training_cartpole", "visits_cartpole"),
    }
    assert not figures(trained("env=cartpole", "steps=1100", "double=on,off"))


def test_the_map_shows_the_exact_value_of_the_start(trained):
    drawn = figures(trained("algo=q_learning", "env=gridworld", "steps=10"))
    learned, optimal, visits, _ = drawn["map_gridworld_q_learning"].axes
    assert optimal.images[0].get_array()[0, 0] == pytest.approx(0.728537125)
    assert learned.images[0].get_array()[0, 0] <= 0
    assert visits.images[0].get_array().sum() == 10


@pytest.mark.parametrize(
    ("overrides", "cell", "direction"),
    [
        (["env=cliff"], (3, 0), (-1, 0)),
        (["env=cliff"], (2, 5), (0, 1)),
        (["env=frozenlake", "env.kwargs.is_slippery=false"], (3, 2), (0, 1)),
        (["env=frozenlake", "env.kwargs.is_slippery=false"], (2, 2), (1, 0)),
        (["env=maze"], (9, 8), (0, 1)),
    ],
)
def test_optimal_arrows_point_towards_the_goal(trained, overrides, cell, direction):
    *_, figure = figures(trained("algo=q_learning", "steps=10", *overrides)).values()
    assert arrows(figure.axes[1])[cell] == direction


def test_histograms_read_a_state_as_the_digits_of_its_bins():
    table = {"bins": [2, 3], "states": [1, 5], "visits": np.array([[1, 0], [1, 2]])}
    assert [shares.tolist() for shares in histograms(table)] == [[0.25, 0.75], [0, 0.25, 0.75]]


def test_lunarlander_at_50_bins_seldom_meets_a_state_twice(trained, diagnosed):
    study = trained(
        "algo=q_learning", "env=lunarlander", "env.bins=50", "steps=5000", "eval.episodes=0"
    )
    assert "The table keeps growing" in diagnosed(study)["lunarlander", "q_learning"]
    updates, share = figures(study)["visits_lunarlander"].axes[0].lines[0].get_data()
    assert share[updates == 1].max() > 0.5


@pytest.mark.parametrize(
    "overrides",
    [
        ["env=frozenlake", "algo.lr=0.1,2", "steps=50000"],
        ["env=gridworld", "algo.gamma=1", "env.step_reward=1", "steps=500"],
        ["env=grid", "env.map='S#G'", "algo.gamma=1", "steps=1", "eval.episodes=0"],
    ],
    ids=["diverged", "infinite optimum", "walled in"],
)
def test_extreme_runs_can_be_drawn(trained, overrides):
    drawn = figures(trained("algo=q_learning", *overrides))
    assert any(name.startswith("map_") for name in drawn)
    for figure in drawn.values():
        figure.draw_without_rendering()


def test_the_page_has_the_diagnosis_and_the_map_and_a_name_stays_text(trained, tmp_path):
    overrides = ["env=gridworld", r"env.name='<b>$\x$'", "epsilon=constant", "epsilon.start=0.6"]
    results = Results(trained("algo=q_learning", "steps=2000", *overrides), Options())
    write_report(results, tmp_path, "study")
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "training ended with ε = 0.6" in page
    assert "<b>" not in page
    assert list(tmp_path.glob("figures/map_*.pdf"))
