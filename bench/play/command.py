"""`python -m bench evaluate`, `record` and `trace`."""

import argparse
from pathlib import Path

import numpy as np

from bench.errors import Parser
from bench.play.policy import evaluate
from bench.play.record import record
from bench.play.stored import StoredRun
from bench.play.trace import trace

COMMANDS = {
    "evaluate": "Play a stored run's final policy on fresh seeds.",
    "record": "Animate one episode of a stored run's final policy, beside its Q-values.",
    "trace": "Print each step of one update, at some point of a stored run.",
}


def main(argv: list[str]) -> int:
    name, *rest = argv
    given = parser_for(name).parse_args(rest)
    run = StoredRun(given.run, given.trust)
    if name == "evaluate":
        options = {"seed": given.seed, "epsilon": given.epsilon, "trust": given.trust}
        print(summary(run, evaluate(run.folder, given.episodes, **options)))
    elif name == "record":
        out = given.out or Path(f"{run.folder.resolve().name}.webp")
        print(record(run, out, given.steps, given.seed, given.epsilon))
    else:
        print(trace(run, given.step, given.rows))
    return 0


def parser_for(name: str) -> Parser:
    parser = Parser(f"python -m bench {name}", description=COMMANDS[name])
    add = parser.add_argument
    add("run", type=Path, help="a run's folder, STUDY/runs/RUN_ID, or a study with one run")
    add("--trust", action="store_true", help="import the classes and modules that the run names")
    if name == "trace":
        add("--step", type=count, help="default: 1,000 steps after learning starts")
        add("--rows", type=count, default=3, help="transitions to show (default: 3)")
        return parser
    add("--seed", type=natural, default=0, help="each seed gives other episodes (default: 0)")
    add("--epsilon", type=float, help="default: the run's eval.epsilon")
    if name == "evaluate":
        add("--episodes", type=count, default=100, help="default: 100")
    else:
        add("--steps", type=count, default=1000, help="at most this many (default: 1,000)")
        add("--out", type=Path, help="a .webp or .gif file (default: RUN_ID.webp)")
    return parser


def natural(text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least}")
    return int(text)


def count(text: str) -> int:
    return natural(text, least=1)


def summary(run: StoredRun, episodes: np.ndarray) -> str:
    returns, stored = episodes["episode_return"], run.record["results"]["final_return"]
    lines = {"mean return": f"{returns.mean():.6g}"}
    if len(returns) > 1:
        lines["standard error"] = f"{returns.std(ddof=1) / np.sqrt(len(returns)):.3g}"
    lines |= {
        "range": f"{returns.min():.6g} to {returns.max():.6g}",
        "mean length": f"{episodes['length'].mean():.6g}",
        "truncated": str(episodes["truncated"].sum()),
        "stored final_return": "none" if stored is None else f"{stored:.6g}",
    }
    rows = (f"  {name:<21}{value}" for name, value in lines.items())
    return "\n".join([f"{run}: {len(returns)} new episodes", *rows])
