"""One arm under examination: what its first runs stored, with a row for each run."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.arms import Arm
from analysis.lab.model import Episode, Model
from analysis.study import Study
from bench import store

SAMPLE = 20  # runs of an arm, by lowest seed, so that the cost does not grow with the study
LATE = 0.1  # the share of a run that counts as its end
TABULAR = ("monte_carlo", "sarsa", "expected_sarsa", "q_learning")


@dataclass(frozen=True)
class Case:
    arm: Arm
    runs: pd.DataFrame
    episodes: pd.DataFrame
    evals: pd.DataFrame
    metrics: pd.DataFrame

    def __getitem__(self, key: str) -> Any:
        return self.arm.settings.get(key)

    @property
    def is_tabular(self) -> bool:
        return self["algo.agent"] in TABULAR

    @property
    def diverged(self) -> np.ndarray:
        return (self.runs["status"] == "diverged").to_numpy()

    def each(self, table: pd.DataFrame, column: str, how: str) -> np.ndarray:
        """An aggregate for each run, and NaN where it has no rows."""
        values = table.reindex(columns=[column])[column].astype(float)
        return values.groupby(table["run_id"]).agg(how).reindex(self.runs["run_id"]).to_numpy()

    @cached_property
    def late_episodes(self) -> pd.DataFrame:
        last = self.episodes.groupby("run_id")["step"].transform("max")
        return self.episodes[self.episodes["step"] > (1 - LATE) * last]

    @cached_property
    def last_evaluation(self) -> pd.DataFrame:
        last = self.evals.groupby("run_id")["step"].transform("max")
        return self.evals[self.evals["step"] == last]

    @cached_property
    def epsilon(self) -> np.ndarray:
        """At the end."""
        return self.each(self.metrics, "epsilon", "last")

    @cached_property
    def _states(self) -> list[store.Arrays]:
        return self._read("states.npz")

    @cached_property
    def tables(self) -> list[store.Arrays]:
        """The rows of each run's table that were ever updated."""
        return self._read("policy.npz") if self.is_tabular else []

    def _read(self, name: str) -> list[store.Arrays]:
        """For every run or for none, so that the rows always match `runs`."""
        try:
            return [store.read_arrays(Path(folder) / name) for folder in self.runs["folder"]]
        except (OSError, ValueError):
            return []

    @cached_property
    def model(self) -> Model | None:
        if not self._states:
            return None
        return Model(self._states[0], self["algo.gamma"], self["env.max_steps"])

    @cached_property
    def q(self) -> np.ndarray:
        """By run, state and action, where the model is known. So is `visits`."""
        return np.array([states["q"] for states in self._states])

    @cached_property
    def visits(self) -> np.ndarray:
        return np.array([states["visits"] for states in self._states])

    @cached_property
    def greedy(self) -> Episode:
        assert self.model
        return self.model.play(self.model.policy(self.q))

    @cached_property
    def exploring(self) -> Episode:
        """The final values, played at the mean ε of the late episodes."""
        assert self.model
        epsilon = np.nan_to_num(self.each(self.late_episodes, "epsilon", "mean"))
        return self.model.play(self.model.policy(self.q, epsilon[:, None, None]))

    @cached_property
    def score(self) -> np.ndarray:
        """The greedy policy's return: exact where the model is known, and otherwise measured."""
        measured = self.runs["final_return"].to_numpy(float)
        return self.greedy.score.round(6) if self.model else measured

    @cached_property
    def anchors(self) -> tuple[float, float]:
        """The random and the best return. NaN, which passes no threshold, if they are unknown."""
        low, high = self.runs[["env.random_return", "env.solved_return"]].iloc[0]
        if self.model:
            low, high = self.model.random.score[0], self.model.best_score
        return (low, high) if high - low > 1e-9 else (np.nan, np.nan)

    @property
    def span(self) -> float:
        return self.anchors[1] - self.anchors[0]


def cases(study: Study) -> Iterator[Case]:
    """The arms of qbench's own learners. How any other explores and updates is unknown."""
    sample = study.runs[study.runs["status"].isin(store.COMPLETE)].groupby("arm_id").head(SAMPLE)
    tables = [getattr(study, name) for name in store.TABLES]
    tables = [rows[rows["run_id"].isin(sample["run_id"])] for rows in tables]
    for arm in study.arms:
        runs = sample[sample["arm_id"] == arm.arm_id]
        if len(runs) and arm.settings.get("algo.agent") in (*TABULAR, "dqn"):
            own = (rows[rows["run_id"].isin(runs["run_id"])] for rows in tables)
            yield Case(arm, runs, *own)
