"""Pictures come out the way up, in the shape and in the colours that a player shows."""

import struct
from dataclasses import replace
from itertools import chain

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import RecordingError
from ml.video.pictures.field import SEARCH_SIDE, Field, fit_within, resize
from ml.video.pictures.geometry import Geometry
from ml.video.recording import FrameSequence, video_file
from ml.video.video_reader import VideoReader, open_reader
from tests.dicom_node.objects import distance
from tests.ml.video.streams.test_container import ffmpeg
from tests.ml.videos import encode

SCENE = np.full((64, 96, 3), (200, 90, 60), np.uint8)
SCENE[:32, :32], SCENE[32:, 64:] = (190, 170, 30), (40, 60, 160)
CORNER = Field((0, 0, 0.25, 0.375), np.ones((1, 1), bool))  # within the yellow
QUICK = "-c:v libx264 -preset ultrafast -crf 8 -g 2"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "a.mp4"
    return encode(path, [SCENE] * 6, options={"crf": "4", "g": "2"})


def assert_shows_the_scene(recording, size=(64, 96)):
    reader = open_reader(recording)
    previews = reader.check()
    *_, sample = chain.from_iterable(reader.pieces(CORNER, 32, None, 4))
    assert distance(sample.picture, SCENE[0, 0]) < 2.5
    [(_, image)] = open_reader(recording).images([6])
    assert image.shape[:2] == size
    assert previews[0].shape[:2] == fit_within(*size, SEARCH_SIDE)
    for each in (image, previews[0]):
        assert distance(resize(each, 64, 96), SCENE) < 5


@pytest.mark.parametrize(
    ("stored", "matrix"),
    [
        (SCENE[:, ::-1], (-1, 0, 0, 1)),
        (SCENE[::-1], (1, 0, 0, -1)),
        (np.rot90(SCENE, 1), (0, 1, -1, 0)),
        (np.rot90(SCENE, 2), (-1, 0, 0, -1)),
        (np.rot90(SCENE, 3), (0, -1, 1, 0)),
        (SCENE.swapaxes(0, 1), (0, 1, 1, 0)),
        (np.rot90(SCENE, 2).swapaxes(0, 1), (0, -1, -1, 0)),
    ],
)
def test_every_turn_and_flip_is_undone(tmp_path, stored, matrix):
    options = {"crf": "4", "g": "2"}
    path = encode(tmp_path / "a.mp4", [np.ascontiguousarray(stored)] * 6, options=options)
    data, (a, b, c, d) = bytearray(path.read_bytes()), np.multiply(matrix, 1 << 16)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    path.write_bytes(data)
    assert_shows_the_scene(video := video_file(path))
    mask = open_reader(video).geometry.stored(SCENE[..., 1] > 128)
    assert np.array_equal(mask, stored[..., 1] > 128)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("a.ts", "-vf scale=48:64,setsar=2"),
        ("a.mp4", "-vf scale=96:32,setsar=1/2"),
        ("a.mkv", "-vf scale=48:64,setsar=2,transpose=1 -bsf:v {}"),
    ],
)
def test_pixels_are_made_square(source, tmp_path, name, arguments):
    arguments = arguments.format("h264_metadata=display_orientation=insert:rotate=90")
    assert_shows_the_scene(video_file(ffmpeg(source, tmp_path / name, f"{arguments} {QUICK}")))


def test_a_headers_pixel_shape_counts_where_the_frames_state_none(tmp_path):
    narrow = resize(SCENE, 64, 48)
    video = video_file(encode(tmp_path / "a.mp4", [narrow] * 6, options={"crf": "4"}))
    assert_shows_the_scene(replace(video, pixel_aspect=2))
    assert_shows_the_scene(FrameSequence(lambda _: narrow, range(6), pixel_aspect=2))


@settings(derandomize=True, max_examples=60)
@given(st.builds(Geometry, *[st.booleans()] * 3, st.floats(0.25, 4)), *[st.integers(32, 200)] * 2)
def test_a_mask_returns_to_the_size_of_the_stored_frame(geometry, height, width):
    shown = geometry.stretched(*geometry.turned(np.zeros((height, width))).shape)
    stored = geometry.stored(np.ones(shown, bool))
    assert (shown if stored is None else stored.shape) == (height, width)


@pytest.mark.parametrize(
    ("size", "conversion", "tags"),
    [
        ((720, 1280), "out_color_matrix=bt709", ""),
        ((576, 720), "out_color_matrix=bt601", ""),
        ((720, 1280), "out_color_matrix=bt601", "-colorspace smpte170m"),
        ((64, 96), "out_color_matrix=bt709:out_range=pc", "-colorspace bt709 -color_range pc"),
        ((64, 96), "out_color_matrix=bt2020", "-colorspace bt2020nc -pix_fmt yuv422p10le"),
    ],
)
def test_the_colour_matrix_is_the_tagged_one_or_the_usual_one(
    source, tmp_path, size, conversion, tags
):
    scale = f"-vf format=rgb24,scale={size[1]}:{size[0]}:{conversion},setsar=1 -pix_fmt yuv420p"
    path = ffmpeg(source, tmp_path / "a.mp4", f"{scale} {tags} {QUICK}")
    assert_shows_the_scene(video_file(path), size)


def test_colour_tags_of_the_container_alone_reach_every_decoder(source, tmp_path):
    scale = "-vf format=rgb24,scale=out_color_matrix=bt709 -pix_fmt yuv420p"
    untagged = ffmpeg(source, tmp_path / "a.mp4", f"{scale} {QUICK}")
    with av.open(untagged) as given, av.open(path := tmp_path / "a.mkv", "w") as target:
        stream = target.add_stream_from_template(given.streams.video[0])
        stream.codec_context.colorspace = 1
        for packet in filter(lambda each: each.size, given.demux()):
            packet.stream = stream
            target.mux(packet)
    assert_shows_the_scene(video_file(path))


@pytest.mark.parametrize(
    ("tags", "cause"), [("-color_trc smpte2084", "dynamic range"), ("-colorspace ycgco", "matrix")]
)
def test_colours_that_would_come_out_wrong_are_refused(source, tmp_path, tags, cause):
    with pytest.raises(RecordingError, match=cause):
        VideoReader(video_file(ffmpeg(source, tmp_path / "a.mp4", f"{tags} {QUICK}"))).check()
