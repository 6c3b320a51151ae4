"""A stored run's final policy, from Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from bench.envs.adapter import flattener_for
from bench.envs.observations import Flattener
from bench.errors import InputError
from bench.evaluation import Evaluation
from bench.exploration import greedy
from bench.play.stored import StoredRun, changed
from bench.play.twins import gymnasium_twin
from bench.spec import Eval

if TYPE_CHECKING:
    import torch

# Training's evaluations are keyed by one number, the step. These have two, and so are all new.
FRESH = 0


class Policy:
    """A function from an observation, as the environment gives it, to the greedy action.

    With a frame stack it remembers earlier observations: call `reset` when an episode starts.
    """

    def __init__(self, run: StoredRun, seed: int) -> None:
        self.agent, self.reward_scale = run.agent(), run.spec.algo.reward_scale
        self.ties = np.random.default_rng(seed)
        self.first_action, space = 0, run.task.space
        if twin := gymnasium_twin(run.spec.env, render=False):
            with twin:
                self.flattener = flattener_for(twin, space.stack, run.spec.env.name)
                self.first_action = int(getattr(twin.action_space, "start", 0))
        else:
            self.flattener = Flattener(spaces.Discrete(space.sizes[0]), 1, space.n_actions)
        self.reset()

    def reset(self) -> None:
        self.show = self.flattener.start

    def values(self, observation: Any) -> np.ndarray:
        """Q(s, ·), in the units of the score."""
        stacked, self.show = self.show(observation), self.flattener.push
        return self.agent.values(stacked) / np.float64(self.reward_scale)

    def __call__(self, observation: Any) -> int:
        return self.first_action + greedy(self.values(observation), self.ties)


def load_policy(run: str | Path, *, trust: bool = False, seed: int = 0) -> Policy:
    """`seed` breaks ties between equally good actions."""
    return Policy(StoredRun(run, trust), seed)


def to_torch(run: str | Path, *, trust: bool = False) -> "torch.nn.Module":
    """A module from a batch of observations to their Q-values."""
    from bench.play.export import QValues

    return QValues(StoredRun(run, trust)).eval()


def evaluate(
    run: str | Path,
    episodes: int = 100,
    *,
    seed: int = 0,
    epsilon: float | None = None,
    trust: bool = False,
) -> np.ndarray:
    """Play new episodes, and return a record for each with the columns of the `evals` table."""
    stored = StoredRun(run, trust)
    settings = evaluation_settings(stored, episodes, epsilon)
    spec = changed(stored.spec, eval=settings)
    evaluation = Evaluation(spec, stored.task, stored.agent(), 8, FRESH, seed)
    while not evaluation.done:
        evaluation.advance()
    results = stored.record["results"]
    return evaluation.rows(results["steps"], results["episodes"])


def evaluation_settings(run: StoredRun, episodes: int, epsilon: float | None) -> Eval:
    epsilon = run.spec.eval.epsilon if epsilon is None else epsilon
    if not 1 <= episodes <= 1_000_000:
        raise InputError(f"Cannot play {episodes} episodes. Give from 1 to 1,000,000.")
    if not 0 <= epsilon <= 1:
        raise InputError(f"epsilon={epsilon} is not a probability. Give it from 0 to 1.")
    return changed(run.spec.eval, episodes=episodes, epsilon=float(epsilon))
