import json
import re
import shutil
import subprocess

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib.figure import Figure

import analysis
from analysis import figures, findings, plots
from analysis.__main__ import main
from analysis.results import Options, Results

HOSTILE = ["<b>50%_&</b>", "=1+1", r"_$\oops$ ../x"]


@pytest.fixture(scope="module")
def report(shared_studio):
    studio = shared_studio
    for index, name in enumerate(HOSTILE):
        folders = studio.arm([10 * index, 30, 50 + index, None], {"n_step": index + 1}, name=name)
    studio.arm([1], {"n_step": 1}, seeds=[9], status="failed")
    (folders[0] / "evals.parquet").write_bytes(b"torn")
    assert main([str(studio.invoke(experiment="<i>x</i>", question="Why?"))]) == 0
    return studio.path / "report"


def test_the_report_has_its_tables_and_each_figure_twice(report):
    summary = pd.read_csv(report / "summary.csv")
    assert list(summary.columns[:6]) == ["env", "arm", "n", "mean", "low", "high"]
    assert summary[["n", "failed", "missing", "damaged"]].sum().tolist() == [8, 1, 3, 1]
    kinds = "greedy_return training_return scores differences sensitivity_n_step q_values"
    expected = {f"{kind}_cartpole" for kind in [*kinds.split(), "overestimation"]}
    for suffix in ("png", "pdf"):
        assert {path.stem for path in report.glob(f"figures/*.{suffix}")} == expected


def test_an_arms_name_stays_text(report):
    page = (report / "index.html").read_text()
    assert "&lt;b&gt;50%_&amp;&lt;/b&gt;" in page and not re.search("<[bi]>", page)
    assert list(pd.read_csv(report / "summary.csv")["arm"]) == [HOSTILE[0], "'=1+1", HOSTILE[2]]
    assert r"\textless{}b\textgreater{}50\%\_\&" in (report / "summary.tex").read_text()
    assert r"\<b\>50%\_\&\</b\>" in (report / "summary.md").read_text()


def test_the_page_names_what_went_wrong_and_how_to_repeat_it(report):
    page = (report / "index.html").read_text()
    damaged = analysis.load(report.parent).problems.query("kind == 'damaged'")["where"].item()
    for text in (damaged, "no gravity", "python -m bench -m seed=0,1", "4,610", "in progress"):
        assert text in page


def test_the_same_runs_give_the_same_files_and_old_ones_go(report, tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "captions.json").write_text('{"old": ""}')
    for name in ("old.png", "mine.png"):
        (tmp_path / "figures" / name).touch()
    (tmp_path / "tables.json").write_text('{"tuning": ""}')
    for name in ("tuning.tex", "effects.tex"):
        (tmp_path / name).touch()
    main([str(report.parent), "--out", str(tmp_path)])
    (tmp_path / "effects.tex").unlink()
    (tmp_path / "figures" / "mine.png").unlink()
    first, second = (
        {path.name: path.read_bytes() for path in folder.rglob("*.*") if path.suffix != ".html"}
        for folder in (report, tmp_path)
    )
    assert first == second


def test_legends_cover_nothing_and_stay_in_the_figure(report):
    results = Results(analysis.load(report.parent), Options())
    with mpl.rc_context(figures.THEME):
        figure = next(figures.plates(results)).figure
        figure.draw_without_rendering()
    [ax] = figure.axes
    assert [text.get_text().replace(r"\$", "$") for text in ax.get_legend().texts] == HOSTILE
    box = ax.get_legend().get_window_extent()
    assert 0 <= box.y0 < box.y1 <= ax.xaxis.label.get_window_extent().y0
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1


def test_an_arm_keeps_its_colour_when_drawn_alone(report):
    evals = analysis.load(report.parent).joined("evals")
    together, alone = Figure().subplots(2)
    plots.curve(evals, "episode_return", together)
    plots.curve(evals[evals["arm"] == "=1+1"], "episode_return", alone)
    assert alone.lines[0].get_color() == together.lines[1].get_color() != plots.COLOURS[0]


def test_terrible_first_episodes_do_not_flatten_a_smoothed_curve():
    returns = [-5000] + [-20, -22, -30] * 33
    episodes = pd.DataFrame({"run_id": "a", "arm": "a", "step": range(100), "return": returns})
    plots.curve(episodes, "return", ax := Figure().subplots(), window=2)
    assert -40 < ax.get_ylim()[0] < -26 < -21 < ax.get_ylim()[1] < -15


