import os
import subprocess

import pytest

from bench.envs import task_for
from bench.run import prepare
from bench.sweep.compose import Request, spec_for
from speed import parity, sections
from speed.__main__ import main
from speed.table import Table
from speed.timing import Contender, Timing, alternate
from speed.workloads import WORKLOADS, Workload

needs_linux = pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="pins to a core")


@pytest.mark.parametrize("name", WORKLOADS)
def test_tuned_defaults_do_not_leak_into_a_workload(name):
    workload = WORKLOADS[name]
    spec = spec_for(*workload.overrides())
    assert (spec.net.hidden, spec.algo.train_every) == (workload.hidden, workload.train_every)
    assert not (spec.double or spec.dueling or spec.noisy or spec.n_step > 1)
    assert (spec.replay.name, spec.target.name, spec.head.name) == ("on", "on", "scalar")
    untuned = spec_for("env=gym", "env.id=any", *workload.overrides()[1:])
    assert spec.algo.model_copy(update={"clip_rewards": False}) == untuned.algo
    assert (spec.epsilon, spec.net, spec.target) == (untuned.epsilon, untuned.net, untuned.target)


def test_the_untuned_shape_has_18_actions():
    change = next(shape for shape in sections.SHAPES if "ManyActions" in shape)
    assert task_for(prepare(spec_for(*change.split())).env).space.n_actions == 18


def test_flops_count_each_product_once():
    workload = Workload("", "", hidden=(10,), batch_size=8, train_every=4)
    first, second = 3 * 10, 10 * 2
    update = 8 * (3 * first + 4 * second)
    assert workload.flops_per_step(inputs=3, actions=2) == 2 * (first + second + update / 4)


def test_the_speed_up_is_on_the_better_of_rejaxs_medians():
    timings = {"qbench": [1, 2, 9], "SB3": [80], "rejax, 1 seed": [30], "rejax, 10 seeds": [7]}
    (row,) = sections.against_peers({"small": {k: Timing(v) for k, v in timings.items()}}).rows
    assert row["qbench"] == "2.00 (1.00–9.00)"
    assert (row["Speed-up on SB3"], row["Speed-up on rejax"]) == ("40.0x", "3.50x")


def test_a_table_leaves_missing_cells_empty():
    lines = str(Table("T", [{"a": "1"}, {"a": "2", "b": "3"}])).splitlines()
    assert lines[2:] == ["| a | b |", "| --- | --- |", "| 1 |  |", "| 2 | 3 |"]


@needs_linux
def test_a_contender_answers_once_a_round_and_a_broken_one_is_an_error():
    arguments = {"gym_id": "Taxi-v4", "lr": 0.1, "gamma": 0.99}
    timings = alternate({"taxi": Contender("textbook:episodes", arguments)}, 0.001, rounds=2)
    assert len(timings["taxi"].samples) == 2
    with pytest.raises(subprocess.CalledProcessError):
        alternate({"broken": Contender("textbook:missing", {})}, 0.001, rounds=1)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(-9, 9, "equivalent"), (-9, 11, "inconclusive"), (1, 11, "different"), (-30, -1, "different")],
)
def test_parity_needs_the_whole_interval_inside_the_margin(low, high, expected):
    assert parity.verdict(low, high, margin=10) == expected


def test_an_unknown_workload_gets_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["smal"])
    (line,) = capsys.readouterr().err.splitlines()
    assert "smal " in line and "small" in line


@pytest.mark.parametrize(
    ("experiment", "expected"),
    [
        (
            "zoo",
            {"cartpole": 2.3e-3, "acrobot": 6.3e-4, "mountaincar": 4e-3, "lunarlander": 6.3e-4},
        ),
        ("cleanrl", dict.fromkeys(["cartpole", "acrobot", "mountaincar"], 2.5e-4)),
    ],
)
def test_peers_settings_win_over_our_tuned_ones(experiment, expected):
    specs = [arm.spec for arm in Request([f"experiment={experiment}"]).arms()]
    assert {spec.env.name: spec.algo.lr for spec in specs} == expected
    for spec in specs:
        assert (spec.algo.lr_decay, spec.algo.reward_scale, spec.n_step) == (0, 1, 1)
        assert not (spec.double or spec.dueling or spec.net.normalize)
