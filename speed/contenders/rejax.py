"""rejax's DQN, compiled before it is timed. This runs in the peers' environment."""

import warnings
from typing import Any

import jax
from rejax import DQN

from speed.contenders import Advance
from speed.workloads import Workload

warnings.filterwarnings("ignore", "Explicitly requested dtype int64")  # gymnax asks for it


def train(workload: dict[str, Any], seeds: int) -> Advance:
    """Steps are counted over all the seeds, which train together under `vmap`."""
    settings = Workload(**workload)
    dqn = DQN.create(
        env=settings.gym_id,
        agent_kwargs={"activation": "relu"},
        ddqn=False,
        num_envs=settings.train_every,  # it updates once for each step of all its environments
        batch_size=settings.batch_size,
        buffer_size=settings.capacity,
        fill_buffer=settings.warmup,
        learning_rate=settings.lr,
        target_update_freq=settings.target_period,
        polyak=0.0,
        eps_start=settings.epsilon_start,
        eps_end=settings.epsilon_end,
    )
    dqn = dqn.replace(agent=dqn.agent.clone(hidden_layer_sizes=tuple(settings.hidden)))
    iterations = 1000 // seeds

    def chunk(state: Any) -> Any:
        return jax.lax.fori_loop(0, iterations, lambda _, state: dqn.train_iteration(state), state)

    key = jax.random.PRNGKey(0)
    if seeds == 1:
        state, step = jax.jit(dqn.init_state)(key), jax.jit(chunk)
    else:
        state = jax.jit(jax.vmap(dqn.init_state))(jax.random.split(key, seeds))
        step = jax.jit(jax.vmap(chunk))
    # Weakly typed numbers in the first state would make the second call compile again.
    state = jax.tree.map(lambda leaf: leaf.astype(leaf.dtype), state)

    def advance() -> int:
        nonlocal state
        state = jax.block_until_ready(step(state))
        return seeds * iterations * settings.train_every

    while state.global_step.min() <= settings.warmup:
        advance()
    return advance
