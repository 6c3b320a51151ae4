"""Data moves one way, from conf through bench to analysis, and so do imports."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imports(package):
    """Each file of a package with each dotted name that it imports."""
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield path.relative_to(ROOT).as_posix(), f"{prefix}{alias.name}."


def importers(package, *names):
    prefixes = tuple(f"{name}." for name in names)
    return {file for file, name in imports(package) if name.startswith(prefixes)}


def outside(files, *allowed):
    assert files
    return {file for file in files if not file.startswith(allowed)}


def test_only_the_sweep_imports_hydra():
    assert not outside(importers("bench", "hydra", "omegaconf"), "bench/sweep/")


def test_only_the_python_entry_point_imports_analysis():
    assert importers("bench", "analysis", "speed") == {"bench/__init__.py"}


def test_analysis_takes_only_the_store_and_its_errors_from_bench():
    taken = {name.split(".")[1] for _, name in imports("analysis") if name.startswith("bench.")}
    assert taken <= {"store", "errors"}


def test_training_code_knows_nothing_of_sweeps():
    above = ("bench/__", "bench/play", "bench/registration.py", "bench/sweep/")
    assert not outside(importers("bench", "bench.sweep"), *above)
    assert not outside(importers("bench", "bench.study"), *above, "bench/study/")


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {path.parent for top in ("analysis", "bench") for path in (ROOT / top).rglob("*.py")}
    assert {".".join(folder.relative_to(ROOT).parts) for folder in folders} <= set(listed)
