from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
import pytest

from ml.errors import RecordingError
from ml.video.parallel import in_order
from ml.video.pictures.field import WHOLE_FRAME
from ml.video.recording import video_file
from ml.video.streams.container import open_stream, packets
from ml.video.streams.packet_index import index_packets
from ml.video.streams.runs import has_short_runs, runs
from ml.video.video_reader import VideoReader
from tests.ml.videos import encode, number_on, numbered_frames

WITH_B_FRAMES = {"g": "20", "x264-params": "bframes=3:b-adapt=0:scenecut=0"}
MPEG2 = {"bf": "2", "b": "800k", "sc_threshold": "1000000000"}
FORMATS = {
    "h264.mp4": ("libx264", WITH_B_FRAMES),
    "h264.ts": ("libx264", WITH_B_FRAMES),
    "h264.mkv": ("libx264", WITH_B_FRAMES),
    "h264.avi": ("libx264", WITH_B_FRAMES),
    "bare.h264": ("libx264", WITH_B_FRAMES),
    "no-b-frames.mp4": ("libx264", {"g": "20", "bf": "0"}),
    "open-gop.mp4": ("libx264", {"g": "19", "x264-params": "open-gop=1:b-adapt=0:scenecut=0"}),
    "intra-refresh.ts": ("libx264", {"g": "20", "x264-params": "intra-refresh=1:scenecut=0"}),
    "one-key-frame.mp4": ("libx264", {"x264-params": "scenecut=0"}),
    "interlaced.ts": ("libx264", {"flags": "+ildct+ilme"}),
    "hevc.mp4": ("libx265", {"x265-params": "log-level=none:keyint=20", "preset": "ultrafast"}),
    "mpeg2.mpg": ("mpeg2video", MPEG2),
    "mpeg2.ts": ("mpeg2video", MPEG2),
    "bare.m2v": ("mpeg2video", MPEG2),
    "jpeg.avi": ("mjpeg", {}),
}


def make(folder, name, count=150, **more):
    codec, options = FORMATS[name]
    return encode(folder / name, numbered_frames(count), codec=codec, options=options, **more)


def read(video, per_second=5):
    reader = VideoReader(video)
    reader.check()
    pieces = in_order(list, reader.pieces(WHOLE_FRAME, 64, per_second, 4))
    samples = [sample for piece in pieces for sample in piece]
    reader.check_all_came(len(samples))
    return samples


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_frames_with_their_true_numbers(tmp_path, name):
    samples = read(video_file(make(tmp_path, name)))
    assert [sample.frame_number for sample in samples] == list(range(1, 150, 5))
    assert [number_on(sample.picture) for sample in samples] == list(range(1, 150, 5))
    assert [sample.time_s for sample in samples] == pytest.approx(np.arange(30) / 5)


@pytest.mark.parametrize("name", FORMATS)
def test_skipping_changes_no_pixel(tmp_path, name):
    video = video_file(make(tmp_path, name))
    for sampled, decoded in zip(read(video), read(video, None)[::5], strict=True):
        assert np.array_equal(sampled.picture, decoded.picture)


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts"])
def test_frames_between_the_last_sample_and_a_clean_break_are_not_decoded(tmp_path, name):
    index = index_packets(video := video_file(make(tmp_path, name, 60)))
    assert index.breaks == [0, 20, 40]
    with open_stream(video) as stream:
        assert [len(run.packets) for run in runs(stream, index, index.stamps[[0, 24]])] == [1, 2]


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts", "hevc.mp4", "mpeg2.ts"])
def test_the_usual_streams_are_spread_over_the_cores(tmp_path, name):
    assert has_short_runs(index_packets(video_file(make(tmp_path, name))))


