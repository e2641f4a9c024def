import os
import random
from contextlib import suppress

import av
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid

from dicom_node.errors import DicomError
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.video import EncapsulatedVideo
from ml.errors import RecordingError
from ml.video.recording import EncodedVideo
from ml.video.video_reader import VideoReader
from tests.dicom_node.objects import (
    distance,
    encapsulated,
    even,
    jpeg,
    picture,
    split,
    video_bytes,
    write,
    write_sparse_video,
)


@pytest.mark.parametrize(
    ("stream", "attributes", "table"),
    [
        ({}, {}, b""),
        ({}, {}, bytes(4)),  # an offset table that should be empty
        ({}, {"SOPClassUID": uid.VideoPhotographicImageStorage}, b""),
        ({}, {"SOPClassUID": uid.SecondaryCaptureImageStorage}, b""),
        ({"container": "mpegts"}, {"syntax": uid.MPEG4HP422DF}, b""),
        ({"codec": "mpeg2video", "container": "mpeg"}, {"syntax": uid.MPEG2MPMLF}, b""),
        ({"codec": "libx265"}, {}, b""),  # this and the next are mislabelled as H.264
        ({"codec": "prores", "container": "mov", "pixel_format": "yuv422p10le"}, {}, b""),
    ],
)
def test_every_frame_decodes_in_place(tmp_path, stream, attributes, table):
    pixels = encapsulated(split(video_bytes(**stream), 256), table)
    path = write(tmp_path / "a.dcm", NumberOfFrames=25, PixelData=pixels, **attributes)
    video = EncapsulatedVideo(path)
    with video.open() as reader, av.open(reader) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert len(frames) == video.declared_frames == 25
    assert max(distance(frame, picture(index)) for index, frame in enumerate(frames)) < 5


@given(
    fragments=st.lists(st.binary(max_size=20).map(even), min_size=1).filter(any),
    reads=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 60))),
)
def test_the_reader_behaves_like_the_joined_fragments(tmp_path_factory, fragments, reads):
    path = write(tmp_path_factory.getbasetemp() / "joined.dcm", PixelData=encapsulated(fragments))
    video, whole = EncapsulatedVideo(path), b"".join(fragments)
    with video.open() as reader, video.open() as other:
        for offset, count in reads:
            assert reader.seek(offset) == offset
            assert reader.read(count) == whole[offset : offset + count]
        assert reader.seek(0, os.SEEK_END) == len(whole)
        assert other.read() == whole


def test_fragments_with_a_length_instead_of_a_delimiter(tmp_path):
    items, path = encapsulated([b"ab", b"cd"]), tmp_path / "a.dcm"
    element = b"\xe0\x7f\x10\x00OB\0\0" + len(items).to_bytes(4, "little") + items
    path.write_bytes(write(path).read_bytes() + element)
    with EncapsulatedVideo(path).open() as reader:
        assert reader.read() == b"abcd"


def test_a_fragment_over_two_gigabytes(tmp_path):
    with EncapsulatedVideo(write_sparse_video(tmp_path / "a.dcm", 2**31 + 2)).open() as reader:
        assert reader.seek(-4, os.SEEK_END) == 2**31 - 2
        assert reader.read() == b"last"


def test_a_cut_anywhere_is_an_error(tmp_path):
    path = write(tmp_path / "a.dcm", PixelData=encapsulated([bytes(20)] * 3))
    size = path.stat().st_size
    for length in reversed(range(size)):
        os.truncate(path, length)
        with pytest.raises(DicomError, match="truncated" if length > size - 100 else None):
            EncapsulatedVideo(path)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [(None, "no pixel data"), (encapsulated([]), "empty"), (encapsulated([b""]), "empty")],
)
def test_no_video_is_an_error(tmp_path, pixels, cause):
    with pytest.raises(DicomError, match=cause):
        EncapsulatedVideo(write(tmp_path / "a.dcm", PixelData=pixels))


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.integers(128, 1200), st.integers(0, 255)), min_size=1, max_size=6))
def test_damage_raises_only_our_own_errors(tmp_path_factory, changes):
    path = write(
        tmp_path_factory.getbasetemp() / "damaged.dcm",
        uid.JPEGBaseline8Bit,
        SOPInstanceUID="1.2",
        SeriesInstanceUID="1.3",
        NumberOfFrames=2,
        FrameTimeVector=[0, 250],
        PixelData=encapsulated(split(jpeg(picture(0)), 300) * 2),
    )
    content = bytearray(path.read_bytes())
    for position, value in changes:
        content[position] = value
    path.write_bytes(content)
    with suppress(DicomError):
        frames = FrameStack(path)
        assert len(frames.times_s) == len(frames)
        assert frames.read(0).shape[2] == 3


@pytest.mark.parametrize("container", ["mp4", "mpegts"])
def test_a_stream_that_lost_its_last_fragment_or_is_noise_fails(tmp_path, container):
    def index(fragments):
        path = write(
            tmp_path / "a.dcm",
            uid.MPEG4HP422DF,
            NumberOfFrames=25,
            PixelData=encapsulated(fragments),
        )
        video = EncapsulatedVideo(path)
        VideoReader(EncodedVideo(video.open, video.declared_frames)).check()

    stream = video_bytes(container=container)
    fragments = split(stream, len(stream) // 6 * 2 + 4)
    index(fragments)
    for damaged in (fragments[:-1], [random.Random(0).randbytes(len(stream))]):
        with pytest.raises(RecordingError):
            index(damaged)
