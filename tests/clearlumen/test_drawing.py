from dataclasses import replace
from datetime import UTC, datetime
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

from clearlumen.drawing.key_images import captioned
from clearlumen.drawing.summary import automatic_summary, signed_summary
from clearlumen.drawing.svg import BANDS
from clearlumen.drawing.timeline import timeline_png, timeline_svg
from dicom_node.results.images import OUTLINE_RGB
from dicom_node.results.signed import Review, Signature
from ml.findings import Corrections, Gap, KeyFrame, Segment
from tests.findings import CAPSULE_COLON, NO_CECUM, SIGMOIDOSCOPY, WITH_GAPS
from tests.ml import tracks

COLONOSCOPY_TRACK = tracks.colonoscopy((2, 120), (3, 200), (0, 4), (3, 266), ("outside", 10))
CAPSULE_TRACK = tracks.capsule((0.95, 200), (None, 100), (0.6, 300))
AT = datetime(2026, 1, 2, 9, 5, tzinfo=UTC)


def labels_of(svg):
    return {each.text for each in ElementTree.fromstring(svg).iter()}


@pytest.mark.parametrize(
    ("findings", "track", "shown", "absent"),
    [
        (WITH_GAPS, COLONOSCOPY_TRACK, {"Cecum, 2:00", "Right colon: 2", "Missing"}, set()),
        (NO_CECUM, COLONOSCOPY_TRACK, {"All that was seen: 2"}, {"Missing", "Faded: not scored"}),
        (SIGMOIDOSCOPY, COLONOSCOPY_TRACK, {"Left colon: 1"}, {"Cecum, 0:00"}),
        (CAPSULE_COLON, CAPSULE_TRACK, {"Start of the colon, 1:30", "Clip 1: 1"}, {"BBPS 0"}),
    ],
)
def test_the_timeline_names_what_was_scored(findings, track, shown, absent):
    labels = labels_of(timeline_svg(findings, track))
    assert shown <= labels and not absent & labels


def test_four_dirty_seconds_show_in_ten_minutes():
    picture = np.array(Image.open(BytesIO(timeline_png(WITH_GAPS, COLONOSCOPY_TRACK))))
    is_dirty = (picture[len(picture) // 2, :, :3] == ImageColor.getrgb(BANDS[0])).all(axis=1)
    assert np.flatnonzero(is_dirty).mean() / picture.shape[1] == pytest.approx(0.555, abs=0.01)


def test_one_unusable_frame_can_be_drawn():
    for findings, track in (
        (NO_CECUM, tracks.colonoscopy(("blur", 0.2))),
        (CAPSULE_COLON, tracks.capsule((None, 0.25))),
    ):
        assert "nan" not in timeline_svg(findings.model_copy(update={"duration_s": 0}), track)


@pytest.mark.parametrize(
    ("findings", "track", "said", "unsaid"),
    [
        (WITH_GAPS, COLONOSCOPY_TRACK, ["BBPS total: 8 of 9", "Video 3 never arrived."], []),
        (NO_CECUM, COLONOSCOPY_TRACK, ["all that was seen: 2 of 3"], ["Right colon"]),
        (SIGMOIDOSCOPY, COLONOSCOPY_TRACK, ["Sigmoidoscopy", "Left colon: 1"], ["Cecum"]),
        (CAPSULE_COLON, CAPSULE_TRACK, ["CC-Clear: 1 of 3", "Mucosa visible: 60%"], ["BBPS"]),
    ],
)
def test_the_summary_says_what_is_known_and_that_nobody_has_signed(findings, track, said, unsaid):
    summary = automatic_summary(findings, track, AT)
    assert summary.text.splitlines()[0].endswith(f"is {findings.verdict}.")
    assert "Not signed. Analysed on 2 Jan 2026, 09:05 UTC." in summary.text
    assert [words for words in said + unsaid if words in summary.text] == said


def test_a_crowded_signed_summary_keeps_its_size_and_needs_no_track():
    gaps = [Gap(cause=f"Recording {n} cannot be scored. " * 9) for n in range(20)]
    signed = WITH_GAPS.model_copy(update={"gaps": gaps})
    signature = Signature("", "", "user", "Unit", AT, 2, "")
    review = Review(NO_CECUM, Corrections(), signed, signature)
    summary = signed_summary(review, None, "#panic() *Иванов*")
    assert summary.pixels.shape == automatic_summary(NO_CECUM, COLONOSCOPY_TRACK, AT).pixels.shape
    for words in ("#panic() *Ivanov*", "replaces version 1", "Before review", "lists 17 more"):
        assert words in summary.text


@pytest.mark.parametrize("size", [(540, 701), (200, 200), (700, 30)])
def test_a_key_image_is_cropped_outlined_and_captioned(size):
    picture = np.full((*size, 3), 120, np.uint8)
    image = np.pad(picture, ((10, 20), (300, 0), (0, 0)))
    frame = KeyFrame(0, 1, 75.0, image, image.any(axis=2), 1, 0.5, Segment.RIGHT)
    shown = captioned(WITH_GAPS, frame)
    assert shown.pixels.shape[1] == max(size[1], 640)
    assert tuple(shown.pixels[0, shown.pixels.shape[1] // 2]) == OUTLINE_RGB
    assert shown.text.startswith("Right colon, at 1:15. BBPS 1 in this frame, 50% of the mucosa")
    assert captioned(WITH_GAPS, replace(frame, is_cecum=True)).text.startswith("Cecum, at 1:15.")
