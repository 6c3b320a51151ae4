"""Synthetic studies, written through the real store."""

import json
from pathlib import Path

import numpy as np
import pytest

from bench import store

BASE = {
    "algo": "dqn", "algo.lr": 0.001, "env": "cartpole", "env.random_return": 0.0,
    "env.solved_return": 100.0, "replay": "on", "target": "on", "double": False, "steps": 400,
    "episodes": None, "eval.every": 100,
}  # fmt: skip


class Studio:
    """Builds a study arm by arm. A run's evaluations rise evenly from 0 to its score."""

    def __init__(self, path: Path):
        self.path, self.planned, self.clock = path, [], 0

    def now(self):
        self.clock += 1
        return f"2030-01-01T00:00:00.{self.clock:06}"

    def arm(self, scores, settings=(), *, name=None, baseline=None, seeds=None, **run):
        """A score of None is planned and not run. Returns the runs' folders."""
        settings, code = BASE | dict(settings), run.pop("code", "code1")
        run_ids = []
        for seed, score in zip(seeds or range(len(scores)), scores, strict=True):
            env_seed, agent_seed = seed if isinstance(seed, tuple) else (seed, seed)
            own = settings | {"seed": env_seed, "env_seed": env_seed, "agent_seed": agent_seed}
            run_ids.append(store.run_id(own, code))
            record = {"run_id": run_ids[-1], "settings": own, "fingerprint": code}
            record |= {"created": self.now(), "spec": {"replay": {"name": "on", "alpha": 0.5}}}
            record["provenance"] = {"python": "3.11", "libraries": {"numpy": "2.4"}}
            if score is not None:
                self.write(record, score, **run)
        plan = {"arm_id": store.arm_id(settings), "name": name, "baseline": baseline}
        self.planned.append(plan | {"settings": settings, "fingerprint": code, "run_ids": run_ids})
        return [self.path / "runs" / run_id for run_id in run_ids]

    def write(self, record, score, status="finished", curve=None, q=1.0):
        if status in ("failed", "interrupted"):
            folder = self.path / "partial" / record["run_id"]
            folder.mkdir(parents=True)
            record |= {"format": 1, "status": status, "error": "ValueError: no gravity"}
            (folder / "run.json").write_text(json.dumps(record))
            return
        curve = np.linspace(0, score, 5) if curve is None else np.array([*curve, score], float)
        steps = 100 * np.arange(len(curve))
        at = {"step": steps, "episodes_done": steps // 50}
        ends = np.arange(50, steps[-1] + 1, 50)
        episodes = {"episode": np.arange(len(ends)), "step": ends}
        tables = {
            "episodes": episodes | {"episode_return": np.interp(ends, steps, curve) / 2},
            "evals": at | {"episode_return": curve, "overestimation": curve / 10},
            "metrics": at | {"mean_q": curve * q, "max_abs_q": np.abs(curve) * q},
        }
        results = {"steps": int(steps[-1]), "episodes": len(ends), "final_return": float(score)}
        results |= {"train_seconds": 0.1, "parameters": 4610, "value_bound": 100.0}
        store.write_run(self.path, record, store.Outcome(status, results, tables, {}, {}))

    def invoke(self, **extra):
        """Record the arms since the last call as one command."""
        record = {"format": 1, "created": self.now(), "command": "python -m bench -m seed=0,1"}
        record |= {"experiment": None, "question": None, "score": "final_return", **extra}
        (self.path / "invocations").mkdir(parents=True, exist_ok=True)
        path = self.path / "invocations" / f"{self.clock:06}.json"
        path.write_text(json.dumps(record | {"arms": self.planned}))
        self.planned = []
        return self.path


@pytest.fixture
def studio(tmp_path):
    return Studio(tmp_path / "study")


@pytest.fixture(scope="module")
def shared_studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("shared") / "study")
