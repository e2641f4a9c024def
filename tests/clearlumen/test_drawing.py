from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

from clearlumen.drawing.svg import BANDS
from clearlumen.drawing.timeline import timeline_png, timeline_svg
from tests.findings import CAPSULE_COLON, NO_CECUM, SIGMOIDOSCOPY, WITH_GAPS
from tests.ml import tracks

COLONOSCOPY_TRACK = tracks.colonoscopy((2, 120), (3, 200), (0, 4), (3, 266), ("outside", 10))
CAPSULE_TRACK = tracks.capsule((0.95, 200), (None, 100), (0.6, 300))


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
