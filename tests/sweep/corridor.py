"""An environment that misbehaves on request, for as long as a file exists."""

import os
import random
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np


class Corridor(gym.Env):
    action_space = gym.spaces.Discrete(2)

    def __init__(self, fault="none", flag="", after=30, discrete=False):
        self.fault, self.flag, self.after, self.discrete = fault, Path(flag), after, discrete
        box = gym.spaces.Box(0, 1, (2,))
        self.observation_space = gym.spaces.Discrete(8) if discrete else box
        self.steps = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position = int(self.np_random.integers(1, 7))
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        self.position += 2 * action - 1
        observation, reward = self.observe(), self.position / 7
        if self.steps > self.after and self.flag.exists():
            observation, reward = self.misbehave(observation, reward)
        return observation, reward, self.position in (0, 7), False, {}

    def observe(self):
        return self.position if self.discrete else np.float32([self.position / 7, 1])

    def misbehave(self, observation, reward):
        if self.fault == "raise":
            raise RuntimeError("the corridor collapsed")
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault in ("crawl", "hang"):
            self.flag.with_suffix(".reached").touch()
            time.sleep(0.005 if self.fault == "crawl" else 600)
        if self.fault == "unseeded":
            reward += random.random()
        wrong = {"nan_entry": observation * np.nan, "shape": np.zeros(5), "outside": 99}
        return wrong.get(self.fault, observation), np.nan if self.fault == "nan_reward" else reward


gym.register("Corridor-v0", entry_point=Corridor, max_episode_steps=20)
