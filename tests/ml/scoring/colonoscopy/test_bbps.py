import io
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.findings import FINDINGS, Answer, Corrections, Gap, Mark
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.scoring.segments import check_landmarks
from ml.scoring.tracks import counted_places
from ml.track import Track
from tests.ml.tracks import BUNDLE, RULES, colonoscopy

KINDS = st.sampled_from([0, 1, 2, 3, 0.5, "cecum", "blur", "outside", "upper", "therapy", "grey"])
SCENE = st.builds(
    lambda what, seconds, how: (what, seconds, *how),
    KINDS,
    st.sampled_from([0.2, 3, 12, 60]),
    st.sampled_from([[], [], ["held"], ["frozen"], ["same"]]),
)
SCENES = st.lists(SCENE, min_size=1, max_size=7)
CECUM = ("cecum", 20)
PAPER = BUNDLE.model_copy(update={"architecture": "paper"})


def score(*scenes, landmarks_s=None, bundle=BUNDLE, **known):
    return score_colonoscopy(colonoscopy(*scenes), RULES, bundle, landmarks_s, **known)


def scores(findings):
    return [segment.score for segment in findings.segments.values()]


def answering(question, answer):
    stretch = {"start_s": question.start_s, "end_s": question.end_s}
    return Corrections(answers=[Answer(score=answer, **stretch)])


def test_a_clean_withdrawal_from_the_cecum_is_adequate():
    found = score(CECUM, (3, 300))
    assert (found.verdict, found.total, found.cecum) == ("adequate", 9, "recognised")
    assert (found.withdrawal_s, found.inspection_s, found.reason_codes) == (320, 320, ["clean"])
    flexure = found.landmarks["transverse"]
    assert flexure.source == "estimated"
    assert 20 < flexure.earliest_s < flexure.time_s < flexure.latest_s


def test_insertion_and_time_outside_the_body_are_not_scored():
    found = score(("outside", 30), (0, 120), CECUM, (3, 200), ("outside", 90))
    assert found.verdict == "adequate"
    assert found.segments["right"].start_s == 150
    assert found.segments["left"].end_s == 370


def test_without_the_cecum_no_segment_is_named():
    found = score((3, 100), ("like cecum", 6), (3, 200))
    assert (found.verdict, found.score, found.reason_codes) == ("indeterminate", 3, ["no-cecum"])
    assert (scores(found), found.total, found.landmarks) == ([None] * 3, None, {})
    assert found.cecum_candidates_s == [100]


def test_without_the_cecum_only_a_view_that_stays_poor_is_inadequate():
    assert score((3, 60), (0, 60)).reason_codes == ["poor-to-the-end", "no-cecum"]
    assert score((0, 200), (3, 10, "held")).verdict == "indeterminate"
    assert score((3, 20), (0, 300, "frozen")).verdict == "indeterminate"


def test_one_place_is_never_enough_for_the_cecum_however_long_it_is_held():
    assert score((3, 100), ("cecum", 60, "held"), (3, 300)).cecum == "unknown"


def test_a_second_look_at_the_cecum_does_not_hide_what_came_before():
    assert score(CECUM, (0, 60), CECUM, (3, 300)).verdict == "indeterminate"


@pytest.mark.parametrize(
    "after",
    [
        [(3, 28)],
        [(3, 28), ("outside", 20)],
        [(3, 300, "frozen")],
        [(3, 300, "held")],
        [(3, 28), ("therapy", 300)],
        [(3, 180)],
        [(3, 180), ("black", 30, "frozen")],
    ],
)
def test_a_recording_that_may_be_cut_off_is_not_adequate(after):
    for landmarks_s in (None, (200,)):
        found = score((3, 200), CECUM, *after, landmarks_s=landmarks_s)
        assert found.verdict == "indeterminate"
        assert "may-be-cut-off" in found.reason_codes
        assert found.questions[0].kind == "complete"


@pytest.mark.parametrize("end", [("rectum", 4), ("outside", 10)])
def test_the_rectum_or_the_exit_shows_that_a_short_withdrawal_is_whole(end):
    assert score(CECUM, (3, 130), end).verdict == "adequate"


@pytest.mark.parametrize("bundle", [BUNDLE, PAPER])
@pytest.mark.parametrize("dirty", range(3))
def test_one_dirty_segment_makes_it_inadequate(dirty, bundle):
    scenes = [(1 if n == dirty else 3, seconds) for n, seconds in enumerate((50, 110, 160))]
    found = score(("cecum", 15), *scenes, bundle=bundle)
    assert found.verdict == "inadequate"
    assert scores(found)[dirty] == 1


