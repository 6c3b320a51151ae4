"""Q-learning as textbooks write it, with NumPy and Gymnasium."""

from typing import Any

import gymnasium
import numpy as np

from speed.contenders import Advance

EPSILON = 0.1


def episodes(gym_id: str, lr: float, gamma: float) -> Advance:
    """One long run, an episode at a time."""
    env: Any = gymnasium.make(gym_id, max_episode_steps=200)
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    q = np.zeros((env.observation_space.n, env.action_space.n))

    def episode() -> int:
        state, _ = env.reset()
        steps, done = 0, False
        while not done:
            action = rng.integers(q.shape[1]) if rng.random() < EPSILON else np.argmax(q[state])
            next_state, reward, terminated, truncated, _ = env.step(int(action))
            target = reward + (0 if terminated else gamma * np.max(q[next_state]))
            q[state, action] += lr * (target - q[state, action])
            state, steps, done = next_state, steps + 1, terminated or truncated
        return steps

    return episode


def cliff_runs() -> Advance:
    """Counts whole runs of 500 episodes."""

    def run() -> int:
        episode = episodes("CliffWalking-v1", lr=0.5, gamma=1.0)
        for _ in range(500):
            episode()
        return 1

    return run
