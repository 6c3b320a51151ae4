"""What a report says in words: its findings, and the cautions that go with them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from analysis import curves
from analysis.arms import by_env, varying
from analysis.results import Results
from analysis.tables import number, rounded
from bench.store import COMPLETE

FEW_SEEDS = 10


class Finding(NamedTuple):
    env: str
    text: str
    verdict: str | None = None


def findings(results: Results) -> Iterator[Finding]:
    score, summary = curves.SCORES[results.score], results.summary
    for row in summary[summary["n"] > 0].itertuples():
        if row.Index in results.baselines:
            other = summary.loc[results.baselines[row.Index].arm_id]
            yield Finding(row.env, _comparison(row, other, score), row.verdict)
        else:
            mean, spread = _spread(row.mean, row.low, row.high, _count(row.n, "run"), "score")
            yield Finding(row.env, f"{_subject(row, f'mean {score}')} is {mean} ({spread}).")
    for (env, design), effects in results.effects.groupby(["env", "design"], sort=False):
        a, b, both = (_signed(row.mean, row.low, row.high) for row in effects.itertuples())
        text = (
            f"On {env}, in the 2×2 of {design}, the first changes the {score} by {a} on average "
            f"and the second by {b}. Together they differ from the sum of each alone by {both}."
        )
        yield Finding(env, text)
    for row in results.choices.itertuples():
        text = (
            f"On {row.env}, “{row.arm}” does best with {results.tuned}={row.best}, chosen on "
            f"{_count(row.choosing_n, 'seed')} and scored on {row.held_out_n} more."
        )
        if row.at_edge:
            text += " That is the edge of the range, so a better value may lie beyond."
        yield Finding(row.env, text)
    for row in results.variance.itertuples():
        text = (
            f"Of the variance in the {score} of “{row.arm}” on {row.env}, {row.env_seed:.0%} "
            f"comes from the environment's seed, {row.agent_seed:.0%} from the agent's, and "
            f"{row.interaction:.0%} from the two together ({row.seeds} seeds)."
        )
        yield Finding(row.env, text)


def _subject(row: Any, score: str) -> str:
    return f"On {row.env}, the {score} of “{row.arm}”"


def _comparison(row: Any, baseline: Any, score: str) -> str:
    gap, low, high = row.difference, row.difference_low, row.difference_high
    if gap < 0:
        low, high = -high, -low
    seeds = f"{row.n} and {baseline['n']} unpaired runs"
    if row.test == "paired":
        seeds = _count(row.n, "paired seed")
    size, spread = _spread(abs(gap), low, high, seeds, "difference")
    size = f"{size} {'higher' if gap > 0 else 'lower'} than" if gap else "equal to"
    text = f"{_subject(row, score)} is {size} that of “{row.baseline}” ({spread})."
    if row.verdict == "inconclusive" and 0 < low < high:
        text += " That does not survive Holm's correction."
    if row.verdict == "inconclusive" and 0 < low == high:
        text += " So few seeds could all agree by chance."
    if row.seeds_needed > 0:
        enough = ", so there were enough" if row.seeds_needed <= min(row.n, baseline["n"]) else ""
        text += (
            f" Detecting a difference of {number(row.detectable)} with 80% power takes about "
            f"{row.seeds_needed:,.0f} seeds{enough}."
        )
    return text


def _spread(mean: float, low: float, high: float, seeds: str, what: str) -> tuple[str, str]:
    """The mean as text, and how far it can be trusted."""
    centre, start, end = rounded(mean, low, high)
    if np.isnan(low):
        return centre, f"{seeds}, so no interval"
    if low == high:
        return centre, f"{seeds} with the same {what}, which does not prove that all would agree"
    return centre, f"95% interval {start} to {end}, {seeds}"


def _signed(mean: float, low: float, high: float) -> str:
    form = "{} ({} to {})" if low < high else "{}"
    return ("+" if mean > 0 else "") + form.format(*rounded(mean, low, high))


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _list(names: Iterable[Any]) -> str:
    unique = list(dict.fromkeys(map(str, names)))
    return "; ".join(unique[:6]) + (f"; and {len(unique) - 6} more" if len(unique) > 6 else "")


def cautions(results: Results) -> Iterator[str]:
    yield from _about_runs(results)
    yield from _about_design(results)


def _about_runs(results: Results) -> Iterator[str]:
    runs, summary = results.whole.runs, results.summary
    if summary["n"].between(1, FEW_SEEDS - 1).any():
        yield (
            f"This is exploratory: some arms have fewer than {FEW_SEEDS} seeds, and no interval "
            "is safe against a collapse that was never sampled."
        )
    fates = [*runs["status"], *results.whole.problems["kind"]]
    meanings = {
        "missing": "Not yet finished: {}. The sweep is still in progress, or was stopped.",
        "interrupted": "Interrupted or still running, and left out: {}.",
        "failed": "Failed, and left out: {}. If the worst runs fail, their arm is flattered.",
        "damaged": "Damaged, and left out: {}. They are named under Runs.",
        "diverged": "Diverged: {}. Each is scored by its last finite policy, and counts in n.",
        "stale": "Stale, and set aside: {}. Other training code made them.",
        "duplicate": "Duplicates, and set aside: {}. The same seeds twice are one sample.",
    }
    for fate, meaning in meanings.items():
        if count := fates.count(fate):
            yield meaning.format(_count(count, "run"))
    if len(blown := runs[runs["blown_up"]]):
        yield (
            f"In {_count(len(blown), 'run')}, |Q| passed {curves.BLOWN_UP} times the largest "
            f"possible return: {_list(blown['arm'].astype(str) + ' on ' + blown['env'])}."
        )
    complete = runs[runs["status"].isin(COMPLETE)]
    if len(unscored := complete[~np.isfinite(complete[results.score].astype(float))]):
        yield (
            f"Without a {curves.SCORES[results.score]}, and so not in n: "
            f"{_count(len(unscored), 'run')} of {_list(unscored['arm'])}. Try another --score."
        )
    settings = complete.reindex(columns=["algo.agent", "algo.warmup"])
    idle = (settings["algo.agent"] == "dqn") & (settings["algo.warmup"] >= complete["steps"])
    if idle.any():
        yield (
            f"Ended within algo.warmup, and so learned nothing: {_count(idle.sum(), 'run')} of "
            f"{_list(complete.loc[idle, 'arm'])}."
        )
    for key in results.scored.columns.intersection(["eval.epsilon", "eval.noise"]):
        values = results.scored.groupby("env")[key].nunique()
        if (values > 1).any():
            yield (
                f"Runs on {_list(values.index[values > 1])} differ in {key}, so their evaluations "
                f"are not alike. Choose one value with --where {key}=VALUE."
            )
    by_steps = results.scored.query("status == 'finished' and clock == 'step'")
    for env, steps in by_steps.groupby("env")["steps"]:
        if steps.min() < 0.95 * steps.max():
            yield (
                f"Runs on {env} end at different steps, from {steps.min():,.0f} to "
                f"{steps.max():,.0f}. Each is scored at its own end, and an arm's curve stops "
                "with its shortest run."
            )


def _about_design(results: Results) -> Iterator[str]:
    runs = results.scored
    arms = [arm for peers in results.arms.values() for arm in peers]
    if results.tuned:
        yield (
            f"Each arm has its own best {results.tuned}. Findings, tables and curves use only the "
            "seeds that had no part in choosing it; the sensitivity figure uses all."
        )
        if results.choices.groupby("env")["tried"].nunique().max() > 1:
            yield f"The arms did not all try the same values of {results.tuned}."
    elif key := results.whole.declared("tune"):
        yield f"{key} is not tuned here, so the best of its values is biased upward."
    switches = {"replay", "target", "double", "dueling", "noisy", "n_step", "head"}
    deep = by_env([arm for arm in arms if "target" in arm.settings])
    if any(switches & set(varying(peers)) for peers in deep.values()):
        other = "other " if results.tuned else ""
        yield (
            f"The arms share their {other}settings, and the defaults were tuned for the full "
            "agent, DQN with replay and a target network. An arm that adds or lacks a part may "
            "do better with settings of its own."
        )
    no_target = [arm for arm in arms if arm.settings.get("target") == "off"]
    if no_target and any(arm.settings.get("double") for arm in arms):
        yield (
            "With target=off, one network both picks and scores the next action, so Double DQN "
            "equals vanilla DQN."
        )
    if results.crossed:
        yield (
            "Runs that share an env_seed or an agent_seed are not independent. Their intervals "
            "come from a two-way random-effects model, and are wider than n suggests."
        )
    seeds = runs.groupby("arm_id")[["env_seed", "agent_seed"]].nunique()
    for key in seeds.columns:
        if ((seeds[key] == 1) & (seeds.max(axis="columns") > 1)).any():
            yield f"All runs of an arm share one {key}, so its interval holds for that seed alone."
    code = runs.groupby("arm_id")["fingerprint"].first()
    mixed = [arm for arm in arms if arm.arm_id in results.baselines]
    mixed = [a for a in mixed if code[a.arm_id] != code[results.baselines[a.arm_id].arm_id]]
    if mixed:
        yield f"Run by other code than their baseline: {_list(arm.label for arm in mixed)}."
    if len(results.arms) > 1:
        if left_out := [env for env in results.arms if env not in results.anchors]:
            yield (
                "Left out of the statistics across environments, for want of one pair of anchors "
                f"(env.random_return and env.solved_return): {_list(left_out)}."
            )
        partial = [a.label for a in arms if a.label not in results.normalised]
        if results.pooled_envs and partial:
            yield f"Not run on every environment, and so not aggregated: {_list(partial)}."
