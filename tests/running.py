"""Running a configuration in this process, and small environments whose answers are known."""

import gymnasium
import numpy as np

from bench.run import Run, prepare
from bench.sweep.compose import spec_for


def spec(*overrides):
    """Later overrides replace earlier ones; each argument may hold several."""
    pairs = dict(text.split("=", 1) for group in overrides for text in group.split())
    return prepare(spec_for(*(f"{key}={value}" for key, value in pairs.items())))


def start(*overrides):
    return Run(spec(*overrides))


def finish(run):
    while not run.done:
        run.advance()
    return run.outcome()


def train(*overrides):
    return finish(start(*overrides))


def assert_same_learning(one, other):
    np.testing.assert_equal(one.tables["episodes"], other.tables["episodes"])
    np.testing.assert_equal(one.policy, other.policy)
    assert one.results["final_return"] == other.results["final_return"]


def register(env_class, **options):
    """The overrides that run `env_class`."""
    name = f"{env_class.__name__}-v0"
    if name not in gymnasium.registry:
        gymnasium.register(name, env_class, **options)
    return f"env=gym env.id={name}"


class TableEnv(gymnasium.Env):
    """Plays the subclass's deterministic `P` from state 0."""

    def __init__(self):
        self.observation_space = gymnasium.spaces.Discrete(len(self.P))
        self.action_space = gymnasium.spaces.Discrete(len(self.P[0]))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0
        return self.state, {}

    def step(self, action):
        ((_, self.state, reward, terminated),) = self.P[self.state][action]
        return self.state, reward, terminated, False, {}


def table_env(name, moves):
    """`moves[state][action]` is (next state, reward, terminated)."""
    table = {s: {a: [(1.0, *move)] for a, move in enumerate(row)} for s, row in enumerate(moves)}
    return register(type(name, (TableEnv,), {"P": table}))
