"""One run: train in chunks, and measure and evaluate between them."""

import sys
import time
from typing import Any

import numpy as np

from bench import measures, truth
from bench.build import build_agent, policy_of
from bench.clock import Clock
from bench.deep.agent import DQN
from bench.envs import task_for
from bench.envs.finite import FiniteEnv
from bench.evaluation import EVALUATION, Evaluation
from bench.loop import Episodes
from bench.prepare import memory_needed, prepare
from bench.rng import Streams
from bench.rollout import Rollout
from bench.spec import Log, RunSpec
from bench.state import State, restore, state_of, under
from bench.store import Arrays, Outcome
from bench.tabular.agent import Tabular

__all__ = ["Run", "memory_needed", "prepare"]

ADVANCE_SECONDS = 0.1
NEVER = sys.maxsize


class Run:
    def __init__(self, spec: RunSpec) -> None:
        self.spec, self.task = spec, task_for(spec.env)
        streams = Streams(spec.env_seed, spec.agent_seed)
        self.clock = Clock(spec.budget, spec.clock == "episode")
        self.agent = build_agent(spec, self.task, self.clock, streams)
        self.env = self.task.make(streams)
        self.log = Episodes(self.task.space, self.clock, self.task.max_steps, room=512)
        is_quick = isinstance(self.agent, Tabular) and isinstance(self.env, FiniteEnv)
        self.first_chunk = 100_000 if is_quick else 8
        self.training = Rollout(self.env, self.agent, self.log, self.first_chunk)
        model = self.task.model
        solvable = model is not None and len(model.start) <= truth.MAX_STATES
        self.truth = (
            truth.Truth(model, spec.algo.gamma, spec.algo.reward_scale)
            if model and solvable
            else None
        )
        self.evaluation: Evaluation | None = None
        self.evaluations = bytearray()
        self.metrics: dict[str, list[float]] = {}
        self.evaluation_due = False

    @property
    def steps(self) -> int:
        return self.clock.steps

    @property
    def train_seconds(self) -> float:
        return self.training.seconds

    @property
    def progress(self) -> float:
        return self.clock.progress()

    @property
    def done(self) -> bool:
        return self._trained and not self.evaluation_due

    @property
    def _trained(self) -> bool:
        return self.agent.diverged or self.clock.spent() >= self.spec.budget

    def advance(self) -> None:
        """Work for about a tenth of a second."""
        deadline = time.perf_counter() + ADVANCE_SECONDS
        while not self.done:
            if self.evaluation_due:
                self._evaluate()
            else:
                self._train()
            if time.perf_counter() > deadline:
                return

    def _train(self) -> None:
        spec, clock = self.spec, self.clock
        to_log, to_evaluate = self._next_mark(spec.log), self._next_mark(spec.eval)
        end = (spec.steps or NEVER, spec.episodes or NEVER)
        steps, episodes = map(min, zip(to_log, to_evaluate, end, strict=True))
        warmup = spec.algo.warmup if isinstance(self.agent, DQN) else 0
        if clock.steps < warmup:
            steps = min(steps, warmup)
        self.training.advance(steps - clock.steps, episodes - clock.episodes)
        if clock.steps == warmup:  # steps are about to become much dearer
            self.training.chunk = self.first_chunk

        def reached(mark: tuple[int, int]) -> bool:
            return clock.steps >= mark[0] or clock.episodes >= mark[1] or self._trained

        if reached(to_log):
            self._measure()
        self.evaluation_due = spec.eval.episodes > 0 and reached(to_evaluate)

    def _next_mark(self, schedule: Log) -> tuple[int, int]:
        """The step or the episode at which it is next due."""
        if schedule.every:
            return (self.steps // schedule.every + 1) * schedule.every, NEVER
        budget, points = self.spec.budget, schedule.points
        mark = -(-(self.clock.spent() * points // budget + 1) * budget // points)
        return (mark, NEVER) if self.spec.steps else (NEVER, mark)

    def _measure(self) -> None:
        agent = self.agent
        row = {
            "step": self.steps,
            "episodes_done": self.clock.episodes,
            "epsilon": agent.explorer.epsilon,
        }
        row |= measures.take(agent.tally, self.spec.algo.reward_scale)
        if isinstance(agent, Tabular):
            row["table_rows"] = agent.states_seen
        if self.truth:
            row |= self.truth.measure(agent)
        for name, value in row.items():
            self.metrics.setdefault(name, []).append(value)

    def _evaluate(self) -> None:
        if self.evaluation is None:
            self.evaluation = Evaluation(
                self.spec, self.task, self.agent, self.first_chunk, self.steps
            )
        self.evaluation.advance()
        if self.evaluation.done:
            self.evaluations += self.evaluation.rows(self.steps, self.clock.episodes).tobytes()
            self.evaluation, self.evaluation_due = None, False

    def tables(self) -> dict[str, Arrays]:
        def columns(rows: np.ndarray) -> Arrays:
            return {name: rows[name].copy() for name in rows.dtype.names or ()}

        return {
            "episodes": columns(self.training.episodes()),
            "evals": columns(np.frombuffer(bytes(self.evaluations), EVALUATION)),
            "metrics": {name: np.array(values) for name, values in self.metrics.items()},
        }

    def outcome(self) -> Outcome:
        agent, tables = self.agent, self.tables()
        last = tables["evals"]["episode_return"][-self.spec.eval.episodes :]
        gamma = self.spec.algo.gamma
        horizon = self.task.max_steps if gamma == 1 else 1 / (1 - gamma)
        results: dict[str, Any] = {
            "steps": self.steps,
            "episodes": self.clock.episodes,
            "train_seconds": self.train_seconds,
            "final_return": float(last.mean()) if len(last) else None,
            "value_bound": self.log.max_abs_reward * horizon,
        }
        if isinstance(agent, DQN):
            results["parameters"] = agent.network.parameter_count
        elif isinstance(agent, Tabular):
            rows = agent.states_seen if agent.index.is_sparse else len(agent.q)
            results["parameters"] = rows * agent.q[0].size
        states: Arrays = {}
        if self.truth and isinstance(self.env, FiniteEnv):
            results["optimal_value"] = self.truth.solution.value
            results["policy_value"] = self.metrics["policy_value"][-1]
            states = self.truth.states(agent, self.env.visits)
        status = "diverged" if agent.diverged else "finished"
        return Outcome(status, results, tables, policy_of(agent), states)

    def state(self) -> State:
        """All that the run needs to go on exactly. An evaluation in progress will start again."""
        state = state_of(self._holders())
        state["episodes"] = np.frombuffer(bytes(self.training.collected), np.uint8)
        state["evaluations"] = np.frombuffer(bytes(self.evaluations), np.uint8)
        state["seconds"] = np.array(self.training.seconds)
        return state | {
            f"metrics.{name}": np.array(values) for name, values in self.metrics.items()
        }

    def restore(self, state: State) -> None:
        restore(self, self._holders(), state)
        self.training.collected = bytearray(state["episodes"].tobytes())
        self.evaluations = bytearray(state["evaluations"].tobytes())
        self.training.seconds = state["seconds"].item()
        self.metrics = {name: values.tolist() for name, values in under("metrics", state).items()}

    def _holders(self) -> dict[str, Any]:
        holders = {"env": self.env, "agent": self.agent, "log": self.log}
        greedy = {"greedy": self.truth.greedy} if self.truth else {}
        return holders | greedy | {"evaluation_due": self.evaluation_due}
