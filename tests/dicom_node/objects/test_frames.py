import os
import tracemalloc

import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space
from pydicom.tag import Tag

from dicom_node.errors import CorruptFrameError, DicomError
from dicom_node.objects.frames import FrameStack
from tests.dicom_node.objects import distance, encapsulated, jpeg, picture, run, write

PICTURES = np.stack([picture(index) for index in range(3)])
JPEGS = [jpeg(each) for each in PICTURES]


def write_jpegs(path, frames=JPEGS, **attributes):
    defaults = {
        "PhotometricInterpretation": "YBR_FULL_422",
        "NumberOfFrames": len(frames),
        "PixelData": encapsulated(frames),
    }
    return write(path, uid.JPEGBaseline8Bit, **defaults | attributes)


def write_uncompressed(path, syntax=uid.ExplicitVRLittleEndian, pixels=PICTURES, **attributes):
    return write(path, syntax, **{"NumberOfFrames": 3, "PixelData": pixels.tobytes()} | attributes)


def assert_shows_the_pictures(path, tolerance=2):
    frames = FrameStack(path)
    assert len(frames) == 3
    for index in (2, 0, 1):
        assert distance(frames.read(index), PICTURES[index]) <= tolerance


@pytest.mark.parametrize("fragments", [1, 3])
@pytest.mark.parametrize("has_offset_table", [False, True])
def test_jpeg_in_any_number_of_fragments(tmp_path, fragments, has_offset_table):
    pixels = encapsulate(JPEGS, fragments, has_offset_table)
    assert_shows_the_pictures(write_jpegs(tmp_path / "a.dcm", PixelData=pixels))


def test_the_header_tells_the_colours_of_an_unlabelled_jpeg(tmp_path):
    def unlabelled(rgb):
        data = jpeg(rgb, keep_rgb=True)
        adobe = data.index(b"\xff\xee")
        data = data[:adobe] + data[adobe + 16 :]
        data = data.replace(b"R\x11\0G\x11\0B\x11\0", b"\1\x11\0\2\x11\0\3\x11\0")
        return data.replace(b"R\0G\0B\0", b"\1\0\2\0\3\0")

    frames = [unlabelled(each) for each in PICTURES]
    path = write_jpegs(tmp_path / "a.dcm", frames, PhotometricInterpretation="RGB")
    assert_shows_the_pictures(path)


def test_a_labelled_jpeg_overrules_the_header(tmp_path):
    frames = [jpeg(each, subsampling="4:4:4") for each in PICTURES]
    path = write_jpegs(tmp_path / "a.dcm", frames, PhotometricInterpretation="RGB")
    assert_shows_the_pictures(path)


@pytest.mark.parametrize(
    ("command", "tolerance"),
    [
        ("dcmcjpeg +eb", 2),
        ("dcmcjpeg +eb +cr", 2),
        ("dcmcjpeg +ee +be", 2),
        ("dcmcjpeg +e1", 0),
        ("dcmcjpeg +el", 0),
        ("dcmcjpls +el", 0),
        ("dcmcjpls +en", 2),
        ("dcmcrle", 0),
    ],
)
def test_frames_compressed_by_dcmtk(tmp_path, command, tolerance):
    source = write_uncompressed(tmp_path / "source.dcm")
    assert run(*command.split(), source, tmp_path / "a.dcm").returncode == 0
    assert_shows_the_pictures(tmp_path / "a.dcm", tolerance)


@pytest.mark.parametrize("syntax", [uid.JPEG2000Lossless, uid.JPEG2000])
def test_jpeg_2000(tmp_path, syntax):
    frames = []
    for each in PICTURES:
        Image.fromarray(each).save(tmp_path / "frame.j2k", mct=1)
        frames.append((tmp_path / "frame.j2k").read_bytes())
    path = write(
        tmp_path / "a.dcm",
        syntax,
        NumberOfFrames=3,
        PhotometricInterpretation="YBR_RCT",
        PixelData=encapsulate(frames, 2, has_bot=False),
    )
    assert_shows_the_pictures(path, 0)


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
@pytest.mark.parametrize("colours", ["RGB", "YBR_FULL"])
@pytest.mark.parametrize("planar", [0, 1])
def test_uncompressed(tmp_path, syntax, colours, planar):
    pixels = convert_color_space(PICTURES, "RGB", colours)
    path = write_uncompressed(
        tmp_path / "a.dcm",
        syntax,
        pixels.transpose(0, 3, 1, 2) if planar else pixels,
        PhotometricInterpretation=colours,
        PlanarConfiguration=planar,
    )
    assert_shows_the_pictures(path, 1)


