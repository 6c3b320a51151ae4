"""Each example is run by the command that it gives, on a small budget."""

import re
from pathlib import Path

import pytest

from bench import store
from bench.__main__ import main

ROOT = Path(__file__).parents[2]
SMALL = "steps=1100 eval.points=1 eval.episodes=3"


def command_in(example):
    return re.search("python -m bench (.*)", (ROOT / "examples" / example).read_text())[1]


@pytest.mark.parametrize("example", ["inventory.py", "network.py", "agent.py"])
def test_an_example_is_stored_and_comes_out_the_same_again(example, study):
    study.run(f"{command_in(example)} {SMALL}")
    [run] = study.out.glob("runs/*")
    assert store.read_arrays(run / "policy.npz")
    assert main(["verify", str(run)]) == 2  # it names code
    assert main(["verify", str(run), "--trust"]) == 0


def test_the_example_experiment_finds_that_stocking_up_pays(study, monkeypatch):
    monkeypatch.chdir(ROOT)
    study.run(f"{command_in('inventory.yaml')} seed=0 eval.points=1")
    [invocation] = study.records(store.INVOCATIONS)
    finals = {record["run_id"]: record["results"]["final_return"] for record in study.records()}
    score = {arm["name"]: finals[arm["run_ids"][0]] for arm in invocation["arms"]}
    assert min(score["Table"], score["Network"]) > score["Greedy table"]