@pytest.mark.parametrize(
    "pause", [("therapy", 120), (3, 300, "frozen"), (0, 300, "frozen"), (3, 200, "held")]
)
def test_a_pause_changes_no_score_and_moves_no_flexure(pause):
    plain = score(CECUM, (3, 160), (3, 20), (1, 60), (3, 60))
    paused = score(CECUM, (3, 160), (3, 10), pause, (3, 10), (1, 60), (3, 60))
    assert (paused.verdict, scores(paused)) == ("inadequate", scores(plain))
    for name in ("transverse", "left"):
        assert paused.landmarks[name].time_s == pytest.approx(plain.landmarks[name].time_s, abs=7)
    assert paused.withdrawal_s == 320 + pause[1]
    assert paused.inspection_s == pytest.approx(520 if "held" in pause else 320, abs=3)


def test_a_marked_stretch_is_left_out():
    scenes = CECUM, (3, 100), (0, 60), (3, 200)
    found = score(*scenes, review=Corrections(marks=[Mark(kind="washing", start_s=120, end_s=180)]))
    assert (found.verdict, found.withdrawal_s, found.inspection_s) == ("adequate", 380, 320)


def test_a_paper_bundle_weighs_by_time():
    scenes = (3, 20), (3, 20), (1, 40, "held"), (3, 20), (3, 20)
    assert scores(score(*scenes, landmarks_s=(0, 20, 100))) == [3, 3, 3]
    assert scores(score(*scenes, landmarks_s=(0, 20, 100), bundle=PAPER)) == [3, 1, 3]


@pytest.mark.parametrize("run", [(1, 6), (0, 15, "held")])
@pytest.mark.parametrize("bundle", [BUNDLE, PAPER])
def test_a_sustained_dirty_run_is_never_averaged_away(run, bundle):
    found = score(CECUM, (3, 500), run, (3, 200), bundle=bundle)
    assert (found.verdict, found.segments["left"].score) == ("indeterminate", 1)


@pytest.mark.parametrize("brief", [(0, 2), (0, 10, "frozen"), (1, 10, "held")])
def test_one_brief_dirty_view_is_never_inadequate(brief):
    assert score(CECUM, (3, 100), brief, (3, 200)).verdict == "adequate"
    alone = score((3, 20), (3, 20), (3, 6), brief, landmarks_s=(0, 20, 40))
    assert alone.verdict == "indeterminate"


def test_a_glimpse_counts_for_less_than_a_view():
    assert score((3, 14), ("blur", 2), (0, 0.2)).score == 3
    assert score((3, 14), ("blur", 2), (0, 1)).score == 0


def test_content_is_washed_off_when_the_same_place_then_shows_clean():
    washes = [(3, 6), (0, 12, "held"), (3, 4, "same")] * 15
    track = colonoscopy(CECUM, *washes)
    found = score_colonoscopy(track, RULES, BUNDLE)
    assert (found.verdict, found.total) == ("adequate", 9)
    assert (counted_places(track, found)[track.scores == 0] == -1).all()
    unseen = [(3, 6), (0, 12, "held"), ("blur", 4, "same")] * 15
    assert score(CECUM, *unseen).verdict != "adequate"


def test_dirty_then_clean_without_tracking_is_one_question():
    scenes = CECUM, (3, 100), (0, 20), (3, 200)
    found = score(*scenes)
    assert (found.verdict, found.reason_codes[0]) == ("indeterminate", "readings-disagree")
    question = found.questions[0]
    assert (question.kind, question.score, question.start_s) == ("washing", 0, 120)
    assert score(*scenes, review=answering(question, "washed")).verdict == "adequate"
    assert score(*scenes, review=answering(question, 0)).verdict == "inadequate"
    unsure = score(*scenes, review=answering(question, "cannot-tell"))
    assert unsure.verdict == "indeterminate"
    assert question not in unsure.questions


def test_doubtful_scores_give_neither_verdict():
    found = score(CECUM, (3, 100), (0.3, 60), (3, 140))
    assert found.verdict == "indeterminate"
    assert all(115 < question.time_s < 185 for question in found.questions)


def test_scattered_dirty_views_count():
    assert score(CECUM, *[(3, 4), (0.95, 2)] * 50).verdict != "adequate"


@pytest.mark.parametrize("unseen", [("grey", 20), ("black", 40, "frozen"), ("blur", 100)])
def test_a_long_stretch_in_which_stool_would_not_show_may_be_dirty(unseen):
    scenes = CECUM, (3, 200), unseen, (3, 100)
    found = score(*scenes)
    assert found.verdict == "indeterminate"
    assert score(*scenes, review=answering(found.questions[0], 2)).verdict == "adequate"


@pytest.mark.parametrize(
    ("gap", "verdict"),
    [
        ({}, "indeterminate"),
        ({"length_s": 20}, "indeterminate"),
        ({"length_s": 1}, "adequate"),
        ({"start_s": 30}, "adequate"),
        ({"start_s": 200}, "indeterminate"),
    ],
)
def test_adequate_must_hold_with_a_gap_scored_as_dirty(gap, verdict):
    found = score((3, 100), CECUM, (3, 400), gaps=[Gap(cause="Video 2 is missing.", **gap)])
    assert (found.verdict, len(found.gaps)) == (verdict, 1)
    assert ("gap" in found.reason_codes) == (verdict != "adequate")


