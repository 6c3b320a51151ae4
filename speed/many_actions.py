"""CartPole with 18 actions, as many as Atari's full set. Importing this registers it."""

import gymnasium


def many_actions() -> gymnasium.Env:
    cartpole = gymnasium.make("CartPole-v1").unwrapped
    return gymnasium.wrappers.TransformAction(
        cartpole, lambda action: action % 2, gymnasium.spaces.Discrete(18)
    )


gymnasium.register("ManyActions-v0", f"{__name__}:many_actions", max_episode_steps=500)
