from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.bundles.manifest import CapsuleRules
from ml.errors import InputError
from ml.findings import (
    FINDINGS,
    Answer,
    Corrections,
    Exclusion,
    Gap,
    Mark,
    Override,
    Segment,
    automatic_scores,
)
from ml.scoring.capsule.cc_clear import score_capsule
from ml.scoring.colonoscopy.bbps import score_colonoscopy
from ml.scoring.corrections import correct
from ml.scoring.ranking import worst_frames
from tests.ml.tracks import BUNDLE, RULES, capsule, colonoscopy

EXIT = ("outside", 6)
TRACKS = {
    "clean": colonoscopy(("cecum", 16), (3, 184), EXIT),
    "cut off": colonoscopy(("cecum", 16), (3, 184)),
    "no cecum": colonoscopy(("like cecum", 6), (3, 194), EXIT),
    "dirty right": colonoscopy(("cecum", 16), (1, 44), (3, 140), EXIT),
    "washed": colonoscopy(("cecum", 16), (3, 134), (0, 10), (3, 40), EXIT),
    "dirty half": colonoscopy(("cecum", 16), (1, 34), (2, 150), EXIT),
    "gap": colonoscopy(("cecum", 16), (3, 184), EXIT),
    "blurred": colonoscopy(("blur", 200)),
    "clean capsule": capsule((0.95, 200)),
    "mixed capsule": capsule((0.3, 40), (0.95, 160)),
    "black capsule": capsule((None, 200)),
}


@cache
def scored(name, landmarks_s=None):
    if "capsule" in name:
        return score_capsule(TRACKS[name], CapsuleRules(), BUNDLE, landmarks_s)
    gaps = [Gap(cause="Video 2 is missing.")] if name == "gap" else []
    return score_colonoscopy(TRACKS[name], RULES, BUNDLE, landmarks_s, gaps=gaps)


def corrected(name, corrections=None, automatic=None, **fields):
    corrections = corrections or Corrections(**fields)
    manifest = SimpleNamespace(colonoscopy=RULES, capsule=CapsuleRules())
    bundle = SimpleNamespace(manifest=manifest, identity=BUNDLE)
    return correct(automatic or scored(name), corrections, lambda: (TRACKS[name], bundle))


def overriding(**scores):
    return {name: Override(score=score, reason="Washed") for name, score in scores.items()}


names = st.sampled_from(list(TRACKS))
overrides = st.builds(
    Override, score=st.sampled_from([None, 0, 1, 2, 2, 3, 3]), reason=st.just("§")
)
any_corrections = st.builds(
    Corrections,
    landmarks_s=st.sampled_from([None, (0, 40, 120), (60, 100, 150), (0, 2, 100)]),
    cecum_s=st.sampled_from([None, None, 0]),
    cecum_confirmed=st.booleans(),
    end_s=st.sampled_from([None, None, 190]),
    complete=st.booleans(),
    gaps_acknowledged=st.booleans(),
    marks=st.sampled_from([[], [], [Mark(kind="ileum", start_s=0, end_s=200)]]),
    overrides=st.dictionaries(st.sampled_from(Segment), overrides),
    whole=st.none() | overrides,
    exclusions=st.lists(st.sampled_from(Exclusion), unique=True, max_size=2),
    comment=st.just("§"),
)


@pytest.mark.parametrize("name", [name for name in TRACKS if name != "blurred"])
def test_no_correction_changes_nothing(name):
    assert corrected(name) == scored(name)


@settings(max_examples=200)
@given(names, any_corrections)
def test_no_correction_gives_an_impossible_or_falsely_adequate_result(name, corrections):
    findings = corrected(name, corrections)
    assert FINDINGS.validate_json(findings.model_dump_json()) == findings
    assert "§" not in findings.model_dump_json()
    assert len(findings.reasons) == len(findings.reason_codes) > 0
    own = [corrections.overrides.get(s) for s in Segment] if findings.segments else []
    scores = [segment.score for segment in (findings.segments or {}).values()]
    assert all(mine.score == score for mine, score in zip(own, scores, strict=True) if mine)
    if findings.verdict == "adequate":
        assert all(score in (2, 3) for score in scores or [findings.score])
        assert Exclusion.INCOMPLETE not in corrections.exclusions
        assert Exclusion.DEFECTIVE not in corrections.exclusions or all(own)
        assert corrections.gaps_acknowledged or name != "gap"
        is_whole = corrections.complete or corrections.end_s or corrections.landmarks_s
        assert is_whole or (name != "cut off" and "capsule" not in name)
        if name == "no cecum":
            assert corrections.cecum_confirmed or corrections.cecum_s is not None
    if any(mine and mine.score in (0, 1) for mine in own):
        assert findings.verdict == "inadequate"


