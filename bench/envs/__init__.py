"""Environments, compiled where they can be. Gymnasium is imported only for those that need it."""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bench.envs.classic import CLASSIC
from bench.envs.finite import FiniteEnv, Model, max_bias
from bench.envs.grid import grid_model
from bench.envs.space import Space
from bench.errors import InputError
from bench.rng import Streams
from bench.spec import AtariEnv, Env, GridEnv, GymEnv

if TYPE_CHECKING:
    from bench.loop import Environment

DEFAULT_CAP = 1000  # for an environment with no limit of its own, so that evaluation always ends


@dataclass(frozen=True, eq=False)
class Task:
    """What is the same for every run on an environment, and how to make one for a run."""

    space: Space
    make: Callable[[Streams], "Environment"]
    model: Model | None = None
    max_steps: int = DEFAULT_CAP


@functools.lru_cache(maxsize=32)
def task_for(spec: Env) -> Task:
    if isinstance(spec, GymEnv | AtariEnv):
        task = _gymnasium_task(spec)
    elif isinstance(spec, GridEnv):
        task = _finite_task(grid_model(spec))
    elif spec.kind == "max_bias":
        task = _finite_task(max_bias())
    else:
        physics = CLASSIC[spec.kind]
        task = Task(physics.space, lambda streams: physics(streams.resets))
    space = _with_bounds(task.space, spec)
    return replace(task, space=space, max_steps=spec.max_steps or task.max_steps)


def _finite_task(model: Model) -> Task:
    return Task(
        model.space, lambda streams: FiniteEnv(model, streams.resets, streams.dynamics), model
    )


def _gymnasium_task(spec: GymEnv | AtariEnv) -> Task:
    from bench.envs import adapter, gym

    if isinstance(spec, AtariEnv):
        from bench.envs.atari import make_atari

        create, name, independent = functools.partial(make_atari, spec), spec.game, True
    else:
        create, name = functools.partial(gym.make_gym, spec), spec.id
        independent = spec.independent_episodes

    def make(streams: Streams) -> "Environment":
        env = create()
        flattener = adapter.flattener_for(env, spec.frame_stack, name)
        adapted = adapter.Adapter(env, flattener, streams.resets, independent)
        weakref.finalize(adapted, env.close)  # each evaluation makes one, which may hold a process
        return adapted

    with create() as env:
        task = Task(adapter.flattener_for(env, spec.frame_stack, name).space, make)
        is_plain = isinstance(spec, GymEnv) and spec.compile_table and not spec.wrappers
        if is_plain and spec.frame_stack == 1 and (model := gym.model_of(env)):
            task = _finite_task(model)
    return replace(task, max_steps=gym.registered_cap(env) or DEFAULT_CAP)


def _with_bounds(space: Space, spec: Env) -> Space:
    """`env.low` and `env.high` replace the bounds that bins and `net.normalize` use."""
    bounds = {"low": space.low, "high": space.high}
    for key, given in (("low", spec.low), ("high", spec.high)):
        if given is not None:
            if len(given) * space.stack != space.size:
                raise InputError(
                    f"env.{key} has {len(given)} entries, but {spec.name} has "
                    f"{space.size // space.stack} dimensions. Give one for each."
                )
            bounds[key] = np.where(space.sizes > 0, bounds[key], np.tile(given, space.stack))
    if (spec.low or spec.high) and (bounds["low"] >= bounds["high"]).any():
        raise InputError("Each entry of env.low must be below its entry in env.high.")
    return replace(space, low=bounds["low"], high=bounds["high"])
