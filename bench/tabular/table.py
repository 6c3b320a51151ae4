"""From an observation to a row of values: through bins, then directly or by a hash table."""

import math

import numpy as np

from bench.compiled import Part
from bench.envs.space import Space
from bench.errors import InputError
from bench.spec import RunSpec

MAX_DENSE_ROWS = 2**18
UNSEEN = 0  # the row that stands for every state a sparse table has not met
GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def bins_of(spec: RunSpec, space: Space) -> np.ndarray:
    """For each dimension. A discrete one has a bin for each of its values."""
    algo, env, continuous = spec.algo.name, spec.env, space.sizes == 0
    if not continuous.any():
        bins = space.sizes
    elif space.is_image:
        raise InputError(f"{algo} keeps a table, but {env.name} shows images. Use algo=dqn.")
    elif env.bins is None:
        raise InputError(
            f"{algo} needs a finite state space, but {env.name} has {continuous.sum()} continuous "
            "dimensions. Give it env.bins, or use algo=dqn."
        )
    elif not isinstance(env.bins, int) and len(env.bins) != space.size:
        raise InputError(f"env.bins has {len(env.bins)} entries. Give one number, or {space.size}.")
    elif not space.is_bounded:
        raise InputError(f"{env.name} has an unbounded dimension. Give env.low and env.high.")
    else:
        bins = np.where(continuous, env.bins, space.sizes)
    if math.prod(bins.tolist()) >= 2**63:
        raise InputError(
            f"{env.name} has more than 2^63 states. Give it fewer env.bins, or use algo=dqn."
        )
    return bins


def rows_of(spec: RunSpec, bins: np.ndarray) -> int:
    """A sparse table needs a row for each step and each start, at most."""
    states = math.prod(bins.tolist())
    if states <= MAX_DENSE_ROWS:
        return states
    return 1 + min(states, 2 * spec.most_steps)


class Index(Part):
    def __init__(self, spec: RunSpec, space: Space) -> None:
        self.bins = bins_of(spec, space)
        self.low, self.per_unit = space.low, self.bins / space.spans
        self.is_direct = space.size == 1 and bool(space.sizes[0] > 0)
        self.is_sparse = math.prod(self.bins.tolist()) > MAX_DENSE_ROWS
        self.capacity = rows_of(spec, self.bins)
        self.used = 1
        self.bits = (2 * self.capacity).bit_length() if self.is_sparse else 0
        self.buckets = np.zeros(1 << self.bits, np.int64)  # rows, by open addressing
        self.states = np.zeros(self.capacity if self.is_sparse else 0, np.int64)

    def state(self, observation: np.ndarray) -> int:
        """Values beyond the bounds fall in the outermost bins."""
        if self.is_direct:
            return int(observation[0])
        state = 0
        for i in range(len(self.bins)):
            position = (observation[i] - self.low[i]) * self.per_unit[i]
            position = position if position > 0 else 0.0  # unlike max, this also stops a NaN
            state = state * self.bins[i] + int(min(position, self.bins[i] - 1))
        return state

    def row(self, observation: np.ndarray, claim: bool) -> int:
        state = self.state(observation)
        return self.look_up(state, claim) if self.is_sparse else state

    def look_up(self, state: int, claim: bool) -> int:
        bucket = np.int64(np.uint64(state) * GOLDEN >> np.uint64(64 - self.bits))
        while self.buckets[bucket] != UNSEEN and self.states[self.buckets[bucket]] != state:
            bucket = (bucket + 1) & (len(self.buckets) - 1)
        if claim and self.buckets[bucket] == UNSEEN:
            self.buckets[bucket], self.states[self.used] = self.used, state
            self.used += 1
        return int(self.buckets[bucket])
