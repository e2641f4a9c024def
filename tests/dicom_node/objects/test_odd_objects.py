"""What devices write beside or against the standard is read right, or refused with the cause."""

from io import BytesIO
from itertools import product

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.pixels import convert_color_space

from dicom_node.errors import DicomError
from dicom_node.objects.frames import FrameStack
from dicom_node.objects.header import is_dicom, read_header
from tests.dicom_node.objects import distance, encapsulated, even, run, write
from tests.dicom_node.objects.test_frames import (
    PICTURES,
    assert_shows_the_pictures,
    write_jpegs,
    write_uncompressed,
)

IN_YBR = convert_color_space(PICTURES, "RGB", "YBR_FULL")
ODD = PICTURES[:, :47, :63]


def patched(path, old, new):
    assert len(old) == len(new)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    return path


@pytest.mark.parametrize("colours", ["RGB", "YBR_FULL"])
@pytest.mark.parametrize(
    ("command", "planar"),
    [
        *(("dcmcjpeg +e1", 0), ("dcmcjpeg +el", 0)),  # DCMTK 3.6.7 garbles planes in JPEG
        *product(["dcmcjpls +in", "dcmcjpls +is", "dcmcrle"], [0, 1]),
    ],
)
def test_lossless_frames_keep_their_colours(tmp_path, command, colours, planar):
    pixels = PICTURES if colours == "RGB" else IN_YBR
    source = write_uncompressed(
        tmp_path / "source.dcm",
        pixels=pixels.transpose(0, 3, 1, 2) if planar else pixels,
        PhotometricInterpretation=colours,
        PlanarConfiguration=planar,
    )
    assert run(*command.split(), source, tmp_path / "a.dcm").returncode == 0
    assert_shows_the_pictures(tmp_path / "a.dcm", 1)


@pytest.mark.parametrize(
    ("pixels", "mct", "header"),
    [
        (IN_YBR, 0, {"PhotometricInterpretation": "YBR_FULL"}),
        (PICTURES, 1, {"PhotometricInterpretation": "YBR_FULL"}),
        (PICTURES, 0, {"PlanarConfiguration": 1}),
        (PICTURES, 0, {"Rows": 64, "Columns": 48}),
    ],
)
def test_a_jpeg_2000_frame_governs_its_header(tmp_path, pixels, mct, header):
    def encoded(each):
        Image.fromarray(each).save(frame := BytesIO(), "JPEG2000", no_jp2=True, mct=mct)
        return frame.getvalue()

    data = encapsulated(map(encoded, pixels))
    path = write(tmp_path / "a.dcm", uid.JPEG2000, NumberOfFrames=3, PixelData=data, **header)
    assert_shows_the_pictures(path, 1)


@pytest.mark.parametrize(
    ("bits", "command"), [(6, "dcmconv"), (10, "dcmcrle"), (12, "dcmcjpls"), (16, "dcmconv +ti")]
)
def test_other_depths_are_scaled(tmp_path, bits, command):
    kind = np.dtype("<u2" if bits > 8 else "u1")
    source = write_uncompressed(
        tmp_path / "source.dcm",
        pixels=np.rint(PICTURES * ((2**bits - 1) / 255)).astype(kind),
        BitsAllocated=8 * kind.itemsize,
        BitsStored=bits,
        HighBit=bits - 1,
    )
    assert run(*command.split(), source, tmp_path / "a.dcm").returncode == 0
    assert_shows_the_pictures(tmp_path / "a.dcm")


@pytest.mark.parametrize(
    "data", [b"".join(even(each.tobytes()) for each in ODD), even(ODD.tobytes()) + bytes(4)]
)
def test_padding_after_each_frame_or_after_all_shears_nothing(tmp_path, data):
    frames = FrameStack(write_uncompressed(tmp_path / "a.dcm", PixelData=data, Rows=47, Columns=63))
    assert distance(frames.read(2), ODD[2]) == 0


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize(
    "header", [{"Columns": 63}, {"PhotometricInterpretation": "YBR_FULL_422"}], ids=str
)
def test_pixel_data_of_another_layout_is_refused(tmp_path, header, count):
    path = tmp_path / "a.dcm"
    write_uncompressed(path, pixels=PICTURES[:count], NumberOfFrames=count, **header)
    with pytest.raises(DicomError, match="wrong length"):
        FrameStack(path)


