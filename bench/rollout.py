"""The loop in short chunks, so that Python can measure, save or stop between them."""

import numpy as np

from bench.compiled import running_seconds
from bench.loop import EPISODE, Agent, Environment, Episodes, play

CHUNK_SECONDS = 0.05
GROWTH = 8


class Rollout:
    """The length of a chunk adapts to the clock on the wall, and never changes a result."""

    def __init__(self, env: Environment, agent: Agent, log: Episodes, chunk: int) -> None:
        self.env, self.agent, self.log, self.chunk = env, agent, log, chunk
        self.seconds = 0.0
        self.collected = bytearray()

    def advance(self, steps: int, episodes: int) -> None:
        """Play at most this many steps and episodes."""
        log = self.log
        started, first_step = running_seconds(), log.clock.steps
        play(self.env, self.agent, log, min(steps, self.chunk), min(episodes, len(log.finished)))
        seconds, taken = running_seconds() - started, log.clock.steps - first_step
        self.seconds += seconds
        affordable = int(CHUNK_SECONDS * taken / max(seconds, 1e-9))
        self.chunk = max(1, min(affordable, max(self.chunk, taken * GROWTH)))
        self.collected += log.finished[: log.count].tobytes()
        log.count = 0

    def episodes(self) -> np.ndarray:
        return np.frombuffer(bytes(self.collected), EPISODE)
