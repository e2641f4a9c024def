"""`demo FILE` takes what `analyze` takes, and no more."""

import pytest
from pydicom import dcmread, uid

from clearlumen.sources import open_recordings, read_sources
from ml.errors import RecordingError
from ml.video.video_reader import open_reader
from tests.dicom_node.objects import encapsulated, write
from tests.dicom_node.objects.test_frames import write_jpegs
from tests.ml.video.test_video_reader import make
from tests.ml.videos import number_on
from webapp.commands.demo_studies import as_dicom


def test_a_video_is_sent_whole_in_a_standard_syntax(tmp_path):
    sources = read_sources([as_dicom(make(tmp_path, "h264.mkv", 50), tmp_path / "a.dcm")])
    assert sources[0].header.transfer_syntax_uid == uid.MPEG4HP41
    images = open_reader(open_recordings(sources)[0]).images([1, 50])
    assert [number_on(image) for _, image in images] == [1, 50]


def test_a_cut_video_is_refused_with_its_cause_whether_plain_or_dicom(tmp_path):
    data = (plain := make(tmp_path, "h264.mkv")).read_bytes()
    plain.write_bytes(data[: len(data) * 2 // 3])
    for file in (plain, write(tmp_path / "b.dcm", PixelData=encapsulated([plain.read_bytes()]))):
        with pytest.raises(RecordingError, match=r"cut short: \d of 6 seconds"):
            as_dicom(file, tmp_path / "a.dcm")


def test_an_object_gets_the_preamble_that_it_lacks(tmp_path):
    file = write_jpegs(tmp_path / "b.dcm", FrameTime=250, PatientID="P1")
    file.write_bytes(file.read_bytes()[132:])
    assert dcmread(as_dicom(file, tmp_path / "a.dcm")).PatientID == "P1"
