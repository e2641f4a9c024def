from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.bundles.manifest import CapsuleRules
from ml.findings import Answer, Corrections, Mark, Override, Procedure
from ml.scoring.corrections import correct
from ml.scoring.tracks import score_track
from tests.ml.tracks import BUNDLE, RULES, capsule, colonoscopy
from tests.webapp.made import make_study, sign
from webapp.labelling.export.reviewed import reviewed_frames
from webapp.labelling.signed import scores_of, shown_frames, spans_of

RULES_ONLY = SimpleNamespace(
    identity=BUNDLE, manifest=SimpleNamespace(colonoscopy=RULES, capsule=CapsuleRules())
)
CLEAN = colonoscopy((3, 190), ("outside", 6))


def reviewed(track, procedure=Procedure.COLONOSCOPY, sigmoidoscopy=False, **said):
    automatic = score_track(track, procedure, RULES_ONLY, sigmoidoscopy=sigmoidoscopy)
    corrections = Corrections(**said)
    return automatic, correct(automatic, corrections, lambda: (track, RULES_ONLY)), corrections


def labels_by_time(track, **said):
    labels = reviewed_frames(track, *reviewed(track, **said)[1:])
    return {float(track.time_s[row]): cells for row, cells in labels.items()}


def between(labels, start_s, end_s):
    return [cells for time_s, cells in labels.items() if start_s <= time_s < end_s]


def test_each_thing_that_a_reviewer_says_becomes_its_own_label():
    answers = [(60, 0), (60, 1), (70, "washed"), (80, "cannot-tell")]
    marks = {"ileum": 20, "therapy": 100, "washing": 120, "not-colon": 140}
    labels = labels_by_time(
        CLEAN,
        cecum_s=10,
        answers=[Answer(start_s=at, end_s=at + 2, score=score) for at, score in answers],
        marks=[Mark(start_s=at, end_s=at + 20, kind=kind) for kind, at in marks.items()],
    )
    weak = {"label_kind": "model-labelled"}
    assert labels[10] == {"label_kind": "expert", "site": "lower-gi", "region": "cecum"}
    assert between(labels, 60, 62) == [{"label_kind": "expert", "usable": "yes", "bbps": 1}]
    assert between(labels, 20, 40) == [weak | {"site": "lower-gi", "region": "not-cecum"}] * 3
    assert between(labels, 100, 120) == [weak | {"therapy": "yes"}] * 3
    assert not between(labels, 70, 72) + between(labels, 80, 82) + between(labels, 120, 160)
    assert weak | {"bbps": "2-3"} in labels.values()


def test_a_moved_flexure_makes_no_cecum_frame():
    track = colonoscopy(("cecum", 16), (3, 184), ("outside", 6))
    labels = labels_by_time(track, landmarks_s=(0, 60, 120))
    assert {cells["label_kind"] for cells in labels.values()} == {"model-labelled"}


def test_content_that_was_washed_off_does_not_inherit_a_score():
    track = colonoscopy((3, 10), (0, 8, "held"), (3, 6, "same"), (3, 60))
    dirty = {"right": Override(score=1, reason="Elsewhere.")}
    labels = labels_by_time(track, landmarks_s=(0, 30, 60), cecum_confirmed=True, overrides=dirty)
    assert between(labels, 0, 30)
    assert not between(labels, 10, 18)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(
        st.builds(
            lambda start_s, length_s, kind: Mark(
                start_s=start_s, end_s=start_s + length_s, kind=kind
            ),
            st.integers(0, 150),
            st.integers(1, 40),
            st.sampled_from(["therapy", "washing", "ileum", "not-colon"]),
        ),
        max_size=4,
    )
)
def test_no_marked_frame_has_a_score(marks):
    labels = labels_by_time(CLEAN, landmarks_s=(0, 60, 120), cecum_confirmed=True, marks=marks)
    assert any("bbps" in cells for cells in labels.values())
    for mark in marks:
        assert not any("bbps" in cells for cells in between(labels, mark.start_s, mark.end_s))


@pytest.mark.parametrize(("sigmoidoscopy", "parts"), [(False, ["score"]), (True, ["left"])])
def test_without_a_cecum_only_a_sigmoidoscopy_has_a_segment(sigmoidoscopy, parts):
    findings = reviewed(CLEAN, sigmoidoscopy=sigmoidoscopy)[1]
    assert list(scores_of(findings)) == parts
    assert bool(labels_by_time(CLEAN, sigmoidoscopy=sigmoidoscopy)) == sigmoidoscopy


def test_a_capsule_keeps_the_models_scores_of_what_was_signed(db):
    track = capsule((1, 900), (0.6, 300))
    mark = Mark(start_s=1000, end_s=1010, kind="not-colon")
    said = {
        "landmarks_s": (900, 1000, 1100),
        "overrides": {"left": Override(score=3, reason="No.")},
    }
    automatic, findings, corrections = reviewed(track, Procedure.CAPSULE, marks=[mark], **said)
    stored = corrections.model_dump(mode="json")
    study = sign(make_study((track, automatic)), findings, corrections_json=stored)
    assert (study.right, study.left, study.automatic_right, study.automatic_left) == (1, 3, 1, 1)
    colon = reviewed(track, Procedure.CAPSULE, cecum_s=900, whole=Override(score=0, reason="No."))[
        1
    ]
    other = sign(make_study((track, automatic)), colon)
    assert (automatic.score, other.automatic_whole, study.automatic_whole) == (2, 1, None)
    assert spans_of(findings)["score"][0] == 900
    assert (shown_frames(study.result, track) == ~track.within([mark])).all()
