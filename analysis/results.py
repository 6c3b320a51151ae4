"""Every number in a report, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from analysis import aggregate, curves, stats, tuning
from analysis.arms import Arm, baseline_of, by_env, squares
from analysis.study import SEEDS, Study
from bench.errors import InputError

STATUSES = ["finished", "diverged", "failed", "interrupted"]
# The difference that "seeds needed" aims at, as a share of the range from random to solved.
WORTH_DETECTING = 0.1
COMPARISON = ["baseline", "difference", "difference_low", "difference_high", "test", "p"]
COMPARISON += ["p_holm", "verdict", "detectable", "seeds_needed"]


@dataclass(frozen=True)
class Options:
    """The choices of `python -m analysis`; None leaves one to the study."""

    baseline: str | None = None
    score: str | None = None
    tune: str | None = None
    threshold: float | None = None
    detect: float | None = None


class Results:
    """`whole` has every run. `study` has those that verdicts rest on: fewer, after tuning."""

    def __init__(self, study: Study, options: Options) -> None:
        self.options = options
        self.whole = self.study = replace(study, runs=curves.scored(study, options.threshold))
        self.score: str = options.score or study.declared("score") or "final_return"
        if not options.score and self.whole.runs[self.score].isna().all():
            self.score = "train_return" if len(study.episodes) else self.score
        self.tuned: str | None = None
        self.choices = pd.DataFrame()
        if key := study.declared("tune") if options.tune is None else options.tune:
            self._tune(key)
        names = [name for arm in self.study.arms for name in (arm.label, arm.name) if name]
        if options.baseline is not None and options.baseline not in names:
            known = ", ".join(map(repr, dict.fromkeys(names)))
            raise InputError(f"--baseline {options.baseline!r} is not an arm. The arms: {known}.")

        runs = self.study.runs
        self.scored = runs[np.isfinite(runs[self.score].astype(float))]
        self.samples = {
            arm_id: rows.set_index(SEEDS)[self.score]
            for arm_id, rows in self.scored.groupby("arm_id")
        }
        self.arms = by_env([arm for arm in self.study.arms if arm.arm_id in self.samples])
        self.baselines = {
            arm.arm_id: baseline
            for peers in self.arms.values()
            for arm in peers
            if (baseline := baseline_of(arm, peers, options.baseline))
        }

    def _tune(self, key: str) -> None:
        try:
            study, choices = tuning.tune(self.whole, key, self.score)
            if not study.runs[self.score].notna().any():
                raise InputError(f"Tuning {key} needs two seeds: one to choose and one to score.")
        except InputError:
            # An experiment's own request waits until its sweep has come far enough.
            if self.options.tune:
                raise
        else:
            self.study, self.choices, self.tuned = study, choices, key

    @cached_property
    def counts(self) -> pd.DataFrame:
        """What became of each arm's runs."""
        study = self.whole
        fates = pd.concat(
            [study.runs[["arm_id", "status"]], study.problems.rename(columns={"kind": "status"})]
        )
        kinds = [*STATUSES, "missing", "damaged"]
        counts = fates.groupby(["arm_id", "status"]).size().unstack(fill_value=0)
        arms = [arm for peers in by_env(study.arms).values() for arm in peers]
        counts = counts.reindex(
            [arm.arm_id for arm in arms], columns=[*kinds, "stale", "duplicate"], fill_value=0
        )
        names = {"env": [arm.env for arm in arms], "arm": [arm.label for arm in arms]}
        planned = counts[kinds].sum(axis="columns")
        return pd.DataFrame({**names, "planned": planned}, counts.index).join(counts)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each environment and arm, indexed by `arm_id`."""
        arms = [arm for peers in by_env(self.study.arms).values() for arm in peers]
        table = pd.DataFrame([self._describe(arm) for arm in arms], [arm.arm_id for arm in arms])
        table["arm"] = table["arm"].astype(self.study.runs["arm"].dtype)
        comparisons = pd.DataFrame(self._comparisons(), list(self.baselines), COMPARISON)
        counts = self.counts[["diverged", "failed", "interrupted", "missing", "damaged"]]
        return table.join(comparisons).join(counts)

    def _describe(self, arm: Arm) -> dict[str, Any]:
        runs = self.scored[self.scored["arm_id"] == arm.arm_id].set_index(SEEDS)
        row = {"env": arm.env, "arm": arm.label, "n": len(runs)}
        row |= _interval(runs[self.score], "mean", "low", "high") | {"score": self.score}
        for score in curves.SCORES:
            row |= _interval(runs[score], score, f"{score}_low", f"{score}_high")
        steps = runs["steps_to_threshold"].dropna()
        return row | {
            "threshold": runs["threshold"].max(),
            "reached": np.isfinite(steps).sum() if len(steps) else np.nan,
            "steps_to_threshold": steps.median(),
            "collapsed_share": runs["collapsed"].mean(),
            "blown_up": runs["blown_up"].sum(),
            "parameters": runs["parameters"].astype(float).mean(),
        }

    def _comparisons(self) -> Iterator[tuple[Any, ...]]:
        pairs = self.baselines.items()
        found = [stats.difference(self.samples[a], self.samples[b.arm_id]) for a, b in pairs]
        judged = zip(self.baselines.values(), found, stats.verdicts(found), strict=True)
        for baseline, difference, (verdict, p_holm) in judged:
            gap, needed = self._worth_detecting(baseline), np.nan
            if verdict == "inconclusive" and difference.error > 0 and baseline not in self.crossed:
                deviation = difference.error * np.sqrt(difference.n)
                needed = stats.seeds_needed(deviation, gap, stats.ALPHA / len(found))
            test = "paired" if difference.paired else "Welch"
            yield (
                *(baseline.label, *difference.interval, test, difference.p, p_holm, verdict),
                *(np.nan if np.isnan(needed) else gap, needed),
            )

    def _worth_detecting(self, baseline: Arm) -> float:
        if self.options.detect:
            return self.options.detect
        if baseline.env in self.anchors:
            return WORTH_DETECTING * float(np.ptp(self.anchors[baseline.env]))
        scores = self.samples[baseline.arm_id]
        return WORTH_DETECTING * (abs(scores.mean()) or 1.0)

    @cached_property
    def anchors(self) -> dict[str, tuple[float, float]]:
        """The random and solved returns of each environment whose runs agree on them."""
        pairs = self.scored[["env", "env.random_return", "env.solved_return"]].dropna()
        agreed = pairs.drop_duplicates().drop_duplicates("env", keep=False)
        return {env: (low, high) for env, low, high in agreed.to_numpy() if high > low}

    @cached_property
    def crossed(self) -> list[Arm]:
        """The arms whose runs share seeds."""
        arms = [arm for peers in self.arms.values() for arm in peers]
        return [arm for arm in arms if stats.is_crossed(self.samples[arm.arm_id].index)]

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Main effects and the interaction of each 2×2."""
        rows = []
        for env, arms in self.arms.items():
            for a, b, cells in squares(arms):
                found = stats.factorial(*(self.samples[arm.arm_id] for arm in cells))
                for name, effect in zip((a, b, "interaction"), found.values(), strict=True):
                    rows.append((env, f"{a} × {b}", name, *effect.interval, effect.n))
        return pd.DataFrame(rows, columns=["env", "design", "effect", "mean", "low", "high", "n"])

    @cached_property
    def variance(self) -> pd.DataFrame:
        """Each seed's share of the variance, over the env_seeds that met every agent_seed."""
        rows = []
        for arm in self.crossed:
            grid = self.samples[arm.arm_id].unstack().dropna()
            if min(grid.shape) > 1 and np.ptp(grid.to_numpy()) > 0:
                parts = stats.variance_components(grid)
                total = sum(parts.values())
                shares = {source: part / total for source, part in parts.items()}
                size = "{} × {}".format(*grid.shape)
                rows.append({"env": arm.env, "arm": arm.label, "seeds": size, "sd": total**0.5})
                rows[-1] |= shares
        return pd.DataFrame(rows)

    @cached_property
    def pooled_envs(self) -> list[str]:
        """The environments that aggregates cover. The bootstrap needs independent runs."""
        dependent = {arm.env for arm in self.crossed}
        envs = [env for env in self.arms if env in self.anchors and env not in dependent]
        return envs if len(envs) > 1 else []

    @cached_property
    def normalised(self) -> dict[str, list[np.ndarray]]:
        """For each arm that ran on all `pooled_envs`, its scores with random 0 and solved 1."""
        scores: dict[str, list[np.ndarray]] = {}
        for env in self.pooled_envs:
            low, high = self.anchors[env]
            for arm in self.arms[env]:
                sample = self.samples[arm.arm_id].to_numpy()
                scores.setdefault(arm.label, []).append((sample - low) / (high - low))
        return {arm: envs for arm, envs in scores.items() if len(envs) == len(self.pooled_envs)}

    @cached_property
    def aggregates(self) -> pd.DataFrame:
        """IQM, and the probability of improvement on the baseline."""
        rows = []
        for label, scores in self.normalised.items():
            arm = next(arm for arm in self.arms[self.pooled_envs[0]] if arm.label == label)
            baseline = getattr(self.baselines.get(arm.arm_id), "label", None)
            chance: tuple[float, ...] = (np.nan,) * 3
            if baseline in self.normalised:
                both = [*scores, *self.normalised[baseline]]
                chance = aggregate.bootstrap(aggregate.improvement, both)
            iqm = aggregate.bootstrap(aggregate.iqm, scores)
            rows.append((label, sum(map(len, scores)), *iqm, baseline, *chance))
        columns = ["arm", "n", "iqm", "iqm_low", "iqm_high", "baseline"]
        columns += ["improvement", "improvement_low", "improvement_high"]
        return pd.DataFrame(rows, columns=columns).astype({"arm": self.study.runs["arm"].dtype})

    @cached_property
    def profiles(self) -> pd.DataFrame:
        """The share of each arm's runs above each normalised score."""
        pooled = np.concatenate([np.concatenate(envs) for envs in self.normalised.values()])
        # One ruined run must not squeeze the range that matters into a corner.
        thresholds = np.linspace(np.clip(pooled.min(), -1, 0), max(pooled.max(), 1), 61)
        statistic = partial(aggregate.profile, thresholds=thresholds)
        frames = []
        for label, scores in self.normalised.items():
            mean, low, high = aggregate.bootstrap(statistic, scores)
            columns = {"threshold": thresholds, "mean": mean, "low": low, "high": high}
            frames.append(pd.DataFrame({"arm": label, **columns}))
        return pd.concat(frames).astype({"arm": self.study.runs["arm"].dtype})


def _interval(scores: pd.Series, *names: str) -> dict[str, float]:
    """Over all of an arm's runs or not at all: a mean must not lose seeds in silence."""
    whole = len(scores) and np.isfinite(scores.astype(float)).all()
    return dict(zip(names, stats.interval(scores) if whole else [np.nan] * 3, strict=True))