@pytest.mark.parametrize(
    ("syntax", "header", "cause"),
    [
        (uid.ExplicitVRBigEndian, {}, "Explicit VR Big Endian"),
        (uid.ExplicitVRLittleEndian, {"PhotometricInterpretation": "HSV"}, "'HSV'"),
        (uid.JPEG2000, {"BitsAllocated": 16, "BitsStored": 12}, "12 bits in 16"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, syntax, header, cause):
    path = write(tmp_path / "a.dcm", syntax, PixelData=encapsulated([b"frame"]), **header)
    with pytest.raises(DicomError, match=cause):
        FrameStack(path)


def test_an_object_without_its_preamble_is_never_taken_for_a_plain_video(tmp_path):
    data = write_jpegs(path := tmp_path / "a.dcm", PatientID="P1").read_bytes()
    path.write_bytes(data[132:])
    assert is_dicom(path) and read_header(path).patient_id == "P1"
    assert_shows_the_pictures(path)
    without_meta = data[144 + int.from_bytes(data[140:144], "little") :]
    for rest in (data[128:], data.replace(b"DICM", bytes(4), 1), without_meta):
        path.write_bytes(rest)
        assert is_dicom(path)
        with pytest.raises(DicomError, match="preamble"):
            read_header(path)


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ({"FrameTime": "250.00"}, b"250.00", b"250,00"),
        ({"FrameTimeVector": ["0.0", "250.0", "250"]}, b"0.0\\250.0", b"0,0\\250,0"),
        ({"FrameTimeVector": ["0", "250", "250.0"]}, b"250.0", b"250\\ "),
        ({"FrameTime": 250, "NumberOfFrames": "0003"}, b"0003", b"3,00"),
    ],
)
def test_numbers_written_loosely(tmp_path, header, old, new):
    path = patched(write_jpegs(tmp_path / "a.dcm", **header), old, new)
    assert (read_header(path).frame_count, FrameStack(path).times_s) == (3, [0, 0.25, 0.5])


@pytest.mark.parametrize(
    ("header", "aspect"),
    [({"PixelAspectRatio": [1, 2]}, 2), ({"PixelSpacing": [2, 1]}, 0.5), ({"PixelSpacing": 0}, 1)],
)
def test_pixel_shape(tmp_path, header, aspect):
    assert FrameStack(write_jpegs(tmp_path / "a.dcm", **header)).pixel_aspect == aspect


@pytest.mark.filterwarnings("ignore:.*encoding")
@pytest.mark.parametrize(
    ("character_set", "written", "name"),
    [
        (
            ["", "ISO 2022 IR 58"],
            b"A^B=\x1b$)A\xb2\xe2\xca\xd4^\x1b$)A\xca\xd3\xc6\xb5",
            "A^B=测试^视频",
        ),
        (["", "ISO 2022 IR 149"], b"A=\x1b$)C\xc8\xab^\x1b$)C\xb1\xe6\xb5\xbf", "A=홍^길동"),
        (["", "ISO 2022 IR 87"], b"A=\x1b$B;3ED\x1b(B^\x1b$BB@O:\x1b(B", "A=山田^太郎"),
        ("GB18030", "乗^乛".encode("gb18030"), "乗^乛"),  # they end in the bytes of \ and ^
        ("ISO_IR 203", b"C\xbdur^\xa6", "Cœur^Š"),
        (["", "ISO 2022 IR 203"], b"\x1b-bC\xbdur", "Cœur"),
    ],
)
def test_names_in_other_scripts(tmp_path, character_set, written, name):
    blank = "Q" * len(written)
    path = write(tmp_path / "a.dcm", SpecificCharacterSet=character_set, PatientName=blank)
    assert read_header(patched(path, blank.encode(), written)).patient_name == name
