"""Whatever the bytes, walking them ends in frames that lie in the file, or in our own error."""

import struct
from contextlib import suppress
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import uid

from dicom_node.errors import CorruptFrameError, DicomError
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import read_header
from dicom_node.objects.pixel_data import locate_pixel_data
from dicom_node.objects.video import EncapsulatedVideo
from tests.dicom_node.objects import COLUMNS, ROWS, encapsulated, jpeg, picture, run, write

ITEM, DELIMITER = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0"
JPEG = jpeg(picture(0))
lengths = st.sampled_from([0, 1, 4, 8, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1]) | st.integers(
    0, 900
)
contents = st.sampled_from([JPEG, JPEG[:300], JPEG[300:], bytes(4), bytes(8)]) | st.binary(
    max_size=9
)


@st.composite
def items(draw):
    """Mostly sound, so that the walk gets far."""
    tag = draw(st.sampled_from([ITEM] * 10 + [DELIMITER, bytes(4)]))
    content = draw(contents)
    length = draw(lengths) if draw(st.integers(0, 9)) == 9 else len(content)
    return tag + struct.pack("<I", length) + content


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(
    syntax=st.sampled_from(
        [uid.JPEGBaseline8Bit] * 3 + [uid.JPEG2000, uid.RLELossless, uid.ExplicitVRLittleEndian]
    ),
    frames=st.sampled_from([None, -1, 0, 1, 2, 3, 2**31 - 1]),
    length=st.just(2**32 - 1) | lengths,
    body=st.lists(items(), max_size=6).map(b"".join),
    ending=st.sampled_from([DELIMITER + bytes(4)] * 3 + [DELIMITER, b""]),
)
def test_any_arrangement_of_items(tmp_path_factory, syntax, frames, length, body, ending):
    path = tmp_path_factory.getbasetemp() / "fuzzed.dcm"
    head = write(path, syntax, NumberOfFrames=frames, FrameTime=40).read_bytes()
    path.write_bytes(head + b"\xe0\x7f\x10\x00OB\0\0" + struct.pack("<I", length) + body + ending)
    with suppress(DicomError):
        found, whole = locate_pixel_data(path), path.read_bytes()
        spans = zip(found.positions, found.lengths, strict=True)
        with EncapsulatedVideo(path).open() as reader:
            stream = reader.read()
        assert stream == b"".join(whole[start : start + count] for start, count in spans)
        assert len(stream) == sum(found.lengths)
        stack = FrameStack(path)
        assert len(stack.times_s) == len(stack) >= max(frames or 1, 1)
        for index in range(len(stack)):
            with suppress(CorruptFrameError):
                assert stack.read(index).shape == (ROWS, COLUMNS, 3)


def jpeg_2000(_):
    Image.fromarray(picture(0)).save(encoded := BytesIO(), "JPEG2000", no_jp2=True)
    return encoded.getvalue(), uid.JPEG2000, ">II", (COLUMNS, ROWS)


def jpeg_ls(folder):
    source = write(folder / "a.dcm", uid.ExplicitVRLittleEndian, PixelData=picture(0).tobytes())
    run("dcmcjpls", source, folder / "b.dcm")
    return FrameStack(folder / "b.dcm").encoded(0), uid.JPEGLSLossless, ">HH", (ROWS, COLUMNS)


@pytest.mark.parametrize("make", [jpeg_2000, jpeg_ls])
def test_a_small_frame_that_claims_a_huge_picture_gets_no_memory(tmp_path, make):
    data, syntax, layout, size = make(tmp_path)
    data = data.replace(struct.pack(layout, *size), struct.pack(layout, 9000, 9000), 1)
    stack = FrameStack(write(tmp_path / "c.dcm", syntax, PixelData=encapsulated([data])))
    with pytest.raises(CorruptFrameError) as raised:
        stack.read(0)
    assert "too large" in str(raised.value.__cause__)


def test_a_deflated_object_is_not_inflated(tmp_path):
    syntax = uid.DeflatedExplicitVRLittleEndian
    path = write(tmp_path / "a.dcm", syntax, PixelData=bytes(1000))
    with pytest.raises(DicomError, match="deflated"):
        read_header(path)
