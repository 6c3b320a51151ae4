"""Making Gymnasium environments, and reading the model of those that have one."""

from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from bench import imports
from bench.envs.finite import Model
from bench.errors import InputError, described
from bench.spec import GymEnv

PROBE_STEPS = 300


class QuickDiscrete(gymnasium.spaces.Discrete):
    """The same answers, ten times sooner. Many environments check their action at every step."""

    def contains(self, x: Any) -> bool:
        return 0 <= x - int(self.start) < int(self.n) if type(x) is int else super().contains(x)


def make_gym(spec: GymEnv, **overrides: Any) -> gymnasium.Env:
    """Without Gymnasium's time limit or order checks: the loop caps, and resets, each episode."""
    try:
        kwargs = spec.kwargs | overrides
        env = gymnasium.make(spec.id, max_episode_steps=-1, disable_env_checker=True, **kwargs)
        env = env.env if type(env) is gymnasium.wrappers.OrderEnforcing else env
        if type(actions := env.action_space) is gymnasium.spaces.Discrete:
            actions.__class__ = QuickDiscrete
        for wrapper in spec.wrappers:
            arguments = dict(wrapper)
            if "_target_" not in arguments:
                raise InputError(f"Each of env.wrappers needs a _target_, but one is {wrapper}.")
            env = imports.load(arguments.pop("_target_"))(env, **arguments)
            if not isinstance(env, gymnasium.Env):
                raise InputError(f"{wrapper['_target_']} in env.wrappers gave no environment.")
    except InputError:
        raise
    except Exception as error:  # environments refuse their arguments in every way, even by assert
        raise InputError(f"Cannot make env.id={spec.id}: {described(error)}") from error
    return env


def registered_cap(env: gymnasium.Env) -> int | None:
    spec = env.unwrapped.spec
    return gymnasium.spec(spec.id).max_episode_steps if spec else None


def model_of(env: gymnasium.Env) -> Model | None:
    """The model in `env.P`, if there is one and the environment really follows it."""
    inner: Any = env.unwrapped
    spaces = (env.observation_space, env.action_space)
    if not hasattr(inner, "P") or not all(
        isinstance(s, gymnasium.spaces.Discrete) and s.start == 0 for s in spaces
    ):
        return None
    start = getattr(inner, "initial_state_distrib", None)
    if start is None:
        starts = {int(env.reset(seed=seed)[0]) for seed in range(PROBE_STEPS)}
        start = np.array([state in starts for state in range(inner.observation_space.n)], float)
        if len(starts) > 1 or not start.any():
            return None
    try:
        model = Model.from_table(inner.P, np.asarray(start, float))
    except (LookupError, TypeError, ValueError, AttributeError):
        return None  # an attribute of that name, but not such a table
    if getattr(inner, "fickle_passenger", False) or not follows(
        env, model
    ):  # Taxi leaves it out of P
        return None
    return replace(model, cells=toy_text_map(inner))


def follows(env: gymnasium.Env, model: Model) -> bool:
    rng = np.random.default_rng(0)
    state, _ = env.reset(seed=0)
    for _ in range(PROBE_STEPS):
        if not 0 <= state < len(model.start):
            return False
        action = int(rng.integers(model.valid_actions[state]))
        listed = [outcome[1:] for outcome in model.outcomes[state, action].tolist() if outcome[0]]
        state, reward, terminated, truncated, _ = env.step(action)
        if truncated or (state, reward, terminated) not in listed:
            return False
        if terminated:
            state, _ = env.reset()
    return True


def toy_text_map(inner: Any) -> tuple[str, ...]:
    """FrozenLake and CliffWalking in the symbols of our own grids, for figures."""
    if type(inner).__name__ == "FrozenLakeEnv":
        return tuple(
            b"".join(row).decode().translate(str.maketrans("FH", ".T")) for row in inner.desc
        )
    if type(inner).__name__ == "CliffWalkingEnv":
        height, width = inner.shape
        return (*["." * width] * (height - 1), "S" + "T" * (width - 2) + "G")
    return ()
