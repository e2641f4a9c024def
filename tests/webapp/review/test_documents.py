"""What the signed PDF and SR say."""

from datetime import UTC, datetime

import pytest
from django.core.files.base import ContentFile

from dicom_node.objects.header import read_header
from dicom_node.results import codes
from dicom_node.results.signed import Review, Signature, write_signed
from ml.findings import Corrections, Procedure
from ml.scoring.corrections import correct
from ml.scoring.tracks import score_track
from tests.dicom_node.objects import validation_errors
from tests.dicom_node.results.test_results import (
    SUMMARY,
    groups_of,
    source,
    texts_of,
    values_of,
    write_results,
)
from tests.findings import CAPSULE_COLON, NO_CECUM, SIGMOIDOSCOPY, WITH_GAPS
from tests.ml import tracks
from tests.ml.pipeline.test_key_frames import texture
from tests.webapp.made import make_study, sign, track_of
from tests.webapp.review.reviewing import BUNDLE, capsule, pdf_pages
from webapp.review.pdf import render_pdf
from webapp.review.wording import corrections_in_words
from webapp.studies.pictures import as_jpeg

YES = codes.YES_NO[True].value
SIGNATURE = Signature(
    "Family", "Given", "user", "Unit", datetime(2026, 1, 2, 23, tzinfo=UTC), 1, ""
)
EVERYTHING = Corrections(
    landmarks_s=(120, 270, 400),
    cecum_s=120,
    cecum_confirmed=True,
    end_s=590,
    complete=True,
    marks=[{"kind": "not-colon", "start_s": 130, "end_s": 190}],
    answers=[
        {"score": 0, "start_s": 300, "end_s": 303},
        {"score": "washed", "start_s": 410, "end_s": 415},
    ],
    gaps_acknowledged=True,
    overrides={"right": {"score": 2, "reason": "Washed"}},
    whole={"score": 2, "reason": "Seen"},
    exclusions=["incomplete"],
    incomplete_cause="poor-preparation",
    indication="symptoms",
    comment="A comment",
)


@pytest.fixture
def documents(db, tmp_path):
    """The text of the PDF, and the groups of the SR."""

    def documents(automatic, corrections=None, signed=None):
        corrections, signed = corrections or Corrections(), signed or automatic
        study = make_study((track_of([1.0]), automatic))
        sign(study, signed, corrections_json=corrections.model_dump(mode="json"))
        pdf = render_pdf(study.report, "Unit")
        video = source(TimezoneOffsetFromUTC="+0900")
        first = read_header(write_results([video], automatic, [], tmp_path, seed="1").report)
        review = Review(automatic, corrections, signed, SIGNATURE)
        files = write_signed(review, pdf, first, [first], tmp_path, summary=SUMMARY, seed="2")
        for path in files.paths:
            assert validation_errors(path) == []
            written = read_header(path).dataset
            assert (written.ContentDate, written.TimezoneOffsetFromUTC) == ("20260103", "+0900")
        [page] = pdf_pages(pdf)
        return page, groups_of(files.report)

    return documents


def test_every_correction_has_words():
    """One without would be missing from the PDF and from the audit trail."""
    for name in Corrections.model_fields:
        assert corrections_in_words(Corrections(**{name: getattr(EVERYTHING, name)})), name


def test_gaps_marks_and_answers(documents):
    page, groups = documents(WITH_GAPS, EVERYTHING)
    for words in (
        "Part of the examination is missing. The signer has acknowledged this.",
        "Video 3 never arrived. An unknown length is missing.",
        "2:10.0 to 3:10.0, not colon",
        "5:00.0 to 5:03.0, score 0; 6:50.0 to 6:55.0, washed off",
        "Poor preparation",
        "6:35",
    ):
        assert words in page
    values = {name: values_of(group) for name, group in groups.items()}
    overall = {"PART-MISSING": YES, "MISSING-ACK": YES, "INSPECTION": 395, "MARKED-END": 590}
    assert values["Bowel preparation"].items() >= overall.items()
    assert values["Bowel preparation"]["INCOMPLETE-CAUSE"] == "POOR-PREPARATION"
    assert values["Missing part 1"] == {"START": 200, "MISSING-LENGTH": 31}
    assert texts_of(groups["Missing part 2"], codes.REASON) == ["Video 3 never arrived."]
    assert values["Marked stretch 1"] == {"START": 130, "END": 190, "MARK": "NOT-COLON"}
    assert (values["Answer 1"]["ANSWER-SCORE"], values["Answer 2"]["ANSWER"]) == (0, "WASHED")
    assert values["Right colon"]["VIEWS"] == 12


