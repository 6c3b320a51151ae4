"""Does our DQN score as Stable-Baselines3's does at the same settings? See docs/peers.md."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pandas as pd

import analysis
from analysis.stats import difference
from bench.sweep.compose import spec_for
from speed.processes import peers_python, pinned
from speed.table import Table
from speed.workloads import Workload

STEPS, EVAL_EVERY, EVAL_EPISODES = 50_000, 5_000, 20
WORKLOADS = [
    Workload(
        env, gym_id, (64, 64), batch_size=64, train_every=4, capacity=STEPS, target_period=250,
        lr=1e-3, epsilon_start=1.0, epsilon_share=0.16, loss="huber", max_grad_norm=10,
    )
    for env, gym_id in (("cartpole", "CartPole-v1"), ("acrobot", "Acrobot-v1"))
]  # fmt: skip
# Fixed before any run, as shares of the range from a random policy's return to a solved one's.
# The two agree if the whole 95% interval on their difference lies within the margin. The mean over
# all evaluations is the primary score, since a single evaluation of DQN is very noisy.
MARGINS = {"mean evaluation": 0.1, "final evaluation": 0.2}


def compare(out: Path, seeds: int) -> Table:
    """Run what is missing from `out`, and give our scores less Stable-Baselines3's."""
    rows = []
    for workload in WORKLOADS:
        ours = scores(run_qbench(workload, seeds, out))
        theirs = scores(*(run_sb3(workload, seed, out) for seed in range(seeds)))
        env = spec_for(f"env={workload.env}").env
        assert env.solved_return is not None and env.random_return is not None
        for score, share in MARGINS.items():
            margin = share * (env.solved_return - env.random_return)
            # As arrays they are not paired: equal seeds mean nothing across libraries.
            gap = difference(ours[score].to_numpy(), theirs[score].to_numpy()).interval
            rows.append(
                {
                    "Environment": workload.gym_id,
                    "Score": score,
                    "qbench": with_interval(*analysis.interval(ours[score].to_numpy())),
                    "SB3": with_interval(*analysis.interval(theirs[score].to_numpy())),
                    "Difference": with_interval(*gap),
                    "Margin": f"±{margin:.0f}",
                    "Verdict": verdict(*gap[1:], margin),
                }
            )
    return Table(f"Parity: means of {seeds} seeds, with 95% intervals", rows)


def verdict(low: float, high: float, margin: float) -> str:
    if -margin < low and high < margin:
        return "equivalent"
    return "different" if low > 0 or high < 0 else "inconclusive"


def with_interval(mean: float, low: float, high: float) -> str:
    return f"{mean:.0f} [{low:.0f}, {high:.0f}]"


def scores(*paths: Path) -> pd.DataFrame:
    """A row for each run, and a column for each score of `MARGINS`."""
    evals = analysis.load(*paths).evals
    curves = evals[evals["step"] > 0].pivot_table("episode_return", "run_id", "step")
    return pd.DataFrame({"mean evaluation": curves.mean(axis=1), "final evaluation": curves[STEPS]})


def run_qbench(workload: Workload, seeds: int, out: Path) -> Path:
    study = out / "qbench" / f"{workload.env}-{seeds}-seeds"
    overrides = [
        *workload.overrides(),
        *(f"steps={STEPS}", f"eval.every={EVAL_EVERY}", f"eval.episodes={EVAL_EPISODES}"),
        *("-m", f"seed=range({seeds})", f"out={study}", "workers=1"),
    ]
    command = [sys.executable, "-m", "bench", *overrides]
    subprocess.run(command, check=True, stdout=sys.stderr, **pinned())
    return study


def run_sb3(workload: Workload, seed: int, out: Path) -> Path:
    folder, staging = out / "sb3" / f"{workload.gym_id}_{seed}", out / "unfinished"
    if not folder.exists():
        print(f"Stable-Baselines3 on {workload.gym_id}, seed {seed}", file=sys.stderr)
        job = {"workload": asdict(workload), "seed": seed, "folder": str(staging)}
        job |= {"steps": STEPS, "every": EVAL_EVERY, "episodes": EVAL_EPISODES}
        command = [peers_python(), "-m", "speed.contenders.sb3", json.dumps(job)]
        subprocess.run(command, check=True, **pinned())
        folder.parent.mkdir(exist_ok=True)
        staging.rename(folder)
    return folder
