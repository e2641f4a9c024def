import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.bundles.manifest import ColonoscopyRules
from ml.scoring.colonoscopy.segment_rule import apply_rule, is_borderline
from ml.track import frame_scores

COUNTS = st.lists(st.integers(0, 500), min_size=4, max_size=4).filter(any)


def score(counts):
    return apply_rule(np.array(counts), 0.1, 0.2).score


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ([11, 0, 0, 89], 0),
        ([10, 0, 0, 90], 3),
        ([0, 21, 0, 79], 1),
        ([0, 20, 0, 80], 3),
        ([11, 50, 0, 39], 0),
        ([0, 0, 50, 50], 3),
        ([0, 0, 51, 49], 2),
    ],
)
def test_limits_are_strict_and_halves_round_up(counts, expected):
    assert score(counts) == expected


@given(COUNTS, st.integers(2, 9))
def test_length_does_not_matter(counts, factor):
    assert score(counts) == score(np.multiply(counts, factor))


@given(COUNTS, st.integers(1, 200))
def test_more_stool_never_raises_the_score(counts, more):
    assert score(np.add(counts, [more, 0, 0, 0])) <= score(counts)


def test_borderline_means_near_a_limit_that_decides_adequacy():
    near, far, dirty_anyway = [0, 19, 0, 81], [0, 5, 0, 95], [10, 60, 0, 30]
    found = [is_borderline(np.array(c), ColonoscopyRules()) for c in (near, far, dirty_anyway)]
    assert found == [True, False, False]


@given(COUNTS)
def test_a_frame_scores_below_2_exactly_when_that_is_at_least_as_likely(counts):
    probabilities = np.divide(counts, sum(counts))
    assert (frame_scores(probabilities) < 2) == (probabilities[:2].sum() >= 0.5)
