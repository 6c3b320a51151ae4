"""Train value-based agents and store what they did."""

from pathlib import Path
from typing import Any

__version__ = "0.1.0"


def train(*overrides: str, config_dir: str | Path | None = None) -> Any:
    """Do what `python -m bench` does with these overrides, and return `analysis.load` of it."""
    import analysis
    from bench.sweep.command import run_study

    return analysis.load(run_study(overrides, Path(config_dir) if config_dir else None).out)
