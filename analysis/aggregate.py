"""Statistics across environments (Agarwal et al. 2021).

Each argument is an array of normalised scores for one environment, with runs on the last axis.
Environments weigh the same, whatever their number of runs.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy

RESAMPLES = 2000


def iqm(*scores: np.ndarray) -> Any:
    """The interquartile mean. With equal numbers of runs, `scipy.stats.trim_mean(all, 0.25)`."""
    pooled = np.concatenate(scores, axis=-1)
    sizes = np.array([np.shape(runs)[-1] for runs in scores])
    order = np.argsort(pooled, axis=-1)
    weights = np.repeat(1 / (sizes * len(sizes)), sizes)[order]
    cut = sizes.sum() // 4 / sizes.sum()
    kept = np.diff(np.clip(weights.cumsum(axis=-1), cut, 1 - cut), prepend=cut)
    return (np.take_along_axis(pooled, order, -1) * kept).sum(axis=-1) / (1 - 2 * cut)


def profile(*scores: np.ndarray, thresholds: np.ndarray) -> Any:
    """The share of runs that score above each threshold."""
    return np.mean([np.less.outer(thresholds, runs).mean(axis=-1) for runs in scores], axis=0)


def improvement(*scores: np.ndarray) -> Any:
    """The chance that a run of one arm beats a run of another, ties counting half.

    The first half of the arguments are the one arm's environments, the second half the other's.
    """
    half = len(scores) // 2
    chances = []
    for ours, theirs in zip(scores[:half], scores[half:], strict=True):
        n, m = np.shape(ours)[-1], np.shape(theirs)[-1]
        ranks = scipy.stats.rankdata(np.concatenate([ours, theirs], axis=-1), axis=-1)
        chances.append((ranks[..., :n].mean(axis=-1) - (n + 1) / 2) / m)
    return np.mean(chances, axis=0)


def bootstrap(statistic: Callable[..., Any], scores: Sequence[np.ndarray]) -> tuple[Any, Any, Any]:
    """(estimate, low, high): a seeded 95% percentile bootstrap of runs within each environment."""
    point = statistic(*scores)
    if min(map(len, scores)) < 2:
        return point, point * np.nan, point * np.nan
    result = scipy.stats.bootstrap(
        scores,
        lambda *resampled, axis: statistic(*resampled),
        n_resamples=RESAMPLES,
        batch=100,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return point, *result.confidence_interval
