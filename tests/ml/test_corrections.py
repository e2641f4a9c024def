from functools import cache
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.capsule.cc_clear import NOT_LOCATED, score_capsule
from ml.colonoscopy.bbps import NO_CECUM, score_colonoscopy
from ml.corrections import DEFECTIVE, INCOMPLETE, correct
from ml.findings import FINDINGS, Corrections, Exclusion, Override, Segment
from ml.runtime.manifest import CapsuleRules
from ml.worst_frames import worst_frames
from tests.ml.tracks import BUNDLE, RULES, capsule, colonoscopy

TRACKS = {
    "clean": colonoscopy(("cecum", 15), (3, 185)),
    "no cecum": colonoscopy((3, 200)),
    "dirty right": colonoscopy(("cecum", 15), (1, 30), (3, 155)),
    "dirty flexure": colonoscopy(("cecum", 15), (3, 35), (0, 5), (3, 145)),
    "dirty half": colonoscopy(("cecum", 15), (1, 30), (2, 155)),
    "blurred": colonoscopy(("blur", 200)),
    "clean capsule": capsule((0.95, 200)),
    "mixed capsule": capsule((0.3, 40), (0.95, 160)),
    "black capsule": capsule((None, 200)),
}


@cache
def scored(name, landmarks_s=None):
    if "capsule" in name:
        return score_capsule(TRACKS[name], CapsuleRules(), BUNDLE, landmarks_s)
    return score_colonoscopy(TRACKS[name], RULES, BUNDLE, landmarks_s)


def corrected(name, corrections=None, **fields):
    corrections = corrections or Corrections(**fields)
    manifest = SimpleNamespace(colonoscopy=RULES, capsule=CapsuleRules())
    bundle = SimpleNamespace(manifest=manifest, identity=BUNDLE)
    return correct(scored(name), corrections, lambda: (TRACKS[name], bundle))


def overriding(**scores):
    return {name: Override(score=score, reason="Washed") for name, score in scores.items()}


names = st.sampled_from(list(TRACKS))
overrides = st.builds(
    Override, score=st.sampled_from([None, 0, 1, 2, 2, 3, 3]), reason=st.just("§")
)
any_corrections = st.builds(
    Corrections,
    landmarks_s=st.sampled_from([None, (0, 40, 120), (60, 100, 150), (0, 2, 100)]),
    cecum_confirmed=st.booleans(),
    overrides=st.dictionaries(st.sampled_from(Segment), overrides),
    whole=st.none() | overrides,
    exclusions=st.lists(st.sampled_from(Exclusion), unique=True, max_size=2),
    comment=st.just("§"),
)


@pytest.mark.parametrize("name", [name for name in TRACKS if name != "blurred"])
def test_no_correction_changes_nothing(name):
    assert corrected(name) == scored(name)


@settings(max_examples=600)
@given(names, any_corrections)
def test_no_correction_gives_an_impossible_or_falsely_adequate_result(name, corrections):
    findings, placed = corrected(name, corrections), scored(name, corrections.landmarks_s)
    assert FINDINGS.validate_json(findings.model_dump_json()) == findings
    assert "§" not in findings.model_dump_json()
    if placed.segments:
        own = [corrections.overrides.get(segment) for segment in Segment]
        scores = [(mine or placed.segments[s]).score for s, mine in zip(Segment, own, strict=True)]
        assert [segment.score for segment in findings.segments.values()] == scores
    else:
        own, scores = [corrections.whole], [(corrections.whole or placed).score]
    if findings.verdict == "adequate":
        assert all(score in (2, 3) for score in scores)
        assert Exclusion.INCOMPLETE not in corrections.exclusions
        assert Exclusion.DEFECTIVE not in corrections.exclusions or all(own)
        if "capsule" not in name:
            assert corrections.cecum_confirmed or scored(name).cecum == "recognised"
    if 0 in scores or 1 in scores:
        assert findings.verdict == "inadequate"
    assert findings.reasons


def test_one_click_confirms_the_cecum():
    assert scored("no cecum").reasons == [NO_CECUM]
    findings = corrected("no cecum", cecum_confirmed=True)
    assert (findings.verdict, findings.cecum, findings.withdrawal_s) == ("adequate", "given", 200)


def test_placing_landmarks_does_not_confirm_the_cecum():
    findings = corrected("no cecum", landmarks_s=(0, 40, 120))
    assert (findings.verdict, findings.withdrawal_s) == ("indeterminate", None)


def test_a_score_that_hangs_on_a_landmark_stays_in_doubt_until_that_is_settled():
    assert scored("dirty half").segments["transverse"].range == (1, 2)
    washed = overriding(right=2)
    findings = corrected("dirty half", overrides=washed)
    assert findings.verdict == "indeterminate"
    assert findings.reasons[0].startswith("The transverse colon may score below 2")
    assert corrected("dirty half", overrides=washed, landmarks_s=(0, 70, 130)).verdict == "adequate"


def test_confirming_the_cecum_leaves_the_doubt_about_a_flexure():
    assert "check the" in scored("dirty flexure").reasons[0]
    assert corrected("dirty flexure", cecum_confirmed=True).verdict == "indeterminate"


def test_exclusions():
    assert corrected("clean", exclusions=["incomplete"]).reasons == [INCOMPLETE]
    assert corrected("clean", exclusions=["defective"]).reasons == [DEFECTIVE]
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
    assert NOT_LOCATED not in findings.reasons


def test_the_worst_frames_are_usable_apart_and_within_the_stretch():
    track = colonoscopy((0, 10), ("blur", 10), (3, 30), (0, 1), (3, 20), (1, 1), (3, 28))
    found = worst_frames(track, 10, 100, 3)
    assert [(frame.time_s, frame.score) for frame in found] == [(50, 0), (71, 1), (20, 3)]
    assert worst_frames(track, 10, 20, 3) == []
