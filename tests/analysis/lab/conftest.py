import pytest

import analysis
from analysis.lab.case import cases
from analysis.lab.checks import diagnose
from bench import store
from bench.run import Run, prepare
from bench.sweep.compose import Request


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Trains in this process, which saves starting a worker, and loads the stored study."""

    def train(*overrides, keep=lambda arm: True):
        out, plans = tmp_path_factory.mktemp("lab"), []
        for arm in filter(keep, Request(overrides).arms()):
            run_ids = []
            for seeds in arm.seeds:
                spec = prepare(arm.spec).model_copy(update=seeds)
                run, settings = Run(spec), spec.settings()
                while not run.done:
                    run.advance()
                run_ids.append(store.run_id(settings, "code"))
                record = {"run_id": run_ids[-1], "settings": settings, "fingerprint": "code"}
                store.write_run(out, record | {"created": store.now()}, run.outcome())
            plan = {"arm_id": store.arm_id(settings), "name": arm.name, "settings": settings}
            plans.append(plan | {"fingerprint": "code", "run_ids": run_ids})
        invocation = {"created": store.now(), "command": "", "arms": plans}
        store.write_record(out / store.INVOCATIONS / "only.json", invocation)
        return analysis.load(out)

    return train


@pytest.fixture(scope="session")
def diagnosed():
    """For each environment and arm of a study, its diagnoses by title."""

    def by_arm(study):
        return {
            (case.arm.env, case.arm.label): {found.title: found for found in diagnose(case)}
            for case in cases(study)
        }

    return by_arm