@pytest.mark.parametrize("click", [{"cecum_confirmed": True}, {"cecum_s": 0}])
def test_one_click_places_the_cecum(click):
    assert scored("no cecum").reason_codes == ["no-cecum"]
    findings = corrected("no cecum", **click)
    assert (findings.verdict, findings.cecum, findings.withdrawal_s) == ("adequate", "given", 200)


def test_placing_landmarks_does_not_confirm_the_cecum():
    findings = corrected("no cecum", landmarks_s=(0, 40, 120))
    assert (findings.verdict, findings.withdrawal_s) == ("indeterminate", None)
    moved = corrected("clean", landmarks_s=(0, 40, 120))
    assert (moved.cecum, moved.landmarks["right"].source) == ("recognised", "recognised")


def test_a_score_that_hangs_on_a_landmark_stays_in_doubt_until_that_is_settled():
    assert scored("dirty half").segments["transverse"].range == (1, 2)
    washed = overriding(right=2)
    findings = corrected("dirty half", overrides=washed)
    assert findings.reasons == ["The transverse colon may or may not score below 2."]
    assert corrected("dirty half", overrides=washed, landmarks_s=(0, 70, 130)).verdict == "adequate"


def test_each_doubt_stays_until_its_own_answer():
    everything = {"cecum_confirmed": True, "complete": True, "gaps_acknowledged": True}
    assert set(corrected("washed", **everything).reason_codes) == {"readings-disagree"}
    for name, answer in (("cut off", "complete"), ("gap", "gaps_acknowledged")):
        assert corrected(name, **everything | {answer: False}).verdict == "indeterminate"
        settled = corrected(name, **{answer: True})
        assert (settled.verdict, settled.questions) == ("adequate", [])


def test_an_answer_changes_the_score_but_not_the_models_own():
    question = scored("washed").questions[0]
    answer = Answer(start_s=question.start_s, end_s=question.end_s, score="washed")
    left = corrected("washed", answers=[answer]).segments["left"]
    assert (left.score, left.automatic_score) == (3, 0)


def test_a_capsule_keeps_its_automatic_and_its_whole_scores_under_landmarks():
    own = {"overrides": overriding(right=2), "whole": Override(score=2, reason="Bubbles")}
    findings = corrected("clean capsule", landmarks_s=(0, 40, 120), **own)
    assert (findings.score, findings.automatic_score) == (2, 3)
    assert list(automatic_scores(scored("clean capsule"), findings).values()) == [3, 3, 3]


def test_an_end_outside_the_withdrawal_is_refused():
    for end_s in (50, 500):
        with pytest.raises(InputError, match="end must"):
            corrected("clean", cecum_s=60, end_s=end_s)


def test_a_result_of_the_first_rules_keeps_its_values_until_it_is_corrected():
    first = {"rules": 1, "reason_codes": [], "reasons": ["As it was worded."]}
    stored = scored("clean capsule").model_copy(update=first | {"verdict": "adequate"})
    assert corrected("clean capsule", automatic=stored, comment="Fine") == stored
    stored = scored("dirty right", (0, 60, 120)).model_copy(update=first)
    washed = corrected("dirty right", automatic=stored, overrides=overriding(right=2))
    assert (washed.verdict, washed.reason_codes) == ("adequate", ["clean"])


def test_exclusions():
    assert corrected("clean", exclusions=["incomplete"]).reason_codes == ["incomplete"]
    abandoned = corrected("clean", exclusions=["incomplete"], incomplete_cause="poor-preparation")
    assert (abandoned.verdict, abandoned.total) == ("inadequate", None)
    assert corrected("clean", exclusions=["defective"]).reason_codes == ["defective"]
    assert corrected("clean", exclusions=["inflammation"]).verdict == "adequate"
    own = overriding(right=2, transverse=2, left=3)
    assert corrected("clean", exclusions=["defective"], overrides=own).verdict == "adequate"
    resected = corrected("clean", exclusions=["resection"], overrides=overriding(right=None))
    assert (resected.verdict, resected.total) == ("indeterminate", None)


@pytest.mark.parametrize(
    ("scores", "total", "grade"),
    [
        ({}, 9, "excellent"),
        ({"right": 2}, 8, "excellent"),
        ({"right": 2, "left": 2}, 7, "good"),
        ({"right": 1}, 7, "inadequate"),
        ({"right": None}, None, None),
    ],
)
def test_landmarks_give_a_capsule_its_total_and_grade(scores, total, grade):
    findings = corrected("clean capsule", landmarks_s=(0, 40, 120), overrides=overriding(**scores))
    assert (findings.total, findings.grade) == (total, grade)
    assert "colon-not-located" not in findings.reason_codes


def test_the_worst_frames_are_usable_apart_and_within_the_stretch():
    track = colonoscopy((0, 10), ("blur", 10), (3, 30), (0, 1), (3, 20), (1, 1), (3, 28))
    found = worst_frames(track, 10, 100, 3)
    assert [(frame.time_s, frame.score) for frame in found] == [(50, 0), (71, 1), (20, 3)]
    assert worst_frames(track, 10, 20, 3) == []
