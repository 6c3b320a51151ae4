"""The replay buffer, for vectors and pixels alike. It keeps each frame once."""

import numpy as np

from bench.arrays import copy
from bench.compiled import Part
from bench.deep.sum_tree import SumTree
from bench.envs.space import Space
from bench.spec import RunSpec

MIN_PRIORITY = 1e-6  # so that a transition with no error can still be drawn
TRANSITION = np.dtype(
    [
        ("frame", np.int64),  # the number of its observation's newest frame; the next one follows
        ("reward", np.float64),
        ("action", np.int32),
        ("history", np.int64),  # how many of the frames before it are in its stack
        ("terminated", np.bool_),
        ("over", np.bool_),
    ]
)


def capacity_of(spec: RunSpec) -> int:
    if spec.replay.name == "off":
        return spec.algo.batch_size
    return min(spec.replay.capacity, spec.most_steps)


def frame_slots(spec: RunSpec, space: Space) -> int:
    """Every episode needs one more frame than it has steps.

    Large frames get room for episodes of 50 steps. With shorter ones, transitions leave early.
    """
    capacity = capacity_of(spec)
    spare = max(capacity // 50, min(capacity, 2**24 // space.frame_bytes))
    return capacity + spare + space.stack


def replay_bytes(spec: RunSpec, space: Space) -> int:
    tree = 32 if spec.replay.name == "prioritized" else 0
    frames = frame_slots(spec, space) * space.frame_bytes
    return frames + capacity_of(spec) * (TRANSITION.itemsize + tree)


class Batch(Part):
    """Row i is worth rewards[i] + discounts[i] * the value of next_observations[i]."""

    def __init__(self, rows: int, space: Space) -> None:
        self.slots = np.zeros(rows, np.int64)
        self.observations = np.zeros((rows, space.size), space.dtype)
        self.actions = np.zeros(rows, np.int64)
        self.rewards = np.zeros(rows)
        self.discounts = np.zeros(rows)
        self.next_observations = np.zeros((rows, space.size), space.dtype)
        self.weights = np.ones(rows)


class Replay(Part):
    def __init__(self, spec: RunSpec, space: Space, rng: np.random.Generator) -> None:
        self.in_order = spec.replay.name == "off"
        self.prioritized = spec.replay.name == "prioritized"
        self.alpha, self.first_beta = spec.replay.alpha, spec.replay.beta
        self.gamma, self.n_step, self.stack = spec.algo.gamma, spec.n_step, space.stack
        self.rng = rng
        self.transitions = np.zeros(capacity_of(spec), TRANSITION)
        self.frames = np.zeros((frame_slots(spec, space), space.size // space.stack), space.dtype)
        self.tree = SumTree(len(self.transitions) if self.prioritized else 1)
        self.max_priority = 1.0
        self.oldest = self.size = self.frames_added = self.episode_length = 0

    def add(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        if self.size == len(self.transitions):
            self.drop_oldest()
        if self.episode_length == 0:
            self.add_frame(observation)
        slot = self.slot(self.size)
        new = self.transitions[slot]
        new.frame, new.history = self.frames_added - 1, min(self.episode_length, self.stack - 1)
        new.action, new.reward, new.terminated, new.over = action, reward, terminated, over
        self.add_frame(next_observation)
        self.size += 1
        self.episode_length = 0 if over else self.episode_length + 1
        if self.prioritized:
            self.tree.set(slot, self.max_priority)

    def add_frame(self, observation: np.ndarray) -> None:
        slots, width = self.frames.shape
        while self.size:
            oldest = self.transitions[self.oldest]
            if oldest.frame - oldest.history > self.frames_added - slots:
                break
            self.drop_oldest()
        copy(observation[len(observation) - width :], self.frames[self.frames_added % slots])
        self.frames_added += 1

    def drop_oldest(self) -> None:
        if self.prioritized:
            self.tree.set(self.oldest, 0.0)
        self.oldest = self.slot(1)
        self.size -= 1

    def slot(self, age: int) -> int:
        """Where the transition `age` places after the oldest is kept."""
        slot = self.oldest + age
        return slot - len(self.transitions) if slot >= len(self.transitions) else slot

    def sample(self, batch: Batch, progress: float) -> None:
        rows = len(batch.slots)
        if self.prioritized:
            self.sample_by_priority(batch, self.first_beta + (1 - self.first_beta) * progress)
        else:
            for row in range(rows):
                age = row % self.size if self.in_order else int(self.rng.random() * self.size)
                batch.slots[row] = self.slot(age)
        for row in range(rows):
            self.read(batch, row)

    def sample_by_priority(self, batch: Batch, beta: float) -> None:
        """One draw from each equal slice of the total priority (Schaul et al. 2016)."""
        rows = len(batch.slots)
        for row in range(rows):
            batch.weights[row] = (row + self.rng.random()) / rows * self.tree.total()
        self.tree.find(batch.weights, batch.slots)
        least = np.inf
        for row in range(rows):
            least = min(least, self.tree.get(batch.slots[row]))
        for row in range(rows):
            batch.weights[row] = (least / self.tree.get(batch.slots[row])) ** beta

    def set_priorities(self, slots: np.ndarray, errors: np.ndarray) -> None:
        if self.prioritized:
            for row in range(len(slots)):
                priority = (errors[row] + MIN_PRIORITY) ** self.alpha
                self.max_priority = max(self.max_priority, priority)
                self.tree.set(slots[row], priority)

    def read(self, batch: Batch, row: int) -> None:
        """Fold up to `n_step` transitions, stopping at an episode's end or at the newest."""
        slot, newest = batch.slots[row], self.slot(self.size - 1)
        first = last = self.transitions[slot]
        reward, discount = first.reward, self.gamma
        for _ in range(self.n_step - 1):
            if last.terminated or last.over or slot == newest:
                break
            slot = slot + 1 if slot + 1 < len(self.transitions) else 0
            last = self.transitions[slot]
            reward += discount * last.reward
            discount *= self.gamma
        batch.actions[row], batch.rewards[row] = first.action, reward
        batch.discounts[row] = 0.0 if last.terminated else discount
        self.restack(first.frame, first.history, batch.observations[row])
        self.restack(last.frame + 1, last.history + 1, batch.next_observations[row])

    def restack(self, newest: int, history: int, out: np.ndarray) -> None:
        """A stack that reaches back past its episode's start repeats the first frame."""
        slots, width = self.frames.shape
        for back in range(self.stack):
            frame = self.frames[(newest - min(back, history)) % slots]
            copy(frame, out[(self.stack - 1 - back) * width :])