def test_given_landmarks_are_certain():
    found = score((0, 10), (2, 10), (3, 10), (3, 10), landmarks_s=(10, 20, 30))
    assert (found.verdict, found.cecum, scores(found)) == ("adequate", "given", [2, 3, 3])
    assert [segment.range for segment in found.segments.values()] == [(2, 2), (3, 3), (3, 3)]
    dirty = score((1, 10), (3, 10), (3, 10), landmarks_s=(0, 10, 20))
    assert (dirty.verdict, scores(dirty)) == ("inadequate", [1, 3, 3])


def test_one_landmark_gives_the_cecum_alone():
    found = score((0, 100), (3, 300), landmarks_s=(100,))
    assert (found.verdict, found.cecum, found.withdrawal_s) == ("adequate", "given", 300)
    assert [each.source for each in found.landmarks.values()] == ["given", *["estimated"] * 2]


def test_a_segment_needs_five_usable_seconds():
    def with_middle(seconds, left):
        middle = [(3, seconds), ("blur", 20 - seconds)]
        return score((3, 20), *middle, (left, 20), landmarks_s=(0, 20, 40))

    assert with_middle(5, left=3).verdict == "adequate"
    unseen = with_middle(4.8, left=3)
    assert (unseen.verdict, scores(unseen), unseen.total) == ("indeterminate", [3, None, 3], None)
    assert with_middle(4.8, left=1).verdict == "inadequate"


def test_a_sigmoidoscopy_rests_on_the_left_colon():
    found = score((3, 60), CECUM, (3, 60), sigmoidoscopy=True)
    assert (found.verdict, scores(found), found.total) == ("adequate", [None, None, 3], None)
    assert (found.cecum, found.reason_codes) == ("unknown", ["clean", "sigmoidoscopy"])
    assert score((1, 120), sigmoidoscopy=True).verdict == "inadequate"
    assert score((1, 60), (3, 60), sigmoidoscopy=True).verdict == "indeterminate"


def test_a_gastroscopy_gets_no_score():
    found = score(("upper", 200), (3, 10), ("upper", 40))
    assert found.skip_reason
    assert (found.verdict, scores(found)) == ("indeterminate", [None] * 3)


def test_a_moment_that_is_misread_as_upper_gi_is_still_inspection():
    assert score(CECUM, *[(3, 12), ("upper", 2), (3, 2)] * 14).inspection_s == 244


def test_a_colonoscopy_beside_a_gastroscopy_is_scored():
    assert score(("upper", 600), ("outside", 60), CECUM, (3, 300)).verdict == "adequate"
    assert score(CECUM, (3, 300), ("outside", 60), ("upper", 600)).withdrawal_s == 320
    assert score(("upper", 600), ("outside", 30), (0, 40)).verdict == "inadequate"


@pytest.mark.parametrize("nothing", ["blur", "outside", "grey", "therapy"])
@pytest.mark.parametrize("landmarks_s", [None, (0,), (0, 20, 40)])
def test_nothing_to_score_is_indeterminate(nothing, landmarks_s):
    found = score((nothing, 60), landmarks_s=landmarks_s)
    assert (found.verdict, found.total, found.skip_reason) == ("indeterminate", None, None)
    assert (found.score, scores(found)) == (None, [None] * 3)


def test_a_track_stored_without_motion_is_scored():
    track = replace(colonoscopy(CECUM, (3, 100), (1, 200)), motion=None, bowel=None, therapy=None)
    assert score_colonoscopy(track, RULES, BUNDLE).verdict == "inadequate"


@pytest.mark.parametrize(
    "landmarks_s", [(5, 5, 9), (-1, 2, 3), (1, 2, float("nan")), (1, 2, 60), (1, 2), (60,)]
)
def test_impossible_landmarks_are_refused(landmarks_s):
    with pytest.raises(InputError, match=r"[Ll]andmark"):
        check_landmarks(landmarks_s, duration_s=60)


@settings(max_examples=80)
@given(SCENES, st.sampled_from([None, (0,), (0, 0.05, 0.1)]), st.booleans())
def test_any_track_gives_a_valid_result_that_survives_storage(scenes, landmarks_s, sigmoidoscopy):
    found = score(*scenes, landmarks_s=landmarks_s, sigmoidoscopy=sigmoidoscopy)
    assert FINDINGS.validate_json(found.model_dump_json()) == found
    file = io.BytesIO()
    colonoscopy(*scenes).save(file)
    file.seek(0)
    again = Track.load(file), RULES, BUNDLE, landmarks_s
    assert score_colonoscopy(*again, sigmoidoscopy=sigmoidoscopy) == found
    assert len(found.reasons) == len(found.reason_codes) > 0
    if found.verdict == "adequate":
        assert sigmoidoscopy or landmarks_s or "cecum" in [scene[0] for scene in scenes]