def test_the_pdf_shows_each_view_once_under_the_signers_landmarks(db):
    study = sign(make_study((track_of([1.0]), WITH_GAPS)))
    for time_s, segment, view in [(50, "", 1), (120, "cecum", 2), (300, "", 3), (450, "", 3)]:
        picture = ContentFile(as_jpeg(texture(view)), "key.jpg")
        shown = {"time_s": time_s, "segment": segment, "score": 3, "visibility": time_s / 1000}
        study.result.key_pictures.create(picture=picture, **shown)
    [page] = pdf_pages(render_pdf(study.report, "Unit"))
    assert "Key images 3 Cecum 2:00 3 Transverse 5:00 The score" in page
    assert "worst" not in page.lower()


def test_without_a_cecum_there_is_one_score(documents):
    page, groups = documents(NO_CECUM)
    assert "BBPS 2 for all that was seen" in page and "Not confirmed" in page
    assert "Right" not in page
    assert values_of(groups["Bowel preparation"])["BBPS-OVERALL"] == 2
    assert "BBPS-SEGMENT" not in values_of(groups["Right colon"])


def test_a_sigmoidoscopy_says_so(documents, tmp_path):
    page, groups = documents(SIGMOIDOSCOPY)
    assert "Sigmoidoscopy" in page and "Left colon" in page
    assert not [words for words in ("Right colon", "Cecum", "Repeat") if words in page]
    assert values_of(groups["Left colon"])["BBPS-SEGMENT"] == 1
    assert b"SIGMOIDOSCOPY" in (tmp_path / "signed-report.dcm").read_bytes()


def test_a_capsule_with_only_the_start_of_its_colon(documents):
    page, groups = documents(CAPSULE_COLON)
    assert "1:30 to 10:00" in page and "Right colon" not in page
    assert values_of(groups["Bowel preparation"])["COLON-START"] == 90


def test_a_capsule_keeps_the_models_segment_scores_once_landmarks_are_placed(documents):
    track, automatic = capsule((0.3, 0.95, 0.8, 0.95))
    overrides = {"right": {"score": 1, "reason": "Foam"}}
    corrections = Corrections(landmarks_s=(600, 1200, 1800), overrides=overrides)
    signed = correct(automatic, corrections, lambda: (track, BUNDLE))
    page, groups = documents(automatic, corrections, signed)
    assert "Right colon 1 3 10:00" in page and "Transverse colon 2 2 20:00" in page
    assert (
        values_of(groups["Right colon"]).items() >= {"CCCLEAR-SEGMENT": 1, "AUTO-SCORE": 3}.items()
    )
    assert values_of(groups["Bowel preparation"])["AUTO-TOTAL"] == 8


@pytest.mark.parametrize(
    ("is_confirmed", "words", "code"),
    [(False, "Cecum Recognised", "RECOGNISED"), (True, "Cecum Confirmed", "GIVEN")],
)
def test_moving_a_flexure_does_not_confirm_the_cecum(documents, is_confirmed, words, code):
    track = tracks.colonoscopy(("cecum", 16), (3, 184), ("outside", 6))
    automatic = score_track(track, Procedure.COLONOSCOPY, BUNDLE)
    cecum_s, flexure_s, other_s = (each.time_s for each in automatic.landmarks.values())
    moved = cecum_s, flexure_s + 5, other_s
    corrections = Corrections(landmarks_s=moved, cecum_confirmed=is_confirmed)
    signed = correct(automatic, corrections, lambda: (track, BUNDLE))
    page, groups = documents(automatic, corrections, signed)
    assert words in page
    assert values_of(groups["Bowel preparation"])["CECUM"] == code
    assert values_of(groups["Right colon"])["START-SOURCE"] == code
