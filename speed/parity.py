"""Does our DQN score as Stable-Baselines3's does at the same settings? See docs/peers.md."""

import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from speed.processes import peers_python, pinned
from speed.workloads import Workload

SEEDS, STEPS, EVAL_EVERY, EVAL_EPISODES = 10, 50_000, 5_000, 20
WORKLOADS = [
    Workload(
        env, gym_id, (64, 64), batch_size=64, train_every=4, capacity=STEPS, target_period=250,
        lr=1e-3, epsilon_start=1.0, epsilon_share=0.16,
    )
    for env, gym_id in (("cartpole", "CartPole-v1"), ("acrobot", "Acrobot-v1"))
]  # fmt: skip
# Fixed before any run, as shares of the range from a random policy's return to a solved one's.
# The two agree if the whole 95% interval on their difference lies within the margin. The mean over
# all evaluations is the primary score, since a single evaluation of DQN is very noisy.
MARGINS = {"mean evaluation": 0.1, "final evaluation": 0.2}


def run_sb3(out: Path) -> None:
    for workload in WORKLOADS:
        for seed in range(SEEDS):
            folder = out / "sb3" / f"{workload.gym_id}_{seed}"
            if folder.exists():
                continue
            print(f"Stable-Baselines3 on {workload.gym_id}, seed {seed}", file=sys.stderr)
            staging = out.parent / f"{out.name}-unfinished"
            job = {"workload": asdict(workload), "seed": seed, "folder": str(staging)}
            job |= {"steps": STEPS, "every": EVAL_EVERY, "episodes": EVAL_EPISODES}
            command = [peers_python(), "-m", "speed.contenders.sb3", json.dumps(job)]
            subprocess.run(command, check=True, **pinned())
            folder.parent.mkdir(parents=True, exist_ok=True)
            staging.rename(folder)
