"""The benchmark's tables. A cell is a median, with the range of its rounds."""

import subprocess
from dataclasses import asdict, replace

from bench.deep.replay import Replay
from bench.envs import task_for
from bench.rng import Streams
from bench.state import state_of
from bench.sweep.compose import spec_for
from speed.processes import peers_python, pinned, usable_cores
from speed.table import Table
from speed.timing import Contender, Timing, alternate, command_seconds, figure
from speed.workloads import WORKLOADS

LONG_TURN, SHORT_TURN = 2.0, 0.3  # seconds
SWITCHES = (
    "replay=off", "replay=prioritized", "target=off", "target=soft", "double=on", "dueling=on",
    "noisy=on", "n_step=3", "head=categorical", "head=quantile", "algo=rainbow",
    "net.backend=torch",
)  # fmt: skip
SHAPES = (
    "net.hidden=[64,64,64]", "net.hidden=[67,33]", "algo.batch_size=1", "algo.batch_size=512",
    "env=gym env.id=speed.many_actions:ManyActions-v0", "env=taxi",
)  # fmt: skip


def qbench(*overrides: str) -> Contender:
    return Contender("qbench:train", {"overrides": overrides})


def time_workload(name: str, rounds: int) -> dict[str, Timing]:
    workload = WORKLOADS[name]
    settings = {"workload": asdict(workload)}
    contenders = {
        "qbench": qbench(*workload.overrides()),
        "SB3": Contender("sb3:train", settings, peers_python()),
    }
    if workload.env == "cartpole":  # rejax has neither LunarLander nor Atari
        for seeds, label in ((1, "rejax, 1 seed"), (10, "rejax, 10 seeds")):
            contenders[label] = Contender(
                "rejax:train", settings | {"seeds": seeds}, peers_python()
            )
    if workload.device == "cuda":  # waiting for it need not use the processor
        contenders = {key: replace(each, clock="perf_counter") for key, each in contenders.items()}
    return alternate(contenders, LONG_TURN, rounds)


def against_peers(timings: dict[str, dict[str, Timing]]) -> Table:
    rows = []
    for name, timing in timings.items():
        row = {"Workload": name} | {contender: str(each) for contender, each in timing.items()}
        for peer in ("SB3", "rejax"):
            if medians := [each.median for key, each in timing.items() if key.startswith(peer)]:
                row[f"Speed-up on {peer}"] = f"{figure(min(medians) / timing['qbench'].median)}x"
        rows.append(row)
    return Table("µs per environment step, on one core", rows)


def against_peak(wide: Timing, rounds: int) -> Table:
    libraries = ("NumPy", "torch", "torch's oneDNN")
    products = {name: Contender("products:multiply", {"library": name}) for name in libraries}
    rates = {
        f"matrix product, {name}": Timing([1e-3 / each for each in timing.samples])
        for name, timing in alternate(products, SHORT_TURN, rounds).items()
    }
    peak = max(rate.median for rate in rates.values())
    flops = WORKLOADS["wide"].flops_per_step(inputs=4, actions=2)
    rates["qbench on wide"] = Timing([1e-3 * flops / each for each in wide.samples])
    rows = [
        {"Work": name, "GFLOPS": str(rate), "Share of the peak": f"{rate.median / peak:.0%}"}
        for name, rate in rates.items()
    ]
    return Table("Float32 arithmetic, on one core", rows)


def variations(title: str, changes: tuple[str, ...], rounds: int) -> Table:
    small = WORKLOADS["small"].overrides()
    contenders = {"none": qbench(*small)}
    for change in changes:
        changed = {override.split("=")[0] for override in change.split()}
        kept = (override for override in small if override.split("=")[0] not in changed)
        contenders[f"`{change}`"] = qbench(*kept, *change.split())
    timings = alternate(contenders, SHORT_TURN, rounds)
    base = timings["none"].median
    rows = [
        {"Change": name, "CPU µs per step": str(each), "Cost": f"{figure(each.median / base)}x"}
        for name, each in timings.items()
    ]
    return Table(f"{title}, as changes to the small workload", rows)


def switches(rounds: int) -> Table:
    return variations("Switches", SWITCHES, rounds)


def shapes(rounds: int) -> Table:
    return variations("Other shapes", SHAPES, rounds)


def tabular(rounds: int) -> Table:
    contenders = {
        "ours": qbench("algo=q_learning", "env=taxi", "epsilon=constant", "epsilon.end=0.1"),
        "taxi": Contender("textbook:episodes", {"gym_id": "Taxi-v4", "lr": 0.1, "gamma": 0.99}),
        "cliff": Contender("textbook:cliff_runs", {}),
    }
    timings = alternate(contenders, SHORT_TURN, rounds)
    command = ["algo=q_learning", "env=cliff", "-m", "seed=range(1000)"]
    cases = {
        "Taxi, CPU µs per step": (timings["ours"], timings["taxi"]),
        "1,000 runs on the cliff, seconds (the whole command; the textbook's scaled from a few)": (
            Timing([command_seconds(command, cores=1) for _ in range(rounds)]),
            Timing([1000 * each / 1e6 for each in timings["cliff"].samples]),
        ),
    }
    rows = [
        {"Case": case, "qbench": str(ours), "Textbook loop": str(textbook)}
        | {"Speed-up": f"{figure(textbook.median / ours.median)}x"}
        for case, (ours, textbook) in cases.items()
    ]
    return Table("Tabular Q-learning, on one core", rows)


def sweep(rounds: int) -> Table:
    command = [*WORKLOADS["small"].overrides(), "steps=50000", "-m", "seed=range(32)"]
    timings = {cores: Timing([]) for cores in (1, 2) if cores <= len(usable_cores())}
    for _ in range(rounds):
        for cores, timing in timings.items():
            timing.samples.append(command_seconds(command, cores))
    rows = [
        {"Cores": str(cores), "Seconds": str(each)}
        | {"Speed-up": f"{figure(timings[1].median / each.median)}x"}
        for cores, each in timings.items()
    ]
    return Table("The whole command for 32 seeds of the small workload, 50,000 steps each", rows)


def memory() -> Table:
    """What each library's buffer allocates for Pong."""
    spec = spec_for("env=pong", "replay.capacity=100000")
    replay = Replay(spec, task_for(spec.env).space, Streams(0, 0).replay)
    ours = sum(array.nbytes for array in state_of({"replay": replay}).values()) / 100_000
    script = "from speed.contenders import sb3; print(sb3.pong_bytes_per_transition())"
    theirs = float(subprocess.check_output([peers_python(), "-c", script], **pinned()))
    row = {"qbench": figure(ours), "SB3": figure(theirs), "Ratio": f"{figure(theirs / ours)}x"}
    return Table("Atari replay, bytes per transition", [row])
