import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_an_installed_wheel_trains_and_reports_outside_the_checkout(tmp_path, monkeypatch):
    source, site = tmp_path / "source", tmp_path / "site-packages"
    for folder in ("analysis", "bench", "conf"):
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)

    def python(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], cwd=tmp_path, check=True)

    python("pip", "install", "--no-deps", "--no-build-isolation", "--target", site, source)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("QBENCH_CACHE", str(tmp_path / "cache"))
    python("bench", "experiment=ablation", "dry_run=on")
    python("bench", "algo=random", "seed=0,1", "steps=200")  # the least to compile afresh
    python("analysis", "outputs/cartpole")
    assert "random" in (tmp_path / "outputs/cartpole/report/summary.csv").read_text()
    assert '"git_commit": null' in next(tmp_path.glob("outputs/*/runs/*/run.json")).read_text()
