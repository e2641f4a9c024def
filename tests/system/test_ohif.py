"""Our results in OHIF itself, behind Orthanc."""

import numpy as np
import pytest
from PIL import ImageColor
from playwright.sync_api import expect
from pydicom.uid import generate_uid

from clearlumen.drawing.svg import BANDS
from clearlumen.results import write_results
from dicom_node.objects.header import read_header
from tests.clearlumen.test_drawing import CAPSULE_TRACK, COLONOSCOPY_TRACK
from tests.dicom_node.results.test_results import key_frame, source
from tests.findings import CAPSULE_COLON, WITH_GAPS
from tests.system.installation import until
from tests.system.ohif import ohif
from tests.system.orthanc import Orthanc

MUCOSA_RGB = (230, 60, 170)  # neither the summary nor the viewer has this colour


@pytest.fixture(scope="module")
def hospital(chromium, tmp_path_factory):
    orthanc = Orthanc()
    with (
        orthanc.serving(tmp_path_factory.mktemp("pacs"), orthanc.peer, dicomweb=True),
        ohif(chromium, orthanc.http_port) as viewer,
    ):
        yield orthanc, viewer


def shows(viewer, colour):
    return (np.abs(viewer.pixels() - np.array(colour)).max(axis=2) < 20).sum() > 2000


@pytest.mark.parametrize(
    ("findings", "track", "score"),
    [(WITH_GAPS, COLONOSCOPY_TRACK, 3), (CAPSULE_COLON, CAPSULE_TRACK, 1)],
    ids=["colonoscopy", "capsule"],
)
def test_ohif_shows_the_summary_a_key_image_and_the_report(
    hospital, tmp_path, findings, track, score
):
    orthanc, viewer = hospital
    frame = key_frame(2)
    frame.image[:] = MUCOSA_RGB
    video = source(StudyInstanceUID=generate_uid())
    files = write_results([video], findings, track, [frame], tmp_path, seed="1")
    summary, key_image, _segmentation, report = files.paths
    for path in (summary, key_image, report):
        orthanc.upload(path)

    viewer.open_study(video.study_uid)
    until(lambda: shows(viewer, ImageColor.getrgb(BANDS[score])))
    viewer.pane.hover()
    viewer.page.mouse.wheel(0, 120)
    until(lambda: shows(viewer, MUCOSA_RGB))

    viewer.show_series(read_header(report).series_uid)
    verdict = viewer.pane.get_by_text(f"the bowel preparation is {findings.verdict}")
    expect(verdict).to_be_in_viewport(timeout=60_000)
    expect(viewer.pane).to_contain_text("Adequacy of bowel preparation:")
