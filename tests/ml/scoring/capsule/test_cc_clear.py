import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml.bundles.manifest import CapsuleRules
from ml.findings import Corrections, Gap
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.capsule.curve import band_shares, bands
from ml.scoring.windows import moving_average
from tests.ml.tracks import BUNDLE, capsule

VISIBILITIES = st.lists(st.floats(0, 1), min_size=1, max_size=60)


def score(*scenes, landmarks_s=None, **known):
    return score_capsule(capsule(*scenes), CapsuleRules(), BUNDLE, landmarks_s, **known)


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
    assert (found.verdict, found.score, found.method) == ("indeterminate", 2, "thresholds")
    assert not found.colon_located
    assert "Colon not located" in found.reasons[0]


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


def test_until_the_colon_is_given_only_a_view_that_stays_poor_decides():
    assert score((0.95, 4 * 3600), (0.4, 39 * 60)).verdict == "inadequate"
    assert score((0.3, 3600), (0.95, 600)).reason_codes == ["colon-not-located"]


def test_one_landmark_makes_the_figures_cover_the_colon_alone():
    scenes = (0.1, 3600), (0.95, 3600), (0.1, 600)
    found = score(*scenes[:2], landmarks_s=(3600,))
    assert (found.score, found.band_shares, found.segments) == (3, (0, 0, 0, 1), None)
    assert (found.reason_codes, len(found.clips)) == (["transit-incomplete"], 12)
    excreted = score(*scenes, landmarks_s=(3600,), review=Corrections(end_s=7200))
    assert (excreted.verdict, excreted.colon.end_s) == ("adequate", 7200)
    assert score((0.95, 3600), (0.5, 600), landmarks_s=(3600,)).verdict == "inadequate"


def test_hours_in_a_clean_cecum_dilute_nothing():
    scenes = (0.98, 4 * 3600), (0.4, 1500), (0.98, 600)
    whole = score(*scenes, landmarks_s=(0,), review=Corrections(end_s=16500))
    assert (whole.score, whole.reason_codes) == (3, ["poor-clips"])
    assert score(*scenes, landmarks_s=(0, 15900, 16200)).reason_codes == ["poor-clips"]


def test_a_mean_within_the_error_of_the_limit_gives_neither_verdict():
    for visibility in (0.73, 0.77):
        found = score((visibility, 90), landmarks_s=(0, 30, 60))
        assert (found.verdict, found.borderline) == ("indeterminate", True)


def test_what_is_missing_may_be_dirty():
    three = {"landmarks_s": (0, 600, 1200)}
    zeroed = score(*[(0.98, 51), (None, 49)] * 18, **three)
    assert (zeroed.reason_codes, zeroed.gaps[0].length_s) == (["gap"], 882)
    assert score(*[(0.98, 51), (None, 49)] * 18, gaps=zeroed.gaps, **three) == zeroed
    assert score(*[(0.98, 95), (None, 5)] * 18, **three).verdict == "adequate"
    for length_s, verdict in ((10, "adequate"), (400, "indeterminate"), (None, "indeterminate")):
        gaps = [Gap(cause="A series is missing.", length_s=length_s)]
        assert score((0.98, 1800), gaps=gaps, **three).verdict == verdict
    early = [Gap(cause="A series is missing.", start_s=10, length_s=500)]
    assert score((0.98, 1800), gaps=early, landmarks_s=(600, 900, 1200)).verdict == "adequate"


def test_stuck_means_a_poor_view_that_does_not_change():
    (stretch,) = score((0.95, 100), (0.3, 200), (0.95, 100)).stuck
    assert (stretch.start_s, stretch.end_s) == pytest.approx((100, 300), abs=10)
    assert not score(*[(0.2, 0.25), (0.6, 0.25)] * 400).stuck
    assert not score((0.95, 100), (0.3, 20), (0.95, 100)).stuck