def test_a_dose_runs_from_off_to_large(studio):
    for score, capacity in ((30, 1000), (10, 10), (20, 100)):
        studio.arm([score, score + 2], {"replay.capacity": capacity}, name=str(capacity))
    studio.arm([0, 2], {"replay": "off"}, name="None")
    plates = figures.plates(Results(analysis.load(studio.invoke()), Options()))
    [ax] = next(plate for plate in plates if plate.section == "Sensitivity").figure.axes
    assert [label.get_text() for label in ax.get_xticklabels()] == ["off", "10", "100", "1000"]
    assert list(ax.lines[0].get_ydata()) == [1, 11, 21, 31]


def test_several_environments_with_crossed_seeds_and_tuning_get_their_tables(studio):
    crossed = [(env, agent) for env in range(4) for agent in range(4)]
    for env, seeds in (("a", range(4)), ("b", range(4)), ("c", crossed)):
        for lr in (1, 2):
            studio.arm(
                [lr * i for i in range(len(seeds))], {"env": env, "algo.lr": lr}, seeds=seeds
            )
    assert main([str(studio.invoke(tune="algo.lr"))]) == 0
    report = studio.path / "report"
    assert list(pd.read_csv(report / "tuning.csv")["best"]) == [2, 2, 2]
    assert list(pd.read_csv(report / "aggregates.csv")["iqm"]) == pytest.approx([0.04])
    assert list(pd.read_csv(report / "variance.csv")["env_seed"]) == pytest.approx([16 / 17])
    drawn = {path.stem for path in report.glob("figures/*.pdf")}
    assert {"iqm", "profiles", "variance_c_dqn", "sensitivity_algo_lr_a"} <= drawn


def test_a_sweep_with_no_finished_run_has_a_report(studio):
    studio.arm([None, None])
    studio.arm([1], {"double": True}, status="interrupted")
    assert main([str(studio.invoke(tune="double"))]) == 0
    assert "No run has a score yet" in (studio.path / "report" / "index.html").read_text()


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["nowhere"], "nowhere does not exist"),
        (["--baseline", "Nobody"], "The arms: 'dqn'"),
        (["--tune", "algo.lr"], "No arm sweeps algo.lr"),
        (["--where", "algo.lrr=1"], "Try algo.lr"),
        (["--where", "env=pong"], "env is: cartpole"),
        (["--where", "env"], "like env=cartpole"),
        (["--score", "best"], "invalid choice"),
        (["--detect", "0"], "above 0"),
    ],
)
def test_bad_input_gets_one_line(studio, capsys, arguments, cause):
    studio.arm([1, 2])
    assert main([str(studio.path), *arguments]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_alone_fits_a_phone_and_a_desktop(report, tmp_path):
    shutil.copy(report / "index.html", tmp_path)
    # Frames, since a headless window cannot be as narrow as a phone.
    (tmp_path / "frames.html").write_text(
        """<iframe src="index.html" width="360"></iframe><iframe src="index.html" width="1280">
        </iframe><script>onload = () => document.body.textContent = JSON.stringify(
          [frames[0], frames[1]].map(({document: {images, documentElement: root}}) =>
            [root.scrollWidth - root.clientWidth, [...images].filter(i => i.naturalWidth).length]))
        </script>"""
    )
    flags = "--headless --no-sandbox --disable-background-networking --allow-file-access-from-files"
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    dom = subprocess.check_output([*command, (tmp_path / "frames.html").as_uri()], timeout=60)
    assert json.loads(re.search(rb"<body>(.*?)\s*</body>", dom)[1]) == [[0, 7], [0, 7]]


@pytest.mark.parametrize("warmup, is_idle", [(399, False), (400, True)])
def test_a_run_that_ends_within_its_warm_up_is_pointed_out(studio, warmup, is_idle):
    studio.arm([1, 2], {"algo.agent": "dqn", "algo.warmup": warmup})
    cautions = findings.cautions(Results(analysis.load(studio.path), Options()))
    assert ("learned nothing: 2 runs" in " ".join(cautions)) == is_idle


@pytest.mark.parametrize("epsilon, differs", [(0.0, False), (0.1, True)])
def test_seeds_evaluated_at_another_epsilon_are_pointed_out(studio, epsilon, differs):
    studio.arm([1, 2], {"eval.epsilon": 0.0})
    studio.arm([3, 4], {"eval.epsilon": epsilon}, seeds=[2, 3])
    cautions = findings.cautions(Results(analysis.load(studio.path), Options()))
    assert ("differ in eval.epsilon" in " ".join(cautions)) == differs


def test_an_inconclusive_arm_with_more_runs_than_its_baseline_is_told_the_seeds_needed(studio):
    studio.arm([1, 50])
    studio.arm([2, 30, 60], {"double": True})
    *_, last = findings.findings(Results(analysis.load(studio.path), Options()))
    assert "3 and 2 unpaired runs" in last.text
    assert last.text.endswith(" seeds.")
