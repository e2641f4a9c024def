import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from ml.evaluation.statistics import counts

LEVELS = st.sampled_from([0.95, 0.998])


@given(st.integers(0, 5000), st.integers(0, 5000), LEVELS)
def test_wilson_equals_statsmodels(hits, misses, level):
    assume(n := hits + misses)
    expected = proportion_confint(hits, n, alpha=1 - level, method="wilson")
    assert counts.wilson(hits / n, n, level) == approx(expected, abs=1e-9)


@given(st.integers(0, 500), st.integers(1, 60), LEVELS)
def test_the_funnel_and_the_interval_tell_one_story(hits, misses, level):
    n = hits + misses
    low, high = counts.wilson(hits / n, n, level)
    floor, ceiling = counts.control_limits(0.9, n, level)
    assert (high < 0.9, low > 0.9) == (hits / n < floor, hits / n > ceiling)


@given(arrays(int, (4, 4), elements=st.integers(0, 40)), st.sampled_from([None, "quadratic"]))
def test_kappa_and_its_interval_equal_statsmodels(table, weights):
    table = table + np.array([[2, 1, 0, 0], [0, 3, 0, 0], [0, 1, 2, 0], [0, 0, 0, 0]])
    expected = cohens_kappa(table, wt=weights)
    assert counts.table_kappa(table, weights) == approx(expected.kappa, abs=1e-9)
    interval = np.clip([expected.kappa_low, expected.kappa_upp], -1, 1)
    assert counts.kappa_interval(table, weights) == approx(interval, abs=1e-6)


def test_limits_of_agreement_equal_scipy():
    differences = np.array([0, 1, -2, 0, 3, 1])
    limits = stats.norm.interval(0.95, differences.mean(), stats.tstd(differences))
    assert counts.bland_altman(differences) == approx((0.5, *limits))


@pytest.mark.parametrize(
    ("statistic", "arguments", "reason"),
    [
        (counts.wilson, (0, 0), "no cases"),
        (counts.table_kappa, [np.zeros((4, 4))], "no cases"),
        (counts.table_kappa, [np.diag([0, 5])], "the same score"),
        (counts.kappa_interval, [np.diag([2, 5])], "do not vary"),
        (counts.bland_altman, [np.array([1])], "two cases"),
    ],
)
def test_an_undefined_statistic_says_why(statistic, arguments, reason):
    with pytest.raises(counts.Undefined, match=reason):
        statistic(*arguments)


def test_it_needs_no_extra():
    code = "import sys, ml.evaluation.statistics.counts; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "statsmodels"} & set(loaded)
