"""Child processes on chosen cores, and the environment in which the peers are installed."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
PEERS = ROOT / ".venv-peers"
REQUIREMENTS = ROOT / "speed" / "peers.txt"
# These make OpenBLAS use kernels for another processor, which would handicap whoever calls it.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def usable_cores() -> list[int]:
    return sorted(os.sched_getaffinity(0))


def pinned(cores: int = 1) -> dict[str, Any]:
    """Arguments for `subprocess` that confine a child to the last `cores` cores."""
    kept = {name: value for name, value in os.environ.items() if name not in UNSET}
    return {
        "cwd": ROOT,
        "env": kept | {"OMP_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"},
        "preexec_fn": lambda: os.sched_setaffinity(0, usable_cores()[-cores:]),
    }


@cache
def peers_python() -> str:
    """The peers' interpreter, installed first if it is missing or its pins have changed."""
    python, stamp = str(PEERS / "bin" / "python"), PEERS / "installed.txt"
    torch = os.environ.get("TORCH") or "torch==2.13.0"
    wanted = f"{torch}\n{REQUIREMENTS.read_text()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing the peers into {PEERS.name}.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        for packages in (torch.split(), ["-r", str(REQUIREMENTS)]):
            subprocess.run([python, "-m", "pip", "install", "-qq", *packages], check=True)
        stamp.write_text(wanted)
    return python
