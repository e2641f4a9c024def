"""The same video gives the same result in any wrapping."""

from fractions import Fraction
from itertools import islice

import cv2
import numpy as np
import pytest
from pydicom import uid

from clearlumen.examination import analyse_file
from clearlumen.sources import study_in
from ml.bundles.bundle import load_bundle
from ml.errors import RecordingError
from ml.findings import Procedure
from ml.runtime.model import load_model
from ml.synthetic.studies import colonoscopy_frames
from tests.dicom_node.objects import encapsulated, split, write
from tests.ml.video.streams.test_container import SOUND, ffmpeg
from tests.ml.videos import encode

FRAMES = 60


@pytest.fixture(scope="module")
def analyse():
    model = load_model(load_bundle(), "cpu")
    return lambda path: analyse_file(path, model, Procedure.COLONOSCOPY)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    frames = islice(colonoscopy_frames((0, 2, 3), fps=3), FRAMES)
    small = (cv2.resize(frame, (160, 120)) for frame in frames)
    return encode(
        tmp_path_factory.mktemp("video") / "a.mp4", small, Fraction(30000, 1001), options={"g": "8"}
    )


@pytest.fixture(scope="module")
def expected(analyse, original):
    return analyse(original)


@pytest.mark.parametrize(
    ("suffix", "header"),
    [
        ("mkv", None),
        ("avi", None),
        ("ts", None),
        ("mp4", {"NumberOfFrames": FRAMES}),
        ("mp4", {"SOPClassUID": uid.VideoPhotographicImageStorage, "syntax": uid.MPEG4HP422DF}),
        ("ts", {"SOPClassUID": uid.SecondaryCaptureImageStorage, "NumberOfFrames": 1}),
        ("ts", {"syntax": uid.MPEG2MPHLF, "Rows": None, "Columns": None, "BitsAllocated": None}),
        ("mov", {"syntax": uid.HEVCMP51, "Rows": 1080, "NumberOfFrames": 120, "CineRate": 60}),
    ],
)
def test_any_wrapping_gives_the_same_result(analyse, original, expected, tmp_path, suffix, header):
    path = ffmpeg(original, tmp_path / f"a.{suffix}", f"{SOUND} -c:v copy")
    if header is not None:
        pixels = encapsulated(split(path.read_bytes(), 4096))
        path = write(tmp_path / "a.dcm", PixelData=pixels, **header)
    found = analyse(path)
    assert found.findings == expected.findings
    assert np.array_equal(found.track.frame_number, expected.track.frame_number)
    assert np.array_equal(found.track.bbps, expected.track.bbps)


def test_a_folder_of_two_studies_is_refused(tmp_path):
    for study in ("1.2", "1.3"):
        write(tmp_path / study, StudyInstanceUID=study)
    with pytest.raises(RecordingError, match="it holds 2"), study_in([tmp_path]):
        pass


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"PatientName": "Synthetic^Two", "SOPInstanceUID": "1.3"}, "more than one patient"),
        ({"PixelData": encapsulated([b"else"])}, "differ, but have one UID"),
    ],
)
def test_a_copy_in_a_folder_counts_once_and_a_contradiction_is_refused(tmp_path, change, cause):
    usual = {"PatientName": "Synthetic^One", "SOPInstanceUID": "1.2"}
    usual["PixelData"] = encapsulated([b"data"])
    first, _ = (write(tmp_path / name, **usual) for name in "ab")
    with study_in([tmp_path]) as files:
        assert files.recordings == [first]
    write(tmp_path / "c", **usual | change)
    with pytest.raises(RecordingError, match=cause), study_in([tmp_path]):
        pass
