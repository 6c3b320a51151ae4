"""One update, symbol by symbol. Every number is read from the code that trains."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bench import measures
from bench.compiled import attributes_of
from bench.deep.agent import DQN
from bench.envs.space import Space
from bench.errors import InputError
from bench.loop import play
from bench.play.stored import StoredRun
from bench.run import Run
from bench.spec import TABULAR
from bench.tabular.agent import Tabular

STEPS_INTO_LEARNING = 1000  # by default, so that the values are no longer the initial ones
LOSSES = {
    "squared": "δ² / 2",
    "huber": "Huber(δ)",
    "categorical": "cross-entropy",
    "quantile": "quantile Huber",
}
Lines = dict[str, Any]


def trace(stored: StoredRun, step: int | None, rows: int) -> str:
    """Train the run again up to `step`, since its replay is not stored, and update from there."""
    spec, last = stored.spec, stored.record["results"]["steps"] - 1
    if spec.algo.agent not in ("dqn", *TABULAR) or spec.algo.agent == "monte_carlo":
        raise InputError(f"{spec.algo.name} makes no TD update. Trace a DQN, Q-learning or SARSA.")
    if step is None:
        step = min(last, STEPS_INTO_LEARNING + spec.algo.warmup * (spec.algo.agent == "dqn"))
    if not 1 <= step <= last:
        raise InputError(f"Step {step} is outside this run. Give --step from 1 to {last}.")
    run = Run(spec)
    while run.steps < step and not run.agent.diverged:
        run.training.advance(step - run.steps, step)
    if isinstance(run.agent, DQN):
        sections = network_update(run, rows)
    else:
        sections = table_updates(run, min(rows, last + 1 - step))
    scale = stored.spec.algo.reward_scale
    scaled = f" Rewards and values are scaled by {scale:g}." if scale != 1 else ""
    heading = f"{stored}, after step {step}.{scaled}"
    return "\n\n".join([heading, *(section(title, lines) for title, lines in sections)])


def network_update(run: Run, rows: int) -> Iterator[tuple[str, Lines]]:
    agent, spec = run.agent, run.spec
    assert isinstance(agent, DQN)
    measures.take(agent.tally, 1.0)
    agent.learn()
    batch, head = agent.batch, agent.head
    scorer = "Q⁻" if agent.has_target else "Q"
    loss = LOSSES[spec.algo.loss if spec.head.name == "scalar" else spec.head.name]
    for row in range(min(rows, len(batch.actions))):
        action = batch.actions[row]
        lines = {
            "s": shown(batch.observations[row], run.task.space),
            "a": action,
            "r" if spec.n_step == 1 else f"r, over up to {spec.n_step} steps": batch.rewards[row],
            "s′": shown(batch.next_observations[row], run.task.space),
            "γ, or 0 if terminated" if spec.n_step == 1 else "γ, compounded": batch.discounts[row],
            "Q(s, ·)": agent.now.q[row],
            **({"Q(s′, ·)": agent.picking.q[row]} if agent.double else {}),
            f"{scorer}(s′, ·)": agent.scoring.q[row],
            f"a′ = argmax {'Q' if agent.double else scorer}(s′, ·)": head.next_actions[row],
            f"y = r + γ {scorer}(s′, a′)": head.targets[row],
            "δ = y − Q(s, a)": head.td_errors[row],
            f"loss = {loss}": head.losses[row],
            **({"importance weight": batch.weights[row]} if agent.replay.prioritized else {}),
            "Q(s, a) afterwards": agent.q_values(batch.observations[row], True)[action],
        }
        yield f"Row {row + 1} of {len(batch.actions)}", lines
    whole = {
        "L = mean loss": np.mean(batch.weights * head.losses),
        "‖∇L‖, before clipping": measures.take(agent.tally, 1.0)["grad_norm"],
        "learning rate": agent.learning.rate(),
    }
    yield "The whole batch", whole


class Watched(Tabular):
    """The same agent and the same tables, interpreted, so that each update can be seen."""

    def __init__(self, agent: Tabular, space: Space) -> None:
        vars(self).update(attributes_of(agent))
        self.space = space
        self.lines: Lines = {}

    def observe(
        self,
        observation: np.ndarray,
        action: int,
        reward: float,
        next_observation: np.ndarray,
        terminated: bool,
        over: bool,
    ) -> None:
        seen_reward, ends = self.learning.signal(reward, terminated, over)
        self.lines = {
            "s": shown(observation, self.space),
            "a": action,
            "r": seen_reward,
            "s′": shown(next_observation, self.space),
            "γ, or 0 if terminated": 0.0 if ends else self.gamma,
            "Q(s, ·)": self.values(observation).copy(),
            "Q(s′, ·)": self.values(next_observation).copy(),
        }
        super().observe(observation, action, reward, next_observation, terminated, over)

    def update(self, row: int, table: int, action: int, target: float) -> None:
        before = self.q[row, table, action]
        super().update(row, table, action, target)
        q = f"Q{'₁₂'[table] if self.double else ''}(s, a)"
        self.lines |= {
            "y = r + γ V(s′)": target,
            q: before,
            f"δ = y − {q}": target - before,
            f"{q} afterwards": self.q[row, table, action],
        }


def table_updates(run: Run, rows: int) -> Iterator[tuple[str, Lines]]:
    assert isinstance(run.agent, Tabular)
    watched = Watched(run.agent, run.task.space)
    for _ in range(rows):
        play(run.env, watched, run.log, 1, 1)
        run.log.count = 0
        yield f"Step {run.steps}", watched.lines


def shown(observation: np.ndarray, space: Space) -> Any:
    if space.is_image:
        return f"{'×'.join(map(str, space.image_shape))} pixels, mean {observation.mean():.2f}"
    return observation.copy() if space.size > 1 else observation[0]


def section(title: str, lines: Lines) -> str:
    def text(value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"({', '.join(map(text, value))})"
        return value if isinstance(value, str) else f"{value:.6g}"

    return "\n".join([title, *(f"  {symbol:<24}{text(value)}" for symbol, value in lines.items())])
