"""Whole commands at their usual size and at ten times that, each with its report."""

import math
import tempfile
from collections.abc import Callable

from speed.table import Table
from speed.timing import command_seconds, figure, python_seconds


def room(cells: int, goal: str = "G") -> str:
    """An open square, from corner to corner."""
    side = math.isqrt(cells)
    text = "S" + "." * (side * side - 2) + goal
    rows = [text[start : start + side] for start in range(0, len(text), side)]
    return f"env=grid env.slip=0.1 env.map='{chr(10).join(rows)}'"


# What grows, its usual size, and the overrides for a size.
STUDIES: list[tuple[str, int, Callable[[int], str]]] = [
    ("DQN's steps", 50_000, "steps={}".format),
    ("DQN's steps, on LunarLander", 10_000, "env=lunarlander steps={} eval.points=2".format),
    ("Rainbow's steps", 10_000, "algo=rainbow env=acrobot steps={}".format),
    ("A table's steps", 500_000, "algo=q_learning env=taxi steps={}".format),
    ("A sparse table's steps", 1_000_000, "algo=sarsa env=acrobot env.bins=20 steps={}".format),
    ("Episodes", 100_000, "algo=double_q env=max_bias episodes={}".format),
    ("Seeds", 300, "algo=q_learning env=cliff seed=range({})".format),
    ("Arms", 5, "env=cliff algo=sarsa seed=0,1,2 algo.initial_value=range({})".format),
    ("Evaluations", 20, "env=acrobot eval.points={}".format),
    ("Episodes in an evaluation", 20, "env=acrobot eval.episodes={}".format),
    ("Rows of metrics", 50, "env=taxi steps=20000 log.points={}".format),
    ("A grid's cells, for a table", 400, lambda n: f"algo=q_learning {room(n)}"),
    ("A grid's cells, for DQN", 400, lambda n: f"steps=10000 {room(n)}"),
    ("A grid's cells, for planning", 4000, lambda n: f"algo=value_iteration {room(n)}"),
    ("The same with no goal, at γ 1", 400, lambda n: f"algo=sarsa algo.gamma=1 {room(n, '.')}"),
]
PLAYBACK = [
    ("evaluate", "--episodes", 100),
    ("record", "--steps", 50),
    ("trace", "--step", 2000),
]


def commands() -> Table:
    rows = []
    for name, usual, overrides in STUDIES:
        command_seconds(overrides(usual).split(" "), cores=1)  # not kept: it may have to compile
        small, large = (study_seconds(overrides(size)) for size in (usual, 10 * usual))
        rows.append(row(name, usual, *zip(small, large, strict=True)))
    with tempfile.TemporaryDirectory() as out:
        python_seconds("bench", f"out={out}")
        for command, option, usual in PLAYBACK:
            to = ["--out", f"{out}/episode.webp"] * (command == "record")
            sizes = (usual, 10 * usual)
            seconds = [python_seconds("bench", command, out, option, str(n), *to) for n in sizes]
            rows.append(row(f"`{command} {option}`", usual, tuple(seconds)))
    return Table("Seconds on one core, at a usual size and at ten times that", rows)


def study_seconds(overrides: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as out:
        training = python_seconds("bench", *overrides.split(" "), f"out={out}", "workers=1")
        return training, python_seconds("analysis", out)


def row(name: str, usual: int, *pairs: tuple[float, ...]) -> dict[str, str]:
    cells = [" and ".join(map(figure, pair)) for pair in pairs]
    timed = dict(zip(("The command", "Its report"), cells, strict=False))
    return {"What grows": name, "From": f"{usual:,}"} | timed