def test_parameters_that_change_once_reach_every_decoder(tmp_path):
    """The second part is coded another way, and says so only at its first key frame."""
    frames = list(numbered_frames(160))
    parts = [
        encode(tmp_path / f"{n}.ts", frames[80 * n :][:80], options={"g": "10", "bf": "0", **how})
        for n, how in enumerate([{"profile": "high"}, {"profile": "baseline"}])
    ]
    with av.open(joined := tmp_path / "joined.mkv", "w") as target:
        for number, part in enumerate(parts):
            with av.open(part) as source:
                if not number:
                    stream = target.add_stream_from_template(source.streams.video[0])
                for count, packet in enumerate(packets(source.streams.video[0])):
                    data = bytes(packet)
                    cut = data.find(b"\0\0\1\x65") if count and packet.is_keyframe else 0
                    copy = av.Packet(data[cut:])
                    copy.pts = copy.dts = 80 * number + count
                    copy.time_base, copy.stream = Fraction(1, 25), stream
                    copy.is_keyframe = packet.is_keyframe
                    target.mux(copy)
    assert has_short_runs(index_packets(video_file(joined)))
    assert [number_on(each.picture) for each in read(video_file(joined))] == list(range(1, 160, 5))


@pytest.mark.parametrize(("fps", "expected"), [(Fraction(30000, 1001), 25), (60, 13), (2, 150)])
def test_five_a_second_at_any_frame_rate(tmp_path, fps, expected):
    samples = read(video_file(make(tmp_path, "h264.mp4", fps=fps)))
    assert len(samples) == expected
    assert all(number_on(sample.picture) == sample.frame_number for sample in samples)


def test_a_capsule_video_gives_every_frame_at_its_acquisition_time(tmp_path):
    video = replace(video_file(make(tmp_path, "h264.mp4", 40)), acquisition_times_s=range(40))
    samples = read(video, None)
    assert [(number_on(s.picture), s.time_s) for s in samples] == [(n + 1, n) for n in range(40)]


@pytest.mark.parametrize(
    ("name", "container_options"),
    [("h264.mp4", {}), ("h264.mp4", {"movflags": "faststart"}), ("h264.mkv", {}), ("jpeg.avi", {})],
)
def test_half_a_file_is_refused(tmp_path, name, container_options):
    path = make(tmp_path, name, container_options=container_options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RecordingError, match="cut short"):
        read(video_file(path))


@pytest.mark.parametrize("name", ["h264.ts", "bare.m2v"])
def test_a_stream_much_shorter_than_its_header_says_is_refused(tmp_path, name):
    video = video_file(make(tmp_path, name))
    assert len(read(replace(video, declared_frames=151))) == 30
    with pytest.raises(RecordingError, match="150 of 300 frames"):
        read(replace(video, declared_frames=300))


@pytest.mark.parametrize("name", ["h264.mp4", "h264.ts", "mpeg2.ts"])
@pytest.mark.parametrize("filler", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_damage_in_the_middle_is_not_painted_over(tmp_path, name, filler):
    path = make(tmp_path, name)
    data = bytearray(path.read_bytes())
    start, length = len(data) * 2 // 5, len(data) // 6
    data[start : start + length] = filler(length)
    path.write_bytes(data)
    with pytest.raises(RecordingError, match="damaged"):
        read(video_file(path))


def test_a_capture_that_starts_between_key_frames_is_read(tmp_path):
    path = make(tmp_path, "h264.ts")
    path.write_bytes(path.read_bytes()[188 * 25 :])
    samples = read(video_file(path))
    first = number_on(samples[0].picture)
    assert first > 1
    assert all(number_on(sample.picture) == first - 1 + sample.frame_number for sample in samples)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"text" * 999, "not a video")])
def test_what_is_no_video_is_refused(tmp_path, content, cause):
    (path := tmp_path / "video.mp4").write_bytes(content)
    with pytest.raises(RecordingError, match=cause):
        read(video_file(path))


def test_a_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "h264.ts")
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile h264.ts\n")
    with pytest.raises(RecordingError, match="not a video"):
        read(video_file(path))
