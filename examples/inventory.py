"""Your own environment: order stock each day, against a demand that peaks at the weekend.

python -m bench env=gym env.id=examples.inventory:Inventory-v0 env.kwargs.capacity=8
"""

from typing import Any

import gymnasium as gym
from gymnasium import spaces

Observation = dict[str, int]


class Inventory(gym.Env):
    def __init__(self, capacity: int = 10) -> None:
        self.capacity = capacity
        self.action_space = spaces.Discrete(5)  # units to order
        self.observation_space = spaces.Dict(
            stock=spaces.Discrete(capacity + 1), weekday=spaces.Discrete(7)
        )

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Observation, dict]:
        super().reset(seed=seed)
        self.stock, self.weekday = 0, 0
        return {"stock": self.stock, "weekday": self.weekday}, {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict]:
        self.stock = min(self.stock + action, self.capacity)
        # Draw only from `np_random`, so that the run's seed decides everything.
        sold = min(self.stock, int(self.np_random.poisson(5 if self.weekday >= 5 else 1)))
        self.stock -= sold
        self.weekday = (self.weekday + 1) % 7
        profit = sold - 0.4 * action - 0.05 * self.stock
        return {"stock": self.stock, "weekday": self.weekday}, profit, False, False, {}


gym.register("Inventory-v0", entry_point="examples.inventory:Inventory", max_episode_steps=28)
