"""A finite model as `states.npz` holds it, and what a policy does in one capped episode of it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from bench.store import Arrays

NEGLIGIBLE = 1e-9
MOST_STEPS = 5_000  # a longer cap counts as this, or a loop could take minutes to play


class Episode(NamedTuple):
    """Exact expectations, with a row for each policy."""

    visits: np.ndarray  # by state and action
    score: np.ndarray  # the undiscounted return
    capped: np.ndarray  # the chance of hitting the cap


class Model:
    def __init__(self, states: Arrays, gamma: float, cap: int) -> None:
        self.gamma, self.cap = gamma, min(cap, MOST_STEPS)
        self.start, self.cells = states["start"], states["cells"].tolist()
        self.optimal_q, self.outcomes = states["optimal_q"], states["outcomes"]
        self.observations, self.reward_noise = states["observations"], states["reward_noise"]
        # The pairs that exist, in states where some policy can come to act.
        self.pairs = ~np.isnan(self.optimal_q)
        self.reachable = self.pairs.any(axis=1)
        self.chance = self.outcomes["probability"] * self.pairs[..., None]
        self.rewards = (self.chance * self.outcomes["reward"]).sum(axis=2)
        goes_on = (self.chance > 0) & ~self.outcomes["terminated"]
        self.step_rewards = (self.chance * goes_on * self.outcomes["reward"]).sum(axis=2)
        pair = np.nonzero(goes_on.reshape(self.pairs.size, -1))[0]
        self.moves = sparse.csr_array(
            (self.chance[goes_on], (pair, self.outcomes["next_state"][goes_on])),
            shape=(self.pairs.size, len(self.start)),
        )

    def values(self, q: np.ndarray) -> np.ndarray:
        """The best action's value, and NaN in a state that cannot be reached."""
        return np.fmax.reduce(np.where(self.pairs, q, np.nan), axis=-1)

    def policy(self, q: np.ndarray, epsilon: float | np.ndarray = 0.0) -> np.ndarray:
        """ε-greedy action probabilities, with ties shared equally as the agents share them."""
        best = self.pairs & (q == self.values(q)[..., None])
        return (1 - epsilon) * _shares(best) + epsilon * _shares(self.pairs)

    def play(self, policies: np.ndarray) -> Episode:
        """Carry the chance of being in each state forward, one step at a time."""
        policies = policies.reshape(-1, *self.pairs.shape)
        here = np.tile(self.start, (len(policies), 1))
        steps = sparse.block_diag([self._step(policy) for policy in policies], "csr").T
        stays = np.zeros_like(here)
        for _ in range(self.cap):
            stays += here
            here = (steps @ here.ravel()).reshape(here.shape)
            if here.sum() < NEGLIGIBLE:
                break
        visits = stays[..., None] * policies
        return Episode(visits, (visits * self.rewards).sum(axis=(1, 2)), here.sum(axis=1))

    def _step(self, policy: np.ndarray) -> sparse.csr_array:
        """The chance of each next state, by state."""
        state, action = np.nonzero(policy)
        pair = state * policy.shape[1] + action
        shape = (len(policy), policy.size)
        return sparse.csr_array((policy[state, action], (state, pair)), shape=shape) @ self.moves

    @cached_property
    def optimal_policy(self) -> np.ndarray:
        # Rounded, so that equally good actions tie.
        return self.policy(self.optimal_q.round(11))

    @cached_property
    def optimal(self) -> Episode:
        return self.play(self.optimal_policy)

    @cached_property
    def random(self) -> Episode:
        return self.play(_shares(self.pairs))

    @cached_property
    def pay_for_looping(self) -> float:
        """What a step earns an optimal policy that mostly hits the cap; 0 for one that ends."""
        visits, _, capped = self.optimal
        return float((visits * self.step_rewards).sum() / visits.sum()) if capped[0] > 0.5 else 0.0

    @cached_property
    def best_score(self) -> float:
        """The highest expected return within the cap, whatever γ is."""
        values = np.zeros(len(self.start))
        for _ in range(self.cap):
            q = self.rewards + (self.moves @ values).reshape(self.pairs.shape)
            values, earlier = np.nan_to_num(self.values(q)), values
            if np.abs(values - earlier).max() < NEGLIGIBLE:
                break
        return float(self.start @ values)

    @cached_property
    def steps_to_goal(self) -> float:
        """The fewest in which any start can lead to the best-paid ending."""
        ends = (self.chance > 0) & self.outcomes["terminated"]
        rewards = np.where(ends, self.outcomes["reward"], -np.inf)
        finishes = (ends & (rewards == rewards.max())).any(axis=(1, 2))
        starts, graph = np.flatnonzero(self.start), self._step(_shares(self.pairs))
        steps = sparse.csgraph.dijkstra(graph, indices=starts, unweighted=True, min_only=True)
        return float(1 + steps[finishes].min(initial=np.inf))

    def noise(self, next_actions: np.ndarray | None = None) -> np.ndarray:
        """By state and action, the mean |TD error| that remains when Q is Q*.

        SARSA's target also varies with the action that it draws from `next_actions`.
        """
        q = np.nan_to_num(self.optimal_q, posinf=0, neginf=0)
        if next_actions is None:
            q, next_actions = np.nan_to_num(self.values(q))[:, None], np.ones((len(q), 1))
        after = self.outcomes["next_state"]
        discount = self.gamma * ~self.outcomes["terminated"]
        targets = self.outcomes["reward"][..., None] + discount[..., None] * q[after]
        ends = self.outcomes["terminated"][..., None]
        weights = self.chance[..., None] * np.where(ends, 1 / q.shape[1], next_actions[after])
        errors = targets - (weights * targets).sum(axis=(2, 3), keepdims=True)
        # The mean of |error + a normal reward noise|.
        sigma = np.maximum(self.reward_noise, NEGLIGIBLE**2)[:, None, None, None]
        z = errors / sigma / np.sqrt(2)
        sizes = errors * special.erf(z) + sigma * np.sqrt(2 / np.pi) * np.exp(-(z**2))
        return (weights * sizes).sum(axis=(2, 3)).round(12)


def _shares(chosen: np.ndarray) -> np.ndarray:
    return chosen / np.maximum(chosen.sum(axis=-1, keepdims=True), 1)