def test_uncompressed_with_shared_chroma(tmp_path):
    pairs = convert_color_space(PICTURES, "RGB", "YBR_FULL").reshape(-1, 6)
    path = write_uncompressed(
        tmp_path / "a.dcm", pixels=pairs[:, [0, 3, 1, 2]], PhotometricInterpretation="YBR_FULL_422"
    )
    assert_shows_the_pictures(path)


@pytest.mark.parametrize(
    "damaged", [b"", b"no picture", JPEGS[1][:-90], JPEGS[1][:-90] + b"\xff\xd9"]
)
def test_a_corrupt_frame_fails_alone(tmp_path, damaged, capfd):
    frames = FrameStack(write_jpegs(tmp_path / "a.dcm", [JPEGS[0], damaged, JPEGS[2]]))
    with pytest.raises(CorruptFrameError, match="Frame 2 "):
        frames.read(1)
    assert distance(frames.read(2), PICTURES[2]) < 2
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("writer", [write_jpegs, write_uncompressed])
def test_missing_frames_are_an_error(tmp_path, writer):
    with pytest.raises(DicomError, match="holds 3 frames, but the header declares 4"):
        FrameStack(writer(tmp_path / "a.dcm", NumberOfFrames=4))
    path = writer(tmp_path / "a.dcm")
    os.truncate(path, path.stat().st_size - 100)
    with pytest.raises(DicomError, match="truncated"):
        FrameStack(path)


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"PixelData": b""}, "empty"),
        ({"Rows": 0}, "64 x 0 pixels"),
        ({"Rows": 60_000, "Columns": 60_000}, "pixels cannot be read"),
        ({"SamplesPerPixel": 1, "PhotometricInterpretation": "MONOCHROME2"}, "colour"),
    ],
)
def test_unreadable_layouts_are_named(tmp_path, attributes, cause):
    with pytest.raises(DicomError, match=cause):
        FrameStack(write_uncompressed(tmp_path / "a.dcm", **attributes))


@pytest.mark.parametrize(
    ("attributes", "times_s"),
    [
        ({"FrameTime": 250, "CineRate": 30, "RecommendedDisplayFrameRate": 30}, [0, 0.25, 0.5]),
        ({"FrameTimeVector": [0, 250, 4000], "FrameTime": 40}, [0, 0.25, 4.25]),
        ({"FrameTimeVector": [250, 4000]}, [0, 0.25, 4.25]),
        (
            {"FrameTimeVector": 0, "FrameTime": 500, "FrameIncrementPointer": Tag("FrameTime")},
            [0, 0.5, 1],
        ),
    ],
)
def test_acquisition_times(tmp_path, attributes, times_s):
    assert FrameStack(write_jpegs(tmp_path / "a.dcm", **attributes)).times_s == times_s


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"CineRate": 30}, "neither Frame Time nor"),
        ({"FrameTime": 0}, "do not increase"),
        ({"FrameTimeVector": [0, 250, -5]}, "do not increase"),
        ({"FrameTimeVector": [0, 1, 2, 3, 4]}, "5 values for 3 frames"),
    ],
)
def test_times_are_never_guessed(tmp_path, attributes, cause):
    frames = FrameStack(write_jpegs(tmp_path / "a.dcm", **attributes))
    with pytest.raises(DicomError, match=cause):
        _ = frames.times_s


@pytest.mark.filterwarnings("ignore:.*exceeds the size of 64 kByte")
def test_a_long_recording_is_not_loaded(tmp_path):
    count = 50_000
    path = write_jpegs(
        tmp_path / "a.dcm", JPEGS[:2] * (count // 2), FrameTimeVector=[0] + [250] * (count - 1)
    )
    assert pydicom.dcmread(path, stop_before_pixels=True).get_item("FrameTimeVector").VR == "UN"
    tracemalloc.start()
    frames = FrameStack(path)
    times_s, last = frames.times_s, frames.read(count - 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(times_s), times_s[-1]) == (count, (count - 1) / 4)
    assert distance(last, PICTURES[1]) < 2
    assert peak < path.stat().st_size / 4


def test_compressed_frames_govern_a_header_that_declares_too_few(tmp_path):
    assert_shows_the_pictures(write_jpegs(tmp_path / "a.dcm", NumberOfFrames=2, Rows=100))


def test_a_colonoscopy_plays_in_real_time(tmp_path):
    path = write_jpegs(tmp_path / "a.dcm", CineRate=4, StudyDescription="Colonoscopy")
    assert FrameStack(path).times_s == [0, 0.25, 0.5]
