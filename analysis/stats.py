"""Statistics of one score per run. `docs/statistics.md` gives the methods and their coverage.

Scores are any sequence. A Series indexed by seed also lets runs be paired, and one indexed by
(env_seed, agent_seed) lets runs that share a seed be treated as dependent.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import scipy  # loads scipy.stats on first use, which keeps `import analysis` quick
from numpy.typing import ArrayLike

ALPHA = 0.05
POWER = 0.8
# Relative differences this small are rounding, and must not pass for an effect or for variance.
ROUNDING = 1e-13


@dataclass(frozen=True)
class Estimate:
    """A mean, or a weighted sum of means. With one run, all but `mean` and `n` is NaN."""

    mean: float
    error: float
    freedom: float
    n: int  # of the smallest sample
    paired: bool = False

    @property
    def interval(self) -> tuple[float, float, float]:
        margin = float(half_width(self.error, self.freedom))
        return self.mean, self.mean - margin, self.mean + margin

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        if self.error > 0:
            return float(2 * scipy.special.stdtr(self.freedom, -abs(self.mean) / self.error))
        if self.error == 0 and self.mean:
            # Without variance there is no t statistic; the exact permutation test remains.
            n = int(self.freedom) + 1
            return 2 / (2**n if self.paired else math.comb(2 * n, n))
        return 1.0


def interval(scores: ArrayLike) -> tuple[float, float, float]:
    """The mean of one score per seed, with its 95% Student t interval: (estimate, low, high)."""
    return estimate(scores).interval


def estimate(scores: ArrayLike) -> Estimate:
    values = np.asarray(scores, float)
    if values.ndim != 1 or not values.size:
        raise ValueError(f"Give one score per run, and not an array of shape {values.shape}.")
    error, freedom = standard_error(values, scores.index if isinstance(scores, pd.Series) else None)
    return Estimate(float(values.mean()), float(error), float(freedom), len(values))


def half_width(error: Any, freedom: Any) -> Any:
    return error * scipy.special.stdtrit(freedom, 1 - ALPHA / 2)


def is_crossed(seeds: pd.Index | None) -> bool:
    """Whether both seeds vary and some runs share one, so that the runs are not independent."""
    if seeds is None or seeds.nlevels != 2:
        return False
    fewest = min(seeds.get_level_values(level).nunique() for level in (0, 1))
    return 1 < fewest < len(seeds)


def standard_error(values: np.ndarray, seeds: pd.Index | None = None) -> tuple[Any, Any]:
    """Of the mean over runs, which are the first axis, with its degrees of freedom."""
    n = len(values)
    if n < 2:
        return np.full(values.shape[1:], np.nan), np.nan
    if is_crossed(seeds):
        variance, freedom = _crossed_variance(values, seeds)
    else:
        variance, freedom = values.var(axis=0, ddof=1) / n, n - 1
    error = np.sqrt(variance)
    return np.where(error <= ROUNDING * np.abs(values).max(axis=0), 0.0, error), freedom


def _crossed_variance(values: np.ndarray, seeds: pd.Index) -> tuple[Any, Any]:
    """Two-way random effects: (MS_a + MS_b − MS_residual) / n, and at least either seed's part."""
    residual = values + values.mean(axis=0)
    parts, freedoms = [], []
    for level in (0, 1):
        codes, levels = pd.factorize(seeds.get_level_values(level))
        means = np.stack([values[codes == code].mean(axis=0) for code in range(len(levels))])
        residual = residual - means[codes]
        parts.append(means.var(axis=0, ddof=1) / len(levels))
        freedoms.append(len(levels) - 1)
    shared = (residual**2).sum(axis=0) / math.prod(freedoms) / len(values)
    variance = parts[0] + parts[1] - np.minimum(shared, np.minimum(*parts))
    return np.maximum(variance, shared), _satterthwaite(parts, freedoms)


def _satterthwaite(variances: Sequence[Any], freedoms: Sequence[float]) -> Any:
    spread = sum(part**2 / freedom for part, freedom in zip(variances, freedoms, strict=True))
    return np.where(spread > 0, sum(variances) ** 2 / np.maximum(spread, 1e-300), min(freedoms))


