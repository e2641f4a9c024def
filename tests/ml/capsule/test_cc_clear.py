import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.capsule.cc_clear import score_capsule
from ml.capsule.curve import band_shares, bands
from ml.runtime.manifest import CapsuleRules
from ml.windows import moving_average
from tests.ml.tracks import BUNDLE, capsule

VISIBILITIES = st.lists(st.floats(0, 1), min_size=1, max_size=60)


def score(*scenes, landmarks_s=None):
    return score_capsule(capsule(*scenes), CapsuleRules(), BUNDLE, landmarks_s)


def test_band_edges_in_single_precision():
    edges = np.array([0.499, 0.5, 0.75, 0.751, 0.9, 0.901], np.float32)
    assert bands(edges).tolist() == [0, 1, 1, 2, 2, 3]


@given(VISIBILITIES)
def test_band_shares_sum_to_one(visibility):
    assert sum(band_shares(visibility)) == pytest.approx(1)


@given(VISIBILITIES)
def test_the_moving_average_is_centred_and_skips_unusable_frames(values):
    time_s, values = np.arange(len(values), dtype=float), np.array(values)
    usable = time_s % 3 != 1
    expected = [values[usable & (np.abs(time_s - now) <= 2)].mean() for now in time_s]
    assert moving_average(time_s, values, usable, 4) == pytest.approx(expected)


def test_clips_are_ten_minutes_and_a_short_last_one_counts():
    found = score((0.95, 600), (None, 600), (0.8, 600), (0.3, 30))
    assert found.clips == [3, None, 2, 0]
    assert (found.verdict, found.score, found.method) == ("adequate", 2, "thresholds")
    assert not found.colon_located
    assert "Colon not located" in found.reasons[-1]


def test_a_poor_clip_in_a_clean_recording_may_be_the_colon():
    found = score((1.0, 2400), (0.3, 600))
    assert (found.score, found.verdict) == (2, "indeterminate")


def test_a_dirty_recording_is_inadequate():
    found = score((0.6, 100))
    assert (found.score, found.verdict, found.band_shares) == (1, "inadequate", (0, 1, 0, 0))


def test_unusable_frames_are_not_clean():
    assert score((0.6, 100), (None, 90)).visibility == pytest.approx(0.6)
    assert score((1.0, 100), (None, 101)).verdict == "indeterminate"
    nothing = score((None, 60))
    assert (nothing.verdict, nothing.score, nothing.visibility) == ("indeterminate", None, None)


def test_landmarks_give_segments_and_leave_the_small_bowel_out():
    found = score((0.1, 100), (0.8, 50), (0.95, 100), landmarks_s=(100, 150, 200))
    assert [segment.score for segment in found.segments.values()] == [2, 3, 3]
    assert (found.total, found.verdict, found.colon_located) == (8, "adequate", True)


def test_stuck_means_a_poor_view_that_does_not_change():
    (stretch,) = score((0.95, 100), (0.3, 200), (0.95, 100)).stuck
    assert (stretch.start_s, stretch.end_s) == pytest.approx((100, 300), abs=10)
    assert not score(*[(0.2, 0.25), (0.6, 0.25)] * 400).stuck
    assert not score((0.95, 100), (0.3, 20), (0.95, 100)).stuck
