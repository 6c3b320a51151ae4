"""What a run was made with: enough to explain why it differs when made again."""

import platform
import shutil
import subprocess
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

import bench

CHECKOUT = Path(bench.__file__).parents[1]
LIBRARIES = ("numpy", "numba", "llvmlite", "scipy", "torch", "gymnasium", "box2d", "ale-py")


@cache
def provenance() -> dict[str, Any]:
    return {
        "qbench": bench.__version__,
        "git_commit": _git_commit(),
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.release()} {platform.machine()}",
        "processor": get_host_cpu_name(),
        "libraries": {name: version_of(name) for name in LIBRARIES},
    }


@cache
def version_of(library: str) -> str | None:
    """None if it is absent, which must not cost a run that never used it."""
    return next((found.version for found in distributions(name=library)), None)


def _git_commit() -> str | None:
    """Of a checkout, with `-dirty` after an edit. An installed package has none."""
    if not (CHECKOUT / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"]
    return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()
