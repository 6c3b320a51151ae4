import functools

import pytest

from bench import store
from bench.run import Run, prepare
from bench.sweep.compose import spec_for


@pytest.fixture(scope="session")
def stored(tmp_path_factory):
    """Train and store a short run. Returns its folder and its agent."""

    @functools.cache
    def train(overrides):
        keys = {override.split("=")[0] for override in overrides.split()}
        short = {"steps": 400, "algo.warmup": 100, "eval.points": 1, "eval.episodes": 2}
        defaults = [f"{key}={value}" for key, value in short.items() if key not in keys]
        run = Run(prepare(spec_for("device=cpu", *defaults, *overrides.split())))
        while not run.done:
            run.advance()
        study = tmp_path_factory.mktemp("study")
        record = {"run_id": "only", "spec": run.spec.model_dump(mode="json")}
        store.write_run(study, record, run.outcome())
        return study / store.RUNS / "only", run.agent

    return train
