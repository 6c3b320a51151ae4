"""The diagnoses. Each check yields what it saw, if anything. `docs/diagnoses.md` tests them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analysis.lab.case import LATE, Case
from analysis.tables import number

# Shares of the range from the random return to the best.
SHORT, GAP, SWING, SPREAD, DISAGREEMENT = 0.05, 0.2, 0.2, 0.25, 0.05
# Shares of the runs. A loop ruins its run, so a minority is enough.
MOST, SOME = 0.5, 0.15
FEW_UPDATES, NEGLECTED = 5, 0.1
HIGH_EPSILON = 0.25
TD_FALLEN, TD_OVER_NOISE, TD_OVER_BOUND = 0.5, 1.5, 0.1
Q_OVER_BOUND = 2
STILL_NEW = 0.05
FAINT = 0.01
OFTEN_CUT, OFTEN_FALLS = 0.1, 0.3


class Sign(NamedTuple):
    title: str
    evidence: str
    advice: str


class Diagnosis(NamedTuple):
    env: str
    arm: str
    title: str
    evidence: str
    advice: str


Signs = Iterator[Sign]


def diagnose(case: Case) -> Iterator[Diagnosis]:
    for check in CHECKS:
        for sign in check(case):
            yield Diagnosis(case.arm.env, case.arm.label, *sign)


def early_floor(case: Case) -> Signs:
    floor = case["epsilon.end"]
    if floor is None or floor >= HIGH_EPSILON or not (case.model or case.tables):
        return
    episodes = case.episodes
    at_floor = episodes[episodes["epsilon"] <= floor + 0.01 * (case["epsilon.start"] - floor)]
    when = case.each(at_floor, "step", "min") / case.runs["steps"].to_numpy()
    if case.model:
        pairs, neglected = "reachable", (case.visits < FEW_UPDATES)[:, case.model.pairs].mean(1)
    else:
        neglected = np.array([np.mean(table["visits"] < FEW_UPDATES) for table in case.tables])
        pairs = "visited states’"
    if seen := Seen((when < 0.5) & (neglected > NEGLECTED) & _falls_short(case)):
        yield Sign(
            "Exploration stopped too soon",
            f"{seen}, ε was at its floor of {floor:g} after {seen.share(when)} of the steps. At "
            f"the end, {seen.share(neglected)} of the {pairs} state-action pairs had been tried "
            f"fewer than {FEW_UPDATES} times, and {_shortfall(case, seen)}.",
            "Decay more slowly (epsilon.share=0.8), or start optimistic (algo.initial_value).",
        )


def high_epsilon(case: Case) -> Signs:
    if seen := Seen((case.epsilon > HIGH_EPSILON) & ~case.diverged):
        yield Sign(
            "ε is still high at the end",
            f"{seen}, training ended with ε = {seen.median(case.epsilon)}, so the training return "
            "says little about the greedy policy, and states deep in its path get few visits.",
            "Let ε fall within the budget: epsilon=linear epsilon.share=0.8 epsilon.end=0.05.",
        )


def td_error(case: Case) -> Signs:
    is_one_step = case["algo.agent"] != "monte_carlo" and case["n_step"] in (None, 1)
    if not is_one_step or case["head"] not in (None, "scalar"):
        return  # the error also holds the spread of longer returns
    last, peak = (case.each(case.metrics, "td_error", how) for how in ("last", "max"))
    bound = case.runs["value_bound"].to_numpy()
    if model := case.model:
        draws = case["algo.agent"] == "sarsa"
        noise = model.noise(model.policy(model.optimal_q, case.epsilon.max()) if draws else None)
        # A table learns from its latest steps, and a replay buffer from all of them.
        visits = case.exploring.visits if case.is_tabular else case.visits
        expected = np.maximum(_mean_over(visits, noise), _mean_over(case.visits, noise))
        limit = TD_OVER_NOISE * expected + FAINT * np.abs(model.rewards).max()
    else:
        limit = TD_OVER_BOUND * bound
    if seen := Seen((last > TD_FALLEN * peak) & (last > limit)):
        allowed = f"The noise is unknown, but no return can pass {seen.median(bound)}."
        if model:
            allowed = f"The environment's noise explains {seen.median(expected)}."
        yield Sign(
            "The TD error does not fall",
            f"{seen}, the mean |TD error| ended at {seen.median(last)}, against a peak of "
            f"{seen.median(peak)}. {allowed}",
            f"The values have not settled. Train for longer, lower algo.lr from "
            f"{case['algo.lr']:g}, or let it decay (algo.lr_decay=1).",
        )


def unexplained_gap(case: Case) -> Signs:
    if case["noisy"]:
        return  # it explores without ε
    late = case.late_episodes
    training, deviation, count, length = (
        *(case.each(late, "episode_return", how) for how in ("mean", "std", "count")),
        case.each(late, "length", "mean"),
    )
    gap = training - (case.exploring.score if case.model else case.score)
    if not case.model:  # a single random action may explain any loss, but hardly a gain
        gap = np.where(case.epsilon * length > 0.1, np.maximum(gap, 0), gap)
    if seen := Seen(np.abs(gap) - 2 * deviation / np.sqrt(count) > GAP * case.span):
        explained = ""
        if case.model:
            explained = f" With that ε, it would return {seen.median(case.exploring.score)}."
        yield Sign(
            "Training and greedy returns differ by more than ε explains",
            f"{seen}, the last {LATE:.0%} of training returned {seen.median(training)} at ε = "
            f"{seen.median(case.epsilon)}, and the final greedy policy returns "
            f"{seen.median(case.score)}.{explained}",
            "The values change while the agent acts, so no fixed policy earned the training "
            "return. Try algo.lr_decay=1, and check that the observation tells the states apart.",
        )


def unsettled_policy(case: Case) -> Signs:
    evals = case.evals
    late = evals[evals["step"] > evals.groupby("run_id")["step"].transform("max") / 2]
    points = late.groupby(["run_id", "step"])["episode_return"].agg(["mean", "sem"]).fillna(0)
    # The largest fall that the evaluations' own noise cannot account for.
    earlier = (points["mean"] - 2 * points["sem"]).groupby("run_id").cummax()
    falls = (earlier - points["mean"] - 2 * points["sem"]).rename("fall").reset_index()
    latest = falls[falls["step"] > 0.7 * falls.groupby("run_id")["step"].transform("max")]
    fall = case.each(latest, "fall", "max")
    often = case.each(latest.assign(fell=latest["fall"] > SWING * case.span), "fell", "mean")
    if seen := Seen(often >= OFTEN_FALLS):
        changes = ""
        if case.model:
            changed = seen.share(case.each(case.metrics, "policy_change", "last"))
            changes = f" The last logging interval changed the action in {changed} of the states."
        yield Sign(
            "The greedy policy keeps changing",
            f"{seen}, {seen.share(often)} of the evaluations in the last 30% of training were far "
            f"below an earlier one, by up to {seen.median(fall)}.{changes}",
            f"The final score depends on when training stops. Lower algo.lr from "
            f"{case['algo.lr']:g}, or let it decay (algo.lr_decay=1).",
        )


def wide_spread(case: Case) -> Signs:
    scores = case.score
    noise = 0 if case.model else case.each(case.last_evaluation, "episode_return", "sem")
    lags = scores + 2 * np.nan_to_num(noise) < scores.mean() - SPREAD * case.span
    if scores.mean() > np.mean(case.anchors) and (seen := Seen(lags, SOME)):
        yield Sign(
            "A good mean hides a wide spread",
            f"{seen}, the greedy policy returns about {seen.median(scores)}, though the mean is "
            f"{number(scores.mean())} and the best run returns {number(scores.max())}.",
            "Some seeds fail. Train for longer or lower algo.lr, and never quote a single seed.",
        )


def noisy_evaluation(case: Case) -> Signs:
    apart = np.sqrt(2) * case.each(case.last_evaluation, "episode_return", "sem") / case.span
    if seen := Seen(apart > DISAGREEMENT):
        episodes = case.each(case.last_evaluation, "episode_return", "count")
        needed = np.max((episodes * (apart / DISAGREEMENT) ** 2)[seen.runs])
        yield Sign(
            "Repeated evaluations would disagree",
            f"{seen}, two evaluations of the final policy, of {seen.median(episodes)} episodes "
            f"each, typically differ by {seen.share(apart)} of the range from random to best.",
            f"For {DISAGREEMENT:.0%}, set eval.episodes={np.ceil(needed):.0f}.",
        )


def impossible_values(case: Case) -> Signs:
    largest, bound = case.each(case.metrics, "max_abs_q", "last"), case.runs["value_bound"]
    diverged = case.diverged
    if seen := Seen(diverged | ((largest > Q_OVER_BOUND * bound) & (bound > 0))):
        remedy = "Keep algo.lr at 1 or below, and algo.initial_value within that bound."
        if not case.is_tabular:
            remedy = "Lower algo.lr, and use target=on, a longer target.period or double=on."
        yield Sign(
            "Q is beyond what the rewards and γ allow",
            f"{seen}, |Q| ended at {seen.median(largest)}, but no discounted return can pass "
            f"{seen.median(bound)}." + f" {diverged.sum()} diverged." * bool(diverged.any()),
            remedy,
        )


def hits_the_cap(case: Case) -> Signs:
    cut = case.each(case.late_episodes, "truncated", "mean")
    if case["env.has_goal"] and (seen := Seen(cut > 0.5)):
        path = ""
        if case.model and np.isfinite(case.model.steps_to_goal):
            path = f" The goal is at least {case.model.steps_to_goal:.0f} steps away."
        yield Sign(
            "Episodes mostly hit the cap",
            f"{seen}, {seen.share(cut)} of the late training episodes were cut off at "
            f"{case['env.max_steps']:,} steps.{path}",
            "Unless another diagnosis gives the cause, raise env.max_steps or the budget.",
        )


def greedy_loop(case: Case) -> Signs:
    model = case.model
    if not (model and case["env.has_goal"]) or model.steps_to_goal > model.cap:
        return
    if model.pay_for_looping > 0:
        return  # the loop is the right answer
    capped, visits = case.greedy.capped, case.greedy.visits
    tied = _mean_over(visits, model.policy(case.q).max(axis=2, keepdims=True) < 1)
    causes = {
        "The greedy policy wanders among ties": (
            tied > 0.5,
            "Equal values give no direction. If no reward has reached those states, explore or "
            "train for longer. If delay is free, set algo.gamma below 1 or charge for each step.",
        ),
        "The greedy policy loops": (
            tied <= 0.5,
            "Ties are not the cause: the values prefer the loop, which exploration and further "
            "updates hide in training. Lower algo.lr, let it decay, or train for longer.",
        ),
    }
    for title, (applies, advice) in causes.items():
        if seen := Seen((capped > 0.5) & applies, SOME):
            yield Sign(
                title,
                f"{seen}, the greedy policy has a {seen.share(capped)} chance of not finishing in "
                f"{model.cap:,} steps. Its best actions tie on {seen.share(tied)} of its steps.",
                advice,
            )


def paid_loop(case: Case) -> Signs:
    if case.model and case["env.has_goal"] and (pay := case.model.pay_for_looping) > 0:
        yield Sign(
            "The rewards pay for looping",
            f"Even the optimal policy avoids the goal: it collects {number(pay)} a step instead.",
            "No learner can mend this. Make the reward for a step (env.step_reward) 0 or less.",
        )


def unvisited_states(case: Case) -> Signs:
    if not (model := case.model):
        return
    unvisited = case.visits.sum(axis=2)[:, model.reachable] == 0
    share_of_steps = model.random.visits[0].sum(axis=1)[model.reachable] / model.random.visits.sum()
    remote = case.runs["steps"].to_numpy()[:, None] * share_of_steps < 1
    missed, hopeless = unvisited.mean(axis=1), (unvisited & remote).mean(axis=1)
    if seen := Seen((missed > NEGLECTED) & _falls_short(case)):
        advice = "Explore for longer (epsilon.share), or raise the budget."
        if np.median(hopeless[seen.runs]) > NEGLECTED:
            advice = (
                "More ε will not find them. Start optimistic (algo.initial_value), raise "
                "env.max_steps, or add starts."
            )
        yield Sign(
            "Reachable states were never visited",
            f"{seen}, {seen.share(missed)} of the {model.reachable.sum():,} reachable states were "
            f"never visited, and {_shortfall(case, seen)}. In as many steps, a random policy too "
            f"would be expected to miss {seen.share(hopeless)}.",
            advice,
        )


def growing_table(case: Case) -> Signs:
    if not case.tables:
        return
    added = case.metrics.groupby("run_id")[["table_rows", "step"]].diff()
    growth = case.metrics.assign(new=added["table_rows"] / added["step"])
    new = case.each(growth, "new", "last")
    if seen := Seen(new > STILL_NEW):
        visits = [table["visits"].sum(axis=1) for table in case.tables]
        yield Sign(
            "The table keeps growing",
            f"{seen}, {seen.share(new)} of the last steps were in a state never met before. Of "
            f"the {seen.median([len(v) for v in visits])} states in the table, "
            f"{seen.share([np.mean(v == 1) for v in visits])} were updated only once.",
            "A table learns only about states that recur. Use fewer env.bins, or algo=dqn.",
        )


def short_horizon(case: Case) -> Signs:
    if not case["env.has_goal"]:
        return
    # Without a model, the shortest episode that ended stands in for the path.
    ended = case.episodes.loc[~case.episodes["truncated"].astype(bool), "length"]
    steps = case.model.steps_to_goal if case.model else ended.min()
    weight = case["algo.gamma"] ** (steps - 1)
    if np.isfinite(steps) and weight < FAINT and (seen := Seen(_falls_short(case))):
        yield Sign(
            "γ is too small for the path",
            f"The goal is {steps:.0f} steps away, so γ = {case['algo.gamma']:g} leaves the start "
            f"{weight:.1g} of its reward. {seen}, {_shortfall(case, seen)}.",
            f"Set algo.gamma={1 - 10 ** -np.ceil(np.log10(3 * steps)):g}.",
        )


def timeout_as_ending(case: Case) -> Signs:
    cut = case.each(case.episodes, "truncated", "mean")
    if case["algo.timeout_terminates"] and (seen := Seen(cut > OFTEN_CUT)):
        yield Sign(
            "A time limit is learned as an ending",
            f"{seen}, the cap cut off {seen.share(cut)} of the episodes, and each taught the "
            "agent that nothing follows the state it happened to be in.",
            "Set algo.timeout_terminates=off, unless the observation shows the time that is left.",
        )


def hidden_state(case: Case) -> Signs:
    if not (model := case.model):
        return
    shown = model.observations[model.reachable]
    suits_all = np.ones((shown.max() + 1, model.pairs.shape[1]), bool)
    np.logical_and.at(suits_all, shown, model.optimal_policy[model.reachable] > 0)
    if conflicts := np.sum(~suits_all.any(axis=1)):
        yield Sign(
            "The observation hides part of the state",
            f"{conflicts:,} of the {len(set(shown)):,} observations stand for several states that "
            "share no optimal action, so no values of the observation alone give the best policy.",
            "Show the agent what it lacks: env.hide_heading=off.",
        )


CHECKS: tuple[Callable[[Case], Signs], ...] = (
    # Faults in the task come first, as they cause the symptoms that follow.
    paid_loop, hidden_state, timeout_as_ending, short_horizon, growing_table, impossible_values,
    early_floor, high_epsilon, unvisited_states, td_error, hits_the_cap, greedy_loop,
    unexplained_gap, unsettled_policy, wide_spread, noisy_evaluation,
)  # fmt: skip


class Seen:
    """The runs that show a sign. It is true if they are enough, and gives their medians as text."""

    def __init__(self, runs: np.ndarray, enough: float = MOST) -> None:
        self.runs, self.enough = np.asarray(runs), enough

    def __bool__(self) -> bool:
        return bool(self.runs.mean() >= self.enough)

    def __str__(self) -> str:
        if len(self.runs) == 1:
            return "In the one run"
        return f"In {self.runs.sum()} of the {len(self.runs)} runs examined"

    def median(self, values: ArrayLike) -> str:
        return number(self._middle(values))

    def share(self, values: ArrayLike) -> str:
        return f"{self._middle(values):.0%}"

    def _middle(self, values: ArrayLike) -> float:
        ordered = np.sort(np.asarray(values)[self.runs])
        return float(ordered[(len(ordered) - 1) // 2])


def _falls_short(case: Case) -> np.ndarray:
    return case.score < case.anchors[1] - SHORT * case.span


def _shortfall(case: Case, seen: Seen) -> str:
    return (
        f"the greedy policy returns {seen.median(case.score)}, short of {number(case.anchors[1])}"
    )


def _mean_over(visits: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (visits * values).sum(axis=(1, 2)) / visits.sum(axis=(1, 2))
