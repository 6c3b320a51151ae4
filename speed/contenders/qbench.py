"""qbench, through the same `Run` that the command line uses."""

from bench.run import Run, prepare
from bench.sweep.compose import spec_for
from speed.contenders import Advance


def train(overrides: list[str]) -> Advance:
    spec = prepare(spec_for(*overrides, "steps=10000000000", "eval.episodes=0"))
    run = Run(spec)

    def advance() -> int:
        before = run.steps
        run.advance()
        if run.done:
            raise RuntimeError(f"The run ended as {run.outcome().status} while it was timed.")
        return run.steps - before

    while run.steps < spec.algo.warmup + 200:
        advance()
    return advance
