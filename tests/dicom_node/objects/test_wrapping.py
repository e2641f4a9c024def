import pytest
from pydicom.uid import MPEG4HP41F

from clearlumen.plain_video import describe_video_file, wrap_video
from dicom_node.errors import DicomError
from dicom_node.objects import wrapping
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import ObjectKind
from dicom_node.objects.video import EncapsulatedVideo
from dicom_node.objects.wrapping import StudyDetails, wrap_jpeg_frames
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX
from ml.errors import RecordingError
from tests.dicom_node.objects import distance, even, jpeg, picture, validation_errors, video_bytes

DETAILS = StudyDetails("Synthetic^Zoë", "S1", "Synthetic colonoscopy")


def video_file(path, **options):
    path.write_bytes(video_bytes(**options))
    return path


@pytest.mark.parametrize("padding", [b"", b"\0\0\0\x09free\0"])
def test_a_video_is_wrapped_unchanged(tmp_path, padding):
    source, target = tmp_path / "a.mp4", tmp_path / "a.dcm"
    source.write_bytes(video_bytes() + padding)
    header = wrap_video(source, target, DETAILS)
    assert (header.patient_name, header.patient_id) == ("Synthetic^Zoë", "S1")
    assert (header.kind, header.frame_count, header.is_ours) == (ObjectKind.VIDEO, 25, False)
    with EncapsulatedVideo(target).open() as reader:
        assert reader.read() == even(source.read_bytes())
    assert validation_errors(target) == []


def test_jpeg_frames_are_wrapped_with_their_times(tmp_path):
    target = tmp_path / "a.dcm"
    jpegs = (jpeg(picture(index)) for index in range(4))
    assert wrap_jpeg_frames(jpegs, target, DETAILS, frame_time_s=2).kind is ObjectKind.MULTI_FRAME
    frames = FrameStack(target)
    assert frames.times_s == [0, 2, 4, 6]
    assert distance(frames.read(3), picture(3)) < 2
    assert validation_errors(target) == []


@pytest.mark.parametrize("frames", [[], [b"text"], [jpeg(picture(0)), jpeg(picture(0)[:8])]])
def test_unfit_frames_are_refused(tmp_path, frames):
    with pytest.raises(DicomError):
        wrap_jpeg_frames(frames, tmp_path / "a.dcm", DETAILS, frame_time_s=1)
    assert not any(tmp_path.iterdir())


def test_any_video_is_described_and_wrapped_unchanged(tmp_path):
    source = video_file(tmp_path / "a.mkv", container="matroska", codec="mpeg4")
    header = describe_video_file(source)
    assert header.frame_count == 25
    assert header == describe_video_file(source)
    assert header.study_uid != describe_video_file(video_file(tmp_path / "b.mp4")).study_uid
    source.write_bytes(even(source.read_bytes()) + b"\0")  # an odd length must stay odd
    wrapped = wrap_video(source, tmp_path / "a.dcm", DETAILS)
    assert (wrapped.kind, wrapped.transfer_syntax_uid) == (ObjectKind.VIDEO, VIDEO_FILE_SYNTAX)
    with EncapsulatedVideo(tmp_path / "a.dcm").open() as reader:
        assert reader.read() == source.read_bytes()


def test_a_video_too_long_for_one_fragment_gets_several(tmp_path, monkeypatch):
    monkeypatch.setattr(wrapping, "_MAX_FRAGMENT_LENGTH", 1000)
    source, target = video_file(tmp_path / "a.mp4"), tmp_path / "a.dcm"
    assert wrap_video(source, target, DETAILS).transfer_syntax_uid == MPEG4HP41F
    with EncapsulatedVideo(target).open() as reader:
        assert reader.read() == even(source.read_bytes())


@pytest.mark.parametrize("content", [b"", b"text" * 100])
def test_a_file_that_is_no_video(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(RecordingError, match="video"):
        describe_video_file(tmp_path / "a.mp4")
