"""A planned study, carried out: record the command, run what is missing, sum up."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from bench import store
from bench.errors import InputError
from bench.sweep.display import Display
from bench.sweep.launch import Launch
from bench.sweep.plan import Plan, count
from bench.sweep.summary import list_missing, summarise


def conduct(plan: Plan, command: str) -> bool:
    """Returns whether no run failed."""
    options, invocations = plan.request.options, _invocations(plan)
    if options.tensorboard and not find_spec("tensorboard"):
        raise InputError("tensorboard=on needs TensorBoard: pip install tensorboard")
    launch = Launch(plan) if plan.missing else None
    if not options.dry_run:
        _record(plan, plan.invocation(command), invocations)
        for run_id in plan.finished & store.stored_ids(plan.out, store.PARTIAL):
            store.drop_partial(plan.out, run_id)  # left by a kill just as the run finished
    for notice in plan.notices(invocations):
        print(f"Note: {notice}")
    runs, done = count(len(plan.tasks), "run"), len(plan.tasks) - len(plan.missing)
    todo = f"{len(plan.missing):,} to run" if launch else "nothing to run"
    print(f"{runs} in {plan.out}: {done:,} already done, {todo}.", flush=True)
    if options.dry_run:
        list_missing(plan)
        return True
    display = Display(len(plan.missing))
    try:
        if launch:
            with display:
                launch.run(display)
    except KeyboardInterrupt:
        summarise(plan, display.errors)
        raise
    return summarise(plan, display.errors)


def _invocations(plan: Plan) -> list[dict[str, Any]]:
    records = []
    for path in sorted((plan.out / store.INVOCATIONS).glob("*.json")):
        with suppress(ValueError):  # a damaged one can only cost a notice
            records.append(store.read_record(path))
    return records


def _record(plan: Plan, invocation: dict[str, Any], earlier: list[dict[str, Any]]) -> None:
    if not plan.missing and earlier and invocation.items() <= earlier[-1].items():
        return
    path = plan.out / store.INVOCATIONS / f"{plan.name}.json"
    try:
        store.write_record(path, {"created": plan.created, **invocation})
    except OSError as error:
        raise InputError(f"Cannot write to out={plan.out}: {error.strerror}.") from None
