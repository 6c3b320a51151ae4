"""Using a stored run. `docs/playback.md` describes it."""

from bench.play.command import main
from bench.play.policy import Policy, evaluate, load_policy, to_torch

__all__ = ["Policy", "evaluate", "load_policy", "main", "to_torch"]
