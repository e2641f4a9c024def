"""The same stream, remuxed by ffmpeg into what devices and archives make of it."""

import subprocess
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from ml.errors import RecordingError
from ml.video.recording import video_file
from ml.video.streams import transport
from ml.video.streams.container import open_stream
from tests.ml.video.test_video_reader import read
from tests.ml.videos import encode, number_on, numbered_frames
from tests.needs import program

SOUND = "-f lavfi -i sine=d=12:r=16000 -map 1:a -map 0:v -c:a mp2 -b:a 16k"
INTERLACED = "-flags +ildct+ilme"
SLOWER_FROM_4_S = "-vf select='lt(n,100)+not(mod(n,5))' -vsync vfr"


def ffmpeg(source, target, arguments="-c:v copy"):
    command = [program("ffmpeg"), "-v", "error", "-i", source, *arguments.split(), target]
    subprocess.run(command, check=True, timeout=60)
    return target


def seen(path, **header):
    samples = read(replace(video_file(path), **header))
    return [(round(sample.time_s, 3), number_on(sample.picture)) for sample in samples]


EIGHT_SECONDS = [(n / 5, 1 + 5 * n) for n in range(40)]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    options = {"g": "20", "x264-params": "scenecut=0"}
    return encode(tmp_path_factory.mktemp("video") / "a.mp4", numbered_frames(200), options=options)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi"])
def test_a_longer_sound_track_that_comes_first_changes_nothing(original, tmp_path, suffix):
    path = ffmpeg(original, tmp_path / f"a.{suffix}", f"{SOUND} -c:v copy")
    assert seen(path) == EIGHT_SECONDS


@pytest.mark.parametrize("scan", ["", INTERLACED], ids=["progressive", "interlaced"])
def test_a_variable_rate_is_followed_in_any_container(original, tmp_path, scan):
    varied = ffmpeg(original, tmp_path / "varied.mp4", f"{SLOWER_FROM_4_S} {scan} -bf 0 -g 20")
    assert seen(varied) == EIGHT_SECONDS
    for suffix in ("mkv", "ts", "avi"):
        assert seen(ffmpeg(varied, tmp_path / f"a.{suffix}")) == EIGHT_SECONDS, suffix


def test_a_clock_that_starts_again_does_not_turn_time_back(original, tmp_path):
    path = ffmpeg(original, tmp_path / "a.ts", "-c:v copy -mpegts_flags initial_discontinuity")
    path.write_bytes(path.read_bytes() * 2)
    assert seen(path) == EIGHT_SECONDS + [(round(8 + s, 3), n) for s, n in EIGHT_SECONDS]


def test_a_capture_that_starts_inside_an_open_group_is_read_but_not_when_damaged(
    original, tmp_path
):
    arguments = "-g 12 -bf 2 -x264-params open-gop=1:scenecut=0:b-adapt=0"
    data = ffmpeg(original, path := tmp_path / "a.ts", arguments).read_bytes()
    data = bytearray(data[len(data) // 4 // 188 * 188 :])
    path.write_bytes(data)
    numbers = [number for _, number in seen(path)]
    assert numbers == list(range(numbers[0], 201, 5))
    for start in range(len(data) // 376 * 188, len(data) * 2 // 3, 188):
        data[start + 60 : start + 188] = b"\x55" * 128  # the transport packets stay sound
    path.write_bytes(data)
    with pytest.raises(RecordingError, match="damaged"):
        seen(path)


def test_a_pause_is_no_damage_unless_the_header_counts_more_frames(original, tmp_path):
    pause = "-vf select='not(between(n,100,149))' -vsync vfr"
    paused = ffmpeg(original, tmp_path / "paused.mp4", pause)
    expected = EIGHT_SECONDS[:20] + EIGHT_SECONDS[30:]
    for suffix in ("mkv", "m2ts", "ts"):
        path = ffmpeg(paused, tmp_path / f"a.{suffix}")
        assert seen(path) == expected, suffix
    assert seen(paused) == seen(path, declared_frames=150) == expected
    with pytest.raises(RecordingError, match=r"2\.0 of 8 seconds are missing"):
        seen(path, declared_frames=200, declared_s=8)


def test_lost_transport_packets_are_no_pause_even_if_the_videos_counter_fits(
    original, tmp_path, monkeypatch
):
    monkeypatch.setattr(transport, "PACKETS_AT_ONCE", 1)
    path = ffmpeg(original, tmp_path / "a.ts")
    packets = np.fromfile(path, np.uint8).reshape(-1, 188)
    of_video = np.flatnonzero((packets[:, 1] & 0x1F == 1) & (packets[:, 2] == 0))
    start = len(of_video) // 3
    for lost in (160, 176, 192):
        np.delete(packets, slice(of_video[start], of_video[start + lost]), 0).tofile(path)
        with pytest.raises(RecordingError, match="seconds are missing"):
            seen(path)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("a.ts", "-c:v copy"), ("a.mkv", "-c:v copy"), ("a.mpg", "-c:v mpeg2video -q:v 4")],
)
def test_no_hole_is_stepped_over(original, tmp_path, name, arguments):
    data = ffmpeg(original, path := tmp_path / name, arguments).read_bytes()
    assert seen(path) == EIGHT_SECONDS
    random = np.random.default_rng(0)
    for filler in [bytes, random.bytes, lambda _: b""] * 8:
        start, length = (random.uniform((0.1, 0.05), (0.7, 0.25)) * len(data)).astype(int)
        path.write_bytes(data[:start] + filler(length) + data[start + length :])
        with pytest.raises(RecordingError, match=r"damaged|cut short"):
            seen(path)


def test_a_transport_stream_that_lost_only_its_last_frame_is_cut_short(original, tmp_path):
    path = ffmpeg(original, tmp_path / "a.ts")
    with av.open(path) as container:
        last = max(packet.pos or 0 for packet in container.demux())
    path.write_bytes(path.read_bytes()[: last + 100])
    with pytest.raises(RecordingError, match="cut short after 199 frames"):
        seen(path, declared_frames=200)


@pytest.mark.parametrize(
    ("frames", "seconds"), [(100, 4), (240, 8), (400, 8)], ids=["fewer", "other rate", "fields"]
)
def test_the_stream_governs_a_header_that_disagrees(original, frames, seconds):
    assert seen(original, declared_frames=frames, declared_s=seconds) == EIGHT_SECONDS


def test_a_sound_stream_much_shorter_than_its_header_is_damaged(original):
    with pytest.raises(RecordingError, match="200 of 240 frames"):
        seen(original, declared_frames=240, declared_s=9.6)


@pytest.mark.parametrize(
    ("size", "fps", "cause"),
    [((32, 8200), 25, "8200 x 32"), ((16, 16), 25, "16 x 16"), ((32, 32), 1 / 4000, "48 hours")],
)
def test_a_video_past_a_limit_is_refused_on_opening(tmp_path, size, fps, cause):
    frames = [np.zeros((*size, 3), np.uint8)] * (2 if fps > 1 else 50)
    path = encode(tmp_path / "a.mp4", frames, Fraction(fps).limit_denominator())
    with pytest.raises(RecordingError, match=cause), open_stream(video_file(path)):
        pass
