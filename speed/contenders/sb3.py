"""Stable-Baselines3's DQN. This runs in the peers' environment."""

import json
import sys
from pathlib import Path
from typing import Any

import ale_py
import gymnasium
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.atari_wrappers import AtariWrapper
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from speed.contenders import Advance
from speed.workloads import WORKLOADS, Workload

gymnasium.register_envs(ale_py)
ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


def train(workload: dict[str, Any]) -> Advance:
    settings = Workload(**workload)
    # Given only an id, it would build the environment with rendering on, which is much slower.
    model = build(settings, gymnasium.make(settings.gym_id), seed=0)
    model.learn(settings.warmup + 200)

    def advance() -> int:
        before = model.num_timesteps
        model.learn(25 * settings.train_every, reset_num_timesteps=False)
        return model.num_timesteps - before

    return advance


def train_with_logs(
    workload: dict[str, Any], seed: int, steps: int, every: int, episodes: int, folder: str
) -> None:
    """One run, logged as RL Baselines3 Zoo does."""
    settings = Workload(**workload)
    Path(folder).mkdir(parents=True, exist_ok=True)
    model = build(settings, Monitor(gymnasium.make(settings.gym_id), f"{folder}/0"), seed)
    evaluation_env = Monitor(gymnasium.make(settings.gym_id))
    evaluation_env.reset(seed=1_000_000 + seed)
    evaluation = EvalCallback(
        evaluation_env, n_eval_episodes=episodes, eval_freq=every, log_path=folder, verbose=0
    )
    model.learn(steps, evaluation)


def pong_bytes_per_transition() -> float:
    pong = WORKLOADS["pong"]
    buffer = build(pong, gymnasium.make(pong.gym_id), seed=0).replay_buffer
    return sum(getattr(each, "nbytes", 0) for each in vars(buffer).values()) / pong.capacity


def build(workload: Workload, env: Any, seed: int) -> DQN:
    torch.set_num_threads(1)
    is_atari = "NoFrameskip" in workload.gym_id
    if is_atari:
        env = VecFrameStack(DummyVecEnv([lambda game=env: AtariWrapper(game)]), 4)
    model = DQN(
        "CnnPolicy" if is_atari else "MlpPolicy",
        env,
        # The 512 units of its Nature CNN are part of the feature extractor.
        policy_kwargs={"net_arch": [] if is_atari else list(workload.hidden)},
        learning_rate=workload.lr,
        buffer_size=workload.capacity,
        learning_starts=workload.warmup,
        batch_size=workload.batch_size,
        train_freq=workload.train_every,
        target_update_interval=workload.target_period,
        exploration_initial_eps=workload.epsilon_start,
        exploration_final_eps=workload.epsilon_end,
        exploration_fraction=workload.epsilon_share,
        seed=seed,
        device=workload.device,
    )
    model.set_logger(Logger(None, []))
    return model


if __name__ == "__main__":
    train_with_logs(**json.loads(sys.argv[1]))
