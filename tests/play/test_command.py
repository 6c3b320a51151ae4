import re
import shutil

import numpy as np
import pytest
from PIL import Image

from bench import store
from bench.__main__ import main

GRID = "algo=q_learning env=gridworld steps=20000"


@pytest.fixture
def command(capsys):
    def output(*arguments):
        assert main([str(argument) for argument in arguments]) == 0
        return capsys.readouterr().out

    return output


def sections(trace):
    """Each section of a trace, from the first word or two of a symbol to its numbers."""
    for section in trace.split("\n\n")[1:]:
        lines = (re.split(r"\s{2,}", line.strip()) for line in section.splitlines()[1:])
        yield {
            re.split(r" = |, [a-z]{2}", symbol)[0]: np.array(text.strip("()").split(","), float)
            for symbol, text in lines
        }


def test_evaluate_accepts_a_study_with_one_run(stored, command):
    output = command("evaluate", stored(GRID)[0].parent.parent, "--episodes", 3)
    assert "3 new episodes" in output and re.search(r"mean return +0.95\n", output)


def test_a_traced_double_dqn_update_adds_up(stored, command):
    folder, _ = stored(
        "double=on algo.batch_size=8 algo.optimizer=sgd net.hidden=[] net.normalize=off"
    )
    *rows, whole = sections(command("trace", folder, "--step", 240, "--rows", 100))
    assert len(rows) == 8
    gradient = np.zeros((2, 5))
    for row in rows:
        action, next_action = int(row["a"][0]), row["Q(s′, ·)"].argmax()
        assert row["a′"] == next_action
        assert row["y"] == pytest.approx(row["r"] + row["γ"] * row["Q⁻(s′, ·)"][next_action], 1e-4)
        assert row["δ"] == pytest.approx(row["y"] - row["Q(s, ·)"][action], abs=1e-4)
        gradient[action] -= row["δ"] * [1, *row["s"]] / 8
    assert whole["L"] == pytest.approx(np.mean([row["δ"] ** 2 / 2 for row in rows]), 1e-4)
    assert whole["‖∇L‖"] == pytest.approx(np.linalg.norm(gradient), 1e-4)
    for row in rows:
        action = int(row["a"][0])
        change = -whole["learning rate"] * (gradient[action] @ [1, *row["s"]])
        assert row["Q(s, a) afterwards"] == pytest.approx(row["Q(s, ·)"][action] + change, abs=2e-5)


def test_traced_table_updates_are_those_that_the_run_made(stored, command):
    folder, agent = stored("algo=q_learning env=gridworld algo.lr=0.5")
    *_, last = steps = list(sections(command("trace", folder, "--step", 390, "--rows", 100)))
    assert len(steps) == 10
    for step in steps:
        assert step["y"] == pytest.approx(step["r"] + step["γ"] * step["Q(s′, ·)"].max(), abs=1e-5)
        assert step["Q(s, a) afterwards"] == pytest.approx(
            step["Q(s, a)"] + step["δ"] / 2, abs=1e-5
        )
    assert last["Q(s, a) afterwards"] == pytest.approx(
        agent.values(last["s"].astype("f"))[int(last["a"][0])], 1e-5
    )


@pytest.mark.parametrize(
    ("overrides", "name", "frames"),
    [
        (GRID, "grid.gif", 7),
        ("algo=value_iteration env=maze", "maze.webp", 9),
        ("algo=value_iteration env=cliff", "cliff.webp", 9),
        ("algo=random env=acrobot", "acrobot.webp", 9),
        ("algo=random env=pong steps=10 eval.episodes=0", "pong.webp", 9),
    ],
)
def test_a_recording_has_a_moving_scene_for_each_step(
    stored, command, tmp_path, overrides, name, frames
):
    command("record", stored(overrides)[0], "--out", tmp_path / name, "--steps", 8)
    with Image.open(tmp_path / name) as animation:
        assert animation.n_frames == frames
        scenes = []
        for index in (0, frames - 1):
            animation.seek(index)
            scenes.append(np.array(animation.convert("L"), int)[:, :250])
    assert np.abs(scenes[0] - scenes[1]).max() > 50


@pytest.mark.parametrize(
    ("overrides", "arguments", "message"),
    [
        (GRID, "evaluate --episodes 0", "whole number"),
        (GRID, "evaluate --seed -1", "whole number"),
        (GRID, "evaluate --epsilon nan", "probability"),
        (GRID, "evaluate --epsiodes 3", "unrecognized"),
        (GRID, "record --out film.mp4", ".webp or .gif"),
        (GRID, "record --out {run}/run.json/film.gif", "Cannot write"),
        (GRID, "trace --step 20000", "1 to 19999"),
        ("algo=random env=acrobot", "trace", "no TD update"),
        ("algo=q_learning env=max_bias", "record", "no pictures"),
    ],
)
def test_bad_input_gets_one_line(stored, capsys, overrides, arguments, message):
    folder, _ = stored(overrides)
    assert main([*arguments.format(run=folder).split(), str(folder)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("name", [store.RECORD, "policy.npz"])
@pytest.mark.parametrize("damage", [None, b"", b"[1]", b"PK\x03\x04"])
def test_a_damaged_run_gets_one_line(stored, tmp_path, capsys, name, damage):
    folder = shutil.copytree(stored(GRID)[0], tmp_path / "run")
    (folder / name).unlink()
    if damage is not None:
        (folder / name).write_bytes(damage)
    assert main(["evaluate", str(folder)]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1
