"""Opening a stored run, without running any code that it names unless it is trusted."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from bench import build, store
from bench.clock import Clock
from bench.envs import task_for
from bench.errors import InputError
from bench.rng import Streams
from bench.spec import FIXED, GymEnv, RunSpec, Section

AnySection = TypeVar("AnySection", bound=Section)


class StoredRun:
    def __init__(self, path: str | Path, trust: bool) -> None:
        self.folder = find_run(Path(path))
        with self.readable():
            self.record = store.read_record(self.folder / store.RECORD)
            spec = RunSpec.model_validate(self.record["spec"])
            if "results" not in self.record:
                raise InputError(f"{self.folder} has not finished. Repeat its command first.")
        if (named := named_code(spec)) and not trust:
            raise InputError(
                f"This run would import and run {', '.join(named)}. If you trust that code, "
                "add --trust (from Python, trust=True)."
            )
        self.spec = changed(spec, device="cpu")
        self.task = task_for(spec.env)

    def __str__(self) -> str:
        return f"{self.spec.algo.name} on {self.spec.env.name}, seed {self.spec.seed}"

    def agent(self) -> build.AnyAgent:
        """With its final policy, and without the memory that it needed for learning."""
        spec = changed(self.spec, replay=changed(self.spec.replay, name="off"))
        streams = Streams(spec.env_seed, spec.agent_seed)
        agent = build.build_agent(spec, self.task, Clock(spec.budget, False), streams)
        if spec.algo.agent not in FIXED:
            path = self.folder / "policy.npz"
            with self.readable():
                is_absent = spec.algo.agent == "custom" and not path.exists()
                build.load_policy(agent, {} if is_absent else store.read_arrays(path))
        return agent

    @contextmanager
    def readable(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"{self.folder} is damaged, or from other code: {reason}") from None


def named_code(spec: RunSpec) -> list[str]:
    """Everything that building this run would import because its settings say so."""
    named = [spec.algo.factory, spec.net.factory]
    if isinstance(spec.env, GymEnv):
        named.append(spec.env.id if ":" in spec.env.id else None)
        named.extend(str(wrapper.get("_target_")) for wrapper in spec.env.wrappers)
    return [name for name in named if name]


def find_run(path: Path) -> Path:
    """`path` is a run's folder, or a study with only one run."""
    if (path / store.RECORD).is_file():
        return path
    runs = sorted(record.parent for record in path.glob(f"{store.RUNS}/*/{store.RECORD}"))
    if len(runs) == 1:
        return runs[0]
    if not runs:
        raise InputError(f"{path} holds no finished run. Give a folder like STUDY/runs/RUN_ID.")
    raise InputError(f"{path} has {len(runs)} runs. Give one, such as {shlex.quote(str(runs[0]))}.")


def changed(section: AnySection, **values: Any) -> AnySection:
    return section.model_copy(update=values)
