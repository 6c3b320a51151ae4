"""A run to be carried out, and the terms that a study sets for all of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from bench import store
from bench.spec import RunSpec
from bench.study.provenance import provenance


@dataclass(frozen=True)
class Terms:
    out: Path
    checkpoint_seconds: float
    checkpoint_share: float
    tensorboard: bool


@dataclass(frozen=True)
class Task:
    run_id: str
    label: str
    arm: RunSpec
    seeds: dict[str, int]
    fingerprint: str

    @property
    def spec(self) -> RunSpec:
        return self.arm.model_copy(update=self.seeds)

    def record(self) -> dict[str, Any]:
        """The part of `run.json` that does not depend on the outcome."""
        spec = self.spec
        return {
            "run_id": self.run_id,
            "settings": spec.settings(),
            "spec": spec.model_dump(mode="json"),
            "fingerprint": self.fingerprint,
            "created": store.now(),
            "provenance": provenance(),
        }

    def lock(self, out: Path) -> FileLock:
        """The system releases it when its holder dies."""
        return FileLock(out / store.WORKING / f"{self.run_id}.lock", timeout=0.1)

    def partial(self, out: Path) -> Path:
        return out / store.PARTIAL / self.run_id

    def record_failure(self, out: Path, error: str, traceback: str) -> None:
        failed = {**self.record(), "status": "failed", "error": error}
        with self.lock(out):
            store.write_record(self.partial(out) / store.RECORD, failed)
            with store.replacing(self.partial(out) / store.TRACEBACK) as file:
                file.write(traceback.encode(errors="replace"))
