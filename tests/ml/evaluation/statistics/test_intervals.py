import numpy as np
from pytest import approx
from scipy import stats

from ml.evaluation.statistics import measures, points
from ml.evaluation.statistics.intervals import GroupedSample

VALUES = np.random.default_rng(1).normal(size=40)


def test_the_bootstrap_agrees_with_scipys():
    ours = GroupedSample(np.arange(40)).estimate(points.bias, VALUES)
    theirs = stats.bootstrap([VALUES], np.mean, method="percentile", rng=0).confidence_interval
    assert ours.interval == approx(tuple(theirs), abs=0.03)


def test_repeating_a_patients_frames_does_not_narrow_an_interval():
    once, often = GroupedSample(np.arange(40)), GroupedSample(np.arange(40).repeat(25))
    repeated = often.estimate(points.bias, VALUES.repeat(25))
    assert (repeated.n, repeated.groups) == (1000, 40)
    assert repeated.interval == approx(once.estimate(points.bias, VALUES).interval)
    for hits in (VALUES > 0, np.ones(40, bool)):
        assert often.share(hits.repeat(25)).interval == approx(once.share(hits).interval, abs=0.03)


def test_few_groups_give_a_value_and_say_why_there_is_no_interval():
    estimate = GroupedSample(np.arange(40) % 3).estimate(points.bias, VALUES)
    assert (estimate.value, estimate.interval) == (approx(VALUES.mean()), None)
    assert estimate.reason == "under 5 groups"


def test_the_kappa_comparison_finds_the_better_reader_and_no_other():
    truth = np.arange(60) % 4
    good, poor = np.where(np.arange(60) < 3, 2, truth), np.where(np.arange(60) < 40, 2, truth)
    sample = GroupedSample(np.arange(60), resamples=200)
    better = measures.comparison(sample, truth, good, poor, 2)
    assert better["kappa_difference"].interval[0] > 0
    assert better["kappa_p"].value < 0.05
    assert better["sensitivity_p"].value == approx(2 * 0.5**18)
    same = measures.comparison(sample, truth, good, good, 2)
    assert (same["kappa_p"].value, same["accuracy_p"].value) == (1, 1)
