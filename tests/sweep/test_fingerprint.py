import shutil

import numpy as np
import pytest

from bench.errors import InputError
from bench.study import fingerprint as module
from bench.study import provenance
from bench.study.fingerprint import fingerprint
from bench.sweep.compose import spec_for

KINDS = {
    "tabular": "algo=sarsa env=gridworld",
    "dense": "net.backend=compiled",
    "torch": "net.backend=torch",
    "atari": "env=pong net.backend=torch",
}


@pytest.fixture(scope="module")
def specs():
    return {kind: spec_for(*line.split()) for kind, line in KINDS.items()}


@pytest.mark.parametrize(
    ("file", "addition", "stale"),
    [
        ("loop.py", "edited = 1", set(KINDS)),
        ("brand_new.py", "edited = 1", set(KINDS)),
        ("loop.py", "# a comment", set()),
        ("sweep/plan.py", "edited = 1", set()),
        ("tabular/__init__.py", "edited = 1", {"tabular"}),
        ("deep/layout.py", "edited = 1", {"dense", "torch", "atari"}),
        ("deep/dense.py", "edited = 1", {"dense"}),
        ("deep/torch_network.py", "edited = 1", {"torch", "atari"}),
        ("envs/atari.py", "edited = 1", {"atari"}),
    ],
)
def test_an_edit_makes_stale_the_runs_that_use_it(
    file, addition, stale, specs, tmp_path, monkeypatch
):
    copy = shutil.copytree(
        module.PACKAGE, tmp_path / "bench", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(module, "PACKAGE", copy)
    before = {kind: fingerprint(spec) for kind, spec in specs.items()}
    with (copy / file).open("a") as source:
        source.write(f"\n{addition}\n")
    assert {kind for kind, spec in specs.items() if fingerprint(spec) != before[kind]} == stale


@pytest.mark.parametrize(
    "naming",
    [
        "env=gym env.id=lab.entry:Thing-v0",
        "env=lunarlander env.wrappers=[{_target_:lab.entry.Thing}]",
        "net._target_=lab.entry.Thing",
        "algo=custom algo._target_=lab.entry:Thing",
    ],
)
def test_a_users_code_counts_with_what_it_imports(naming, tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name in ("lab/sibling", "lab/registered", "lab/plots", "lab_physics"):
        (tmp_path / f"{name}.py").write_text("def f():\n  'Old.'\n  return 1")
    entry = "import numpy, lab_physics\nfrom .sibling import f\nentry_point = 'lab.registered:f'"
    (tmp_path / "lab/entry.py").write_text(entry)
    monkeypatch.syspath_prepend(tmp_path)
    spec = spec_for(*naming.split())

    def is_stale_after(name, old, new):
        before, path = fingerprint(spec), tmp_path / f"{name}.py"
        path.write_text(path.read_text().replace(old, new))
        return fingerprint(spec) != before

    assert all(
        is_stale_after(n, "1", "2") for n in ("lab/sibling", "lab/registered", "lab_physics")
    )
    assert not is_stale_after("lab/plots", "1", "2")
    assert not is_stale_after("lab/sibling", "Old", "New")


def test_a_stale_run_is_made_again_and_the_old_one_kept(study, tmp_path, monkeypatch):
    source = (
        "from gymnasium import RewardWrapper\n"
        "class Scaled(RewardWrapper):\n  def reward(self, reward): return {} * reward"
    )
    (tmp_path / "scaling.py").write_text(source.format(1))
    monkeypatch.syspath_prepend(tmp_path)
    sweep = (
        "algo=random env=gym env.id=CartPole-v1 steps=50 env.wrappers=[{_target_:scaling.Scaled}]"
    )
    study.run(sweep)
    (tmp_path / "scaling.py").write_text(source.format(10))
    assert "1 run made by other code" in study.run(sweep)
    old, new = sorted(record["results"]["final_return"] for record in study.records())
    assert new == pytest.approx(10 * old)


def test_code_that_changed_after_planning_is_not_run(study, monkeypatch):
    monkeypatch.setattr("bench.sweep.plan.fingerprint", lambda spec: "as it was")
    assert "code changed" in study.run("algo=sarsa env=gridworld", status=1)
    assert not study.records()


def test_a_class_that_workers_cannot_import_is_refused():
    with pytest.raises(InputError, match="Move the class to a module"):
        fingerprint(spec_for("net._target_=__main__.Net"))


def test_an_absent_library_has_no_version_in_the_provenance(monkeypatch):
    monkeypatch.setattr(provenance, "LIBRARIES", ("numpy", "absent-library"))
    libraries = provenance.provenance.__wrapped__()["libraries"]
    assert libraries == {"numpy": np.__version__, "absent-library": None}
