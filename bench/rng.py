"""Named random streams. A stream is keyed by its name, so adding one never shifts another."""

import zlib
from functools import cached_property

import numpy as np


def stream(seed: int, name: str, *key: int) -> np.random.Generator:
    spawn_key = (zlib.crc32(name.encode()), *key)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=spawn_key))


class Streams:
    """A run's generators. Evaluation passes the step as `key`, and so gets streams of its own."""

    def __init__(self, env_seed: int, agent_seed: int, *key: int) -> None:
        self.env_seed, self.agent_seed, self.key = env_seed, agent_seed, key

    @cached_property
    def resets(self) -> np.random.Generator:
        return stream(self.env_seed, "resets", *self.key)

    @cached_property
    def dynamics(self) -> np.random.Generator:
        return stream(self.env_seed, "dynamics", *self.key)

    @cached_property
    def initialisation(self) -> np.random.Generator:
        return stream(self.agent_seed, "initialisation", *self.key)

    @cached_property
    def exploration(self) -> np.random.Generator:
        return stream(self.agent_seed, "exploration", *self.key)

    @cached_property
    def replay(self) -> np.random.Generator:
        return stream(self.agent_seed, "replay", *self.key)

    @cached_property
    def noise(self) -> np.random.Generator:
        return stream(self.agent_seed, "noise", *self.key)
