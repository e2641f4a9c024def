import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.colonoscopy.bbps import score_colonoscopy
from ml.errors import InputError
from ml.findings import FINDINGS
from ml.segments import check_landmarks
from ml.track import Track
from tests.ml.tracks import BUNDLE, RULES, colonoscopy

KINDS = st.sampled_from([0, 1, 2, 3, "cecum", "blur", "outside", "upper"])
SCENES = st.lists(st.tuples(KINDS, st.sampled_from([0.2, 3, 12, 60])), min_size=1, max_size=7)


def score(*scenes, landmarks_s=None):
    return score_colonoscopy(colonoscopy(*scenes), RULES, BUNDLE, landmarks_s)


def scores(findings):
    return [segment.score for segment in findings.segments.values()]


def test_a_clean_withdrawal_from_the_cecum_is_adequate():
    found = score(("cecum", 20), (3, 300))
    assert (found.verdict, found.total, found.cecum) == ("adequate", 9, "recognised")
    assert found.withdrawal_s == 320
    flexure = found.landmarks["transverse"]
    assert flexure.source == "estimated"
    assert 20 < flexure.earliest_s < flexure.time_s < flexure.latest_s


def test_insertion_and_time_outside_the_body_are_not_scored():
    found = score(("outside", 30), (0, 120), ("cecum", 20), (3, 200), ("outside", 90))
    assert found.verdict == "adequate"
    assert found.segments["right"].start_s == 150
    assert found.segments["left"].end_s == 370


def test_without_the_cecum_the_scores_stand_but_it_is_never_adequate():
    found = score((3, 300))
    assert (found.verdict, found.total, found.cecum) == ("indeterminate", 9, "unknown")
    assert "cecum" in found.reasons[0]
    assert score((0, 300)).verdict == "inadequate"


def test_a_glimpse_of_something_like_the_cecum_does_not_hide_what_came_before():
    found = score((0, 100), ("cecum", 4), (3, 200))
    assert (found.cecum, found.verdict) == ("unknown", "inadequate")


def test_a_second_look_at_the_cecum_does_not_hide_what_came_before():
    assert score(("cecum", 15), (0, 60), ("cecum", 15), (3, 200)).verdict == "inadequate"


def test_a_recording_that_ends_in_the_cecum_is_not_adequate():
    assert score((3, 200), ("cecum", 60)).verdict == "indeterminate"


@pytest.mark.parametrize("dirty", range(3))
def test_one_dirty_segment_makes_it_inadequate(dirty):
    scenes = [(1 if n == dirty else 3, seconds) for n, seconds in enumerate((50, 110, 160))]
    found = score(("cecum", 15), *scenes)
    assert found.verdict == "inadequate"
    assert scores(found)[dirty] == 1


def test_a_verdict_that_hangs_on_a_landmark_is_indeterminate_and_names_it():
    found = score(("cecum", 10), (3, 10), (1, 9), (3, 371))
    assert found.total == 9
    assert found.verdict == "indeterminate"
    assert "hepatic flexure" in found.reasons[0]
    assert found.segments["right"].range == (1, 3)


def test_given_landmarks_are_certain():
    found = score((0, 10), (2, 10), (3, 10), (3, 10), landmarks_s=(10, 20, 30))
    assert (found.verdict, found.cecum, scores(found)) == ("adequate", "given", [2, 3, 3])
    assert [segment.range for segment in found.segments.values()] == [(2, 2), (3, 3), (3, 3)]


def test_a_segment_needs_five_usable_seconds():
    def with_middle(seconds, left):
        middle = [(3, seconds), ("blur", 20 - seconds)]
        return score((3, 20), *middle, (left, 20), landmarks_s=(0, 20, 40))

    assert with_middle(5, left=3).verdict == "adequate"
    unseen = with_middle(4.8, left=3)
    assert (unseen.verdict, scores(unseen), unseen.total) == ("indeterminate", [3, None, 3], None)
    assert with_middle(4.8, left=1).verdict == "inadequate"


def test_a_gastroscopy_gets_no_score():
    found = score(("upper", 200), (3, 40))
    assert found.skip_reason
    assert (found.verdict, scores(found)) == ("indeterminate", [None] * 3)


def test_a_colonoscopy_after_a_gastroscopy_is_scored():
    assert score(("upper", 300), ("outside", 60), ("cecum", 20), (3, 200)).verdict == "adequate"


@pytest.mark.parametrize("nothing", ["blur", "outside"])
def test_nothing_to_score_is_indeterminate(nothing):
    found = score((nothing, 60))
    assert (found.verdict, found.total, found.skip_reason) == ("indeterminate", None, None)


@pytest.mark.parametrize("landmarks_s", [(5, 5, 9), (-1, 2, 3), (1, 2, float("nan")), (1, 2, 60)])
def test_impossible_landmarks_are_refused(landmarks_s):
    with pytest.raises(InputError, match=r"[Ll]andmark"):
        check_landmarks(landmarks_s, duration_s=60)


@settings(max_examples=40)
@given(SCENES)
def test_any_track_gives_a_valid_result_that_survives_storage(scenes):
    found = score(*scenes)
    assert FINDINGS.validate_json(found.model_dump_json()) == found
    file = io.BytesIO()
    colonoscopy(*scenes).save(file)
    file.seek(0)
    assert score_colonoscopy(Track.load(file), RULES, BUNDLE) == found
    if found.verdict == "adequate":
        assert "cecum" in dict(scenes)
