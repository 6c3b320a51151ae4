"""`python -m analysis.simulation [TRIALS]` measures how often the report's statistics mislead."""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from analysis import stats, tables, tuning
from analysis.study import SEEDS

Draw = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]
SEED_COUNTS = (3, 5, 10, 30)
# Each has a mean of zero.
SCORES: dict[str, Draw] = {
    "Normal": lambda rng, shape: rng.normal(size=shape),
    "Skewed": lambda rng, shape: rng.lognormal(0, 0.75, shape) - np.exp(0.75**2 / 2),
    "A quarter collapse": lambda rng, shape: (
        rng.normal(0.25, 0.05, shape) - (rng.random(shape) < 0.25)
    ),
    "Most at a ceiling": lambda rng, shape: 0.1 - rng.random(shape) * (rng.random(shape) < 0.2),
}


def coverage(scores: np.ndarray, seeds: pd.Index | None = None) -> float:
    """How often the interval holds zero, for scores of shape (runs, trials)."""
    margin = stats.half_width(*stats.standard_error(scores, seeds))
    return float(np.mean(np.abs(scores.mean(axis=0)) <= margin))


def crossed_coverage(
    rng: np.random.Generator, size: int, deviations: tuple[float, ...], trials: int
) -> tuple[float, float]:
    """Ours, and that of an interval which takes a size × size grid's runs as independent."""
    shapes = ((size, 1, trials), (1, size, trials), (size, size, trials))
    parts = [rng.normal(0, sd, shape) for sd, shape in zip(deviations, shapes, strict=True)]
    scores = (parts[0] + parts[1] + parts[2]).reshape(-1, trials)
    return coverage(scores, pd.MultiIndex.from_product([range(size)] * 2)), coverage(scores)


def false_verdicts(reports: np.ndarray, paired: bool) -> float:
    """How often identical arms get any verdict, for scores of shape (trials, arms, seeds)."""

    def compare(arm: np.ndarray, baseline: np.ndarray) -> stats.Estimate:
        return stats.paired(arm - baseline) if paired else stats.difference(arm, baseline)

    judged = (stats.verdicts([compare(arm, arms[0]) for arm in arms[1:]]) for arms in reports)
    return float(np.mean([any(v != "inconclusive" for v, _ in report) for report in judged]))


def tuning_bias(sweeps: np.ndarray) -> dict[str, tuple[float, float]]:
    """Mean gain and share of "better", when the first setting is set against the best of the rest.

    `sweeps` has shape (trials, seeds, settings), and no setting is better than another.
    """
    seeds = pd.DataFrame(dict.fromkeys(SEEDS, range(sweeps.shape[1])))
    choosing, held_out = (side.to_numpy() for side in tuning.split_seeds(seeds))
    every = choosing | held_out
    methods = {"--tune": (choosing, held_out), "Best on all seeds": (every, every)}
    outcomes = {}
    for method, (chooses, scores) in methods.items():
        gains = [
            stats.paired(sweep[scores, 1 + tuning.choose(sweep[:, 1:], chooses)] - sweep[scores, 0])
            for sweep in sweeps
        ]
        better = [stats.verdicts([gain])[0][0] == "better" for gain in gains]
        outcomes[method] = float(np.mean([gain.mean for gain in gains])), float(np.mean(better))
    return outcomes


def simulate(trials: int) -> Iterator[tuple[str, list[dict[str, str]]]]:
    rng = np.random.default_rng(0)
    yield (
        "Coverage of the 95% interval",
        [
            {"Seeds": str(n)}
            | {name: f"{coverage(draw(rng, (n, trials))):.1%}" for name, draw in SCORES.items()}
            for n in SEED_COUNTS
        ],
    )
    rows = []
    for arms, paired in ((2, False), (2, True), (5, True)):
        for n in SEED_COUNTS[:3]:
            rows.append(
                {"Arms": str(arms), "Test": "paired" if paired else "Welch", "Seeds": str(n)}
            )
            for name, draw in SCORES.items():
                rows[-1][name] = f"{false_verdicts(draw(rng, (trials, arms, n)), paired):.1%}"
    yield "Reports with a false verdict", rows

    rows = []
    sources = {"Neither": (0, 0, 1), "One": (1, 0, 1), "Both": (1, 1, 1), "One alone": (1, 0, 0.1)}
    for size in (3, 5, 8):
        rows.append({"Grid": f"{size} × {size}"})
        for name, deviations in sources.items():
            ours, naive = crossed_coverage(rng, size, deviations, trials)
            rows[-1][name] = f"{ours:.1%} ({naive:.1%})"
    yield "Coverage with crossed seeds", rows

    outcomes = tuning_bias(rng.normal(size=(trials, 10, 7)))
    yield (
        "Tuning among identical settings",
        [
            {"Method": method, "Mean gain": f"{gain:+.3f}", "Better": f"{better:.1%}"}
            for method, (gain, better) in outcomes.items()
        ],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m analysis.simulation", description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=20_000)
    if (trials := parser.parse_args().trials) < 1:
        parser.error("trials must be at least 1")
    for title, rows in simulate(trials):
        print(f"### {title}\n\n{tables.markdown(pd.DataFrame(rows))}", flush=True)