def paired(differences: ArrayLike) -> Estimate:
    return replace(estimate(differences), paired=True)


def contrast(samples: Sequence[ArrayLike], weights: Sequence[float]) -> Estimate:
    """A weighted sum of means: paired where all the seeds match, and by Welch's method if not."""
    if aligned := _aligned(samples):
        sums = pd.Series(np.dot(weights, aligned), aligned[0].index)
        return paired(sums.mask(sums.abs() <= ROUNDING * np.abs(aligned).max(axis=0), 0))
    parts = [estimate(sample) for sample in samples]
    variances = [(w * part.error) ** 2 for w, part in zip(weights, parts, strict=True)]
    means = [part.mean for part in parts]
    mean = float(np.dot(weights, means))
    return Estimate(
        mean=0.0 if abs(mean) <= ROUNDING * np.abs(means).max() else mean,
        error=math.sqrt(sum(variances)),
        freedom=float(_satterthwaite(variances, [part.freedom for part in parts])),
        n=min(part.n for part in parts),
    )


def _aligned(samples: Sequence[Any]) -> list[pd.Series]:
    """The samples in one order of seeds, or nothing if their seeds differ or are unknown."""
    if not all(isinstance(sample, pd.Series) for sample in samples):
        return []
    seeds = samples[0].index
    if isinstance(seeds, pd.RangeIndex) or seeds.to_frame().isna().any(axis=None):
        return []
    if seeds.is_unique and all(s.index.sort_values().equals(seeds.sort_values()) for s in samples):
        return [sample.reindex(seeds) for sample in samples]
    return []


def difference(scores: ArrayLike, baseline: ArrayLike) -> Estimate:
    return contrast([scores, baseline], [1, -1])


def factorial(neither: Any, only_a: Any, only_b: Any, both: Any) -> dict[str, Estimate]:
    """Main effects of two changes, and how far their joint effect exceeds the sum of each alone."""
    weights = {"a": [-0.5, 0.5, -0.5, 0.5], "b": [-0.5, -0.5, 0.5, 0.5], "ab": [1.0, -1, -1, 1]}
    return {name: contrast([neither, only_a, only_b, both], w) for name, w in weights.items()}


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values, which bound the chance of any false verdict."""
    p = np.asarray(p_values, float)
    order = np.argsort(p, kind="stable")
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def verdicts(differences: Sequence[Estimate]) -> list[tuple[str, float]]:
    """The verdict and adjusted p-value of each of a report's comparisons."""
    adjusted = holm([found.p for found in differences])
    return [
        ("inconclusive" if p >= ALPHA else "better" if found.mean > 0 else "worse", float(p))
        for found, p in zip(differences, adjusted, strict=True)
    ]


def seeds_needed(deviation: float, gap: float, alpha: float = ALPHA) -> int:
    """Seeds for a t test to detect `gap` with 80% power, given the deviation of a difference."""
    normal = scipy.stats.norm.isf(alpha / 2) + scipy.stats.norm.ppf(POWER)
    # The normal approximation is a little too low, so the answer lies just above it.
    n = max(2, int((normal * deviation / gap) ** 2)) + np.arange(50.0)
    critical = scipy.stats.t.isf(alpha / 2, n - 1)
    power = scipy.stats.nct.sf(critical, n - 1, min(gap / deviation, 100) * np.sqrt(n))
    return int(n[np.argmax(power >= POWER)])


def variance_components(grid: ArrayLike) -> dict[str, float]:
    """Split the variance of a full grid, env_seed down and agent_seed across, by two-way ANOVA."""
    scores = np.asarray(grid, float)
    a, b = scores.shape
    rows, columns = scores.mean(axis=1), scores.mean(axis=0)
    residual = ((scores - rows[:, None] - columns + scores.mean()) ** 2).sum() / (a - 1) / (b - 1)
    return {
        "env_seed": max(0.0, rows.var(ddof=1) - residual / b),
        "agent_seed": max(0.0, columns.var(ddof=1) - residual / a),
        "interaction": residual,
    }
