import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import analysis
from analysis import aggregate, simulation, stats

A, B = [3.0, 9, 4, 8, 7], [1.0, 8, 4, 5, 2]
# Runs down, environments across. The figures in the tests are those of rliable 1.2.0.
X = np.array(
    [[.1, .9, 1.2], [.4, .3, 1], [.8, .5, 1], [.35, 1.1, .2], [.6, .7, .95], [0, .65, 1],
     [.45, .2, .85]]
)  # fmt: skip
Y = np.array([[0.2, 0.5, 1], [0.1, 0.4, 0.7], [0.3, 0.1, 1], [0.35, 0.6, 0.1], [0.05, 0.8, 0.6]])
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
samples = st.lists(st.integers(-500, 500).map(float), min_size=2, max_size=12)


def seeded(scores, seeds=None):
    return pd.Series(scores, pd.Index(list(seeds or range(len(scores)))))


def test_three_scores_get_a_student_t_interval():
    assert analysis.interval([0, 10, 20]) == approx((10, 10 - 24.84, 10 + 24.84), abs=0.005)


def test_one_score_gets_no_interval():
    assert analysis.interval([7]) == approx((7, np.nan, np.nan), nan_ok=True)


@pytest.mark.parametrize("scores", [[], [[1, 2], [3, 4]]])
def test_anything_but_one_score_per_run_is_refused(scores):
    with pytest.raises(ValueError, match="one score per run"):
        analysis.interval(scores)


def test_matching_seeds_are_paired_whatever_their_order():
    found = stats.difference(seeded(A), seeded(B).iloc[::-1])
    expected = scipy.stats.ttest_rel(A, B)
    assert found.paired
    assert (found.p, *found.interval[1:]) == approx(
        (expected.pvalue, *expected.confidence_interval())
    )


@pytest.mark.parametrize("seeds", [range(5, 10), range(1, 6), range(4), [np.nan] * 5])
def test_other_seeds_get_welchs_test(seeds):
    others = B[: len(seeds)]
    found = stats.difference(seeded(A), seeded(others, seeds))
    expected = scipy.stats.ttest_ind(A, others, equal_var=False)
    assert not found.paired
    assert (found.p, *found.interval[1:]) == approx(
        (expected.pvalue, *expected.confidence_interval())
    )


def test_differences_without_variance_get_an_exact_test():
    assert stats.difference(seeded([500] * 6), seeded([500] * 6)).p == 1
    assert stats.difference(seeded([500] * 6), seeded([9] * 6)).p == 2 / 64
    assert stats.difference([500] * 3, [9] * 3).p == 2 / 20


def test_rounding_is_not_an_effect():
    found = stats.difference(seeded([0.1 + 0.2] * 20), seeded([0.3] * 20))
    assert (found.mean, found.p) == (0, 1)


def test_holm_agrees_with_statsmodels():
    assert stats.holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("gap, alpha, seeds", [(0.5, 0.05, 34), (1, 0.05, 10), (0.2, 0.01, 296)])
def test_seeds_needed_agree_with_statsmodels(gap, alpha, seeds):
    assert stats.seeds_needed(1, gap, alpha) == seeds


def test_a_two_by_two_gives_main_effects_and_their_interaction():
    effects = stats.factorial([99, 101], [69, 71], [89, 91], [19, 21])
    assert {name: found.mean for name, found in effects.items()} == {"a": -50, "b": -30, "ab": -40}
    assert (effects["ab"].error, effects["ab"].freedom) == approx((2, 4))


def test_variance_components_match_a_hand_anova():
    # Mean squares: 24 for rows, 4.5 for columns, 0.5 left over.
    parts = stats.variance_components([[0, 2, 4], [5, 6, 7]])
    assert parts == approx({"env_seed": 23.5 / 3, "agent_seed": 2, "interaction": 0.5})


def test_repeating_an_env_seed_adds_no_certainty():
    seeds = pd.MultiIndex.from_product([range(3), range(4)])
    assert analysis.interval(pd.Series(np.repeat([0, 10, 20], 4), seeds)) == approx(
        (10, -14.84, 34.84), abs=0.005
    )


@quick
@given(samples, samples)
def test_swapping_the_arms_negates_the_difference_and_keeps_p(first, second):
    forth, back = (stats.difference(*map(seeded, p)) for p in ((first, second), (second, first)))
    assert (forth.mean, forth.p) == approx((-back.mean, back.p))
    assert 0 <= forth.p <= 1 and np.isfinite(forth.interval).all()


@quick
@given(samples)
def test_iqm_is_scipys_trimmed_mean(scores):
    assert aggregate.iqm(np.array(scores)) == approx(scipy.stats.trim_mean(scores, 0.25), abs=1e-9)


def test_aggregates_agree_with_rliable():
    assert (aggregate.iqm(*X.T), aggregate.iqm(*Y.T)) == approx((0.65, 0.41666667))
    assert aggregate.improvement(*X.T, *Y.T) == approx(0.69047619)
    shares = aggregate.profile(*X.T, thresholds=np.array([0, 0.5, 1]))
    assert shares == approx([0.95238095, 0.57142857, 0.0952381])


def test_the_bootstrap_is_repeatable_and_near_rliables():
    iqm = aggregate.bootstrap(aggregate.iqm, list(X.T))
    assert iqm == aggregate.bootstrap(aggregate.iqm, list(X.T))
    assert iqm[1:] == approx((0.459, 0.8), abs=0.02)
    chance = aggregate.bootstrap(aggregate.improvement, [*X.T, *Y.T])
    assert chance[1:] == approx((0.5, 0.852), abs=0.02)


def test_more_seeds_give_an_environment_no_more_weight():
    assert aggregate.iqm(np.zeros(4), np.ones(400)) == approx(0.5)


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_intervals_cover_95_percent_of_normal_scores(seeds):
    assert 0.94 < simulation.coverage(np.random.default_rng(0).normal(size=(seeds, 20_000))) < 0.96


def test_crossed_seeds_keep_their_coverage_where_a_naive_interval_loses_it():
    ours, naive = simulation.crossed_coverage(np.random.default_rng(0), 5, (1, 1, 1), 5000)
    assert naive < 0.75 and 0.93 < ours < 0.97


@pytest.mark.parametrize("paired", [True, False])
def test_identical_arms_rarely_get_a_verdict(paired):
    reports = np.random.default_rng(0).normal(size=(2000, 4, 5))
    assert 0.02 < simulation.false_verdicts(reports, paired) < 0.06


def test_tuning_finds_no_gain_among_identical_settings():
    outcomes = simulation.tuning_bias(np.random.default_rng(0).normal(size=(1000, 10, 7)))
    assert outcomes["--tune"][0] == approx(0, abs=0.06)
    assert outcomes["Best on all seeds"][0] > 0.3
