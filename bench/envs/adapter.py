"""Any Gymnasium environment with discrete actions, as the loop sees it."""

import json
import math
import zlib
from array import array
from typing import Any

import gymnasium
import numpy as np

from bench.envs.observations import Flattener
from bench.errors import InputError, NotRestorable, ProtocolError

RESET = -1  # in a history of actions


def flattener_for(env: gymnasium.Env, stack: int, name: str) -> Flattener:
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        kind = "continuous" if isinstance(env.action_space, gymnasium.spaces.Box) else "structured"
        raise InputError(
            f"{name} has {kind} actions ({type(env.action_space).__name__}), but value-based "
            "agents need Discrete ones. Choose another environment, or wrap this one."
        )
    return Flattener(env.observation_space, stack, int(env.action_space.n))


class Adapter:
    """Most environments cannot be copied, so this one is restored by replaying its history.

    A checksum of all that it returned shows whether the replay was exact. Where episodes are
    independent, the history starts at the last reset.
    """

    def __init__(
        self,
        env: Any,
        flattener: Flattener,
        resets: np.random.Generator,
        independent_episodes: bool,
    ) -> None:
        self.env, self.flattener, self.resets = env, flattener, resets
        self.first_action = int(env.action_space.start)
        self.independent_episodes = independent_episodes
        self.forget()

    def forget(self) -> None:
        self.history = array("i")
        self.resets_before = self.resets.bit_generator.state
        self.checksum, self.reward_sum = 0, 0.0

    def reset(self) -> np.ndarray:
        if self.independent_episodes:
            self.forget()
        self.history.append(RESET)
        observation, _ = self.env.reset(seed=int(self.resets.integers(2**31)))
        stacked = self.flattener.start(observation)
        self.checksum = zlib.crc32(self.flattener.newest, self.checksum)
        return stacked

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool]:
        self.history.append(action)
        observation, given, terminated, truncated, info = self.env.step(self.first_action + action)
        try:
            reward = float(given)
        except (TypeError, ValueError):
            reward = math.nan
        if not math.isfinite(reward):
            raise ProtocolError(f"The environment's reward is {given!r}, not a finite number.")
        stacked = self.flattener.push(observation)
        self.checksum = zlib.crc32(self.flattener.newest, self.checksum)
        self.reward_sum += reward
        over = bool(terminated or truncated)
        return stacked, reward, bool(terminated or info.get("life_lost")), over

    def state(self) -> dict[str, np.ndarray]:
        return {
            "history": np.array(self.history),
            "resets": np.array(json.dumps(self.resets_before)),
            "check": np.array([self.checksum, self.reward_sum]),
        }

    def restore(self, state: dict[str, np.ndarray]) -> None:
        self.resets.bit_generator.state = json.loads(state["resets"].item())
        self.forget()
        history, over = state["history"].tolist(), False
        for action in history:
            if action == RESET:
                self.reset()
                over = False
            elif not over:
                over = self.step(action)[3]
        if (
            len(self.history) != len(history)
            or [self.checksum, self.reward_sum] != state["check"].tolist()
        ):
            raise NotRestorable("the environment gave other results for the same seeds and actions")
