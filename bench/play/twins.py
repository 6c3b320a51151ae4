"""The Gymnasium environment that behaves as a run's environment does."""

import os

import gymnasium

from bench.envs.classic import CLASSIC
from bench.envs.gym import make_gym
from bench.spec import AtariEnv, Env, GymEnv


def gymnasium_twin(spec: Env, render: bool) -> gymnasium.Env | None:
    """None for grids and the other finite models that are ours alone."""
    if render:  # pygame would look for a screen and a sound card
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
    if isinstance(spec, AtariEnv):
        from bench.envs.atari import make_atari

        return make_atari(spec, render)
    if isinstance(spec, GymEnv):
        return make_gym(spec, render_mode="rgb_array") if render else make_gym(spec)
    if spec.kind in CLASSIC:
        mode = "rgb_array" if render else None
        return gymnasium.make(CLASSIC[spec.kind].gym_id, -1, render_mode=mode)
    return None
