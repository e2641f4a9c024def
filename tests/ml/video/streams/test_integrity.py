"""No part of a video passes for the whole, and metadata that changes no pixel is no damage."""

import re
import struct
from io import BytesIO

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import RecordingError
from ml.video.recording import video_file
from ml.video.streams import zeros
from ml.video.streams.framing import WALKS
from ml.video.video_reader import check_decodes
from tests.dicom_node.objects import jpeg, picture
from tests.ml.video.streams.test_container import EIGHT_SECONDS, ffmpeg, original, seen  # noqa: F401
from tests.ml.video.test_video_reader import make

COPY, MPEG2 = "-c:v copy", "-c:v mpeg2video -q:v 4"
SOUND = "-f lavfi -i sine=d=8.6:r=48000"
STATING = {
    "a.flv": f"{SOUND} {COPY} -c:a aac -b:a 16k",
    "spark.flv": "-c:v flv1",
    "a.asf": COPY,
    "a.wmv": f"{SOUND} -c:v wmv2 -c:a wmav2 -b:a 32k",
    "a.mxf": f"{SOUND} {MPEG2}",
    "atom.mxf": f"{MPEG2} -f mxf_opatom",
    "a.mkv": COPY,
    "a.avi": COPY,
    "a.mp4": f"{COPY} -movflags faststart",
}
SILENT = {
    "live.flv": f"{COPY} -flvflags no_duration_filesize",
    "live.mkv": f"{COPY} -live 1",
    "fragments.mp4": f"{COPY} -movflags frag_keyframe+empty_moov",
    "a.ts": COPY,
    "a.mpg": MPEG2,
    "a.nut": COPY,
    "a.ogv": "-c:v libtheora -q:v 7",
    "a.y4m": "",
    "a.dv": "-t 0.4 -s 720x576 -pix_fmt yuv420p",
    "a.h264": "-preset ultrafast -g 20",
    "a.hevc": "-preset ultrafast -x265-params log-level=none:keyint=20:info=0",
    "a.m4v": "-c:v mpeg4 -f m4v",
    "a.m2v": MPEG2,
    "a.mjpeg": "",
}


@pytest.fixture
def remade(original, tmp_path):  # noqa: F811
    return lambda name, arguments=COPY: ffmpeg(original, tmp_path / name, arguments)


def refusal(path, data):
    path.write_bytes(data)
    with pytest.raises(RecordingError, match=r"damaged|cut short") as raised:
        check_decodes(video_file(path))
    return raised.value


def zeroed(data, start, end):
    return data[:start] + bytes(end - start) + data[end:]


@pytest.mark.parametrize("name", STATING | SILENT)
def test_a_cut_or_zeroed_file_is_refused_with_the_length_that_it_states(remade, name):
    check_decodes(video_file(path := remade(name, (STATING | SILENT)[name])))
    data = path.read_bytes()
    start, end = len(data) * 41 // 100, len(data) * 66 // 100
    refusal(path, zeroed(data, start, end))
    refusal(path, zeroed(data, end, len(data)))
    stated_s = refusal(path, data[:end]).stated_s
    assert 8 <= stated_s < 8.8 if name in STATING else stated_s is None


@pytest.mark.parametrize("name", ["a.flv", "a.mxf", "a.mkv"])
def test_a_cut_between_two_frames_is_refused(remade, name):
    path = remade(name, STATING[name])
    with av.open(path) as container:
        position = [packet.pos for packet in container.demux(video=0)][120]
    cause = str(refusal(path, path.read_bytes()[:position]))
    assert re.search(r"cut short: \d of [89] seconds", cause)


@pytest.mark.parametrize("name", ["a.flv", "a.wmv"])
def test_a_pause_is_no_loss(remade, name):
    path = remade(name, "-vf select='not(between(n,100,149))' -vsync vfr -q:v 3")
    assert seen(path) == EIGHT_SECONDS[:20] + EIGHT_SECONDS[30:]


@pytest.mark.parametrize(("name", "lost"), [("a.mkv", 20), ("a.mxf", 30), ("a.asf", 20)])
def test_a_lost_seek_index_is_no_loss(remade, name, lost):
    path = remade(name, STATING[name])
    path.write_bytes(path.read_bytes()[:-lost])
    assert seen(path) == EIGHT_SECONDS


@pytest.mark.parametrize("name", ["live.flv", "live.mkv", "fragments.mp4", "a.h264"])
def test_a_last_block_filled_with_zeros_is_no_loss(remade, name):
    path = remade(name, SILENT[name])
    path.write_bytes(path.read_bytes() + bytes(500))
    assert seen(path) == EIGHT_SECONDS


def test_a_broadcast_in_asf_ends_with_a_mark(remade):
    assert seen(remade("a.asf", "-c:v wmv2 -q:v 3 -seekable 0")) == EIGHT_SECONDS


def test_zeros_that_keep_the_bit_rate_are_no_damage_unless_frames_lay_there(remade):
    path = remade("a.m2v", "-c:v mpeg2video -b:v 2M -minrate 2M -maxrate 2M -bufsize 1M")
    assert seen(path) == EIGHT_SECONDS
    data = path.read_bytes()
    start, end = (data.index(b"\0\0\1\xb3", len(data) * n // 4) for n in (1, 2))
    assert "zeros" in str(refusal(path, zeroed(data, start, end)))


def test_another_file_with_jpegs_inside_is_no_video(tmp_path):
    (path := tmp_path / "a").write_bytes(b"header" * 90 + jpeg(picture(0)) * 30)
    with pytest.raises(RecordingError, match="not a video"):
        check_decodes(video_file(path))


@pytest.mark.parametrize(("start_s", "length_s"), [(3, 5), (0, 4), (1, 2)])
def test_an_edit_list_trims(remade, start_s, length_s):
    data = bytearray((path := remade("a.mp4")).read_bytes())
    scale = struct.unpack_from(">I", data, data.rindex(b"mdhd") + 16)[0]
    _, delay = struct.unpack_from(">Ii", data, edit := data.rindex(b"elst") + 12)
    struct.pack_into(">Ii", data, edit, length_s * 1000, delay + start_s * scale)
    path.write_bytes(data)
    expected = [(s, number + 25 * start_s) for s, number in EIGHT_SECONDS[: 5 * length_s]]
    assert seen(path) == seen(path, declared_frames=200, declared_s=8) == expected


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_a_header_may_count_frames_for_as_long_as_the_sound_lasts(remade, name):
    path = remade(name, f"{SOUND} {COPY} -c:a aac")
    assert seen(path, declared_frames=215, declared_s=8.6) == EIGHT_SECONDS
    with pytest.raises(RecordingError, match="cut short"):
        seen(path, declared_frames=240, declared_s=9.6)


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("h264.mp4", b"\6\5\x40" + b"A" * 32),  # longer than its unit
        ("h264.mp4", b"\6\5\4ABCD"),  # too short for its UUID
        ("h264.mp4", b"\6\1\x7fA"),
        ("hevc.mp4", b"\x4e\1\5\x40" + b"A" * 32),
    ],
)
def test_a_malformed_sei_note_is_no_damage(tmp_path, name, unit, suffix):
    note = struct.pack(">I", len(unit) + 1) + unit + b"\x80"
    path = tmp_path / f"noted.{suffix}"
    with av.open(make(tmp_path, name, 50)) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for old in filter(lambda each: each.size, source.demux()):
            new = av.Packet(note + bytes(old))
            for field in ("pts", "dts", "duration", "time_base", "is_keyframe"):
                setattr(new, field, getattr(old, field))
            new.stream = stream
            target.mux(new)
    assert seen(path) == EIGHT_SECONDS[:10]


@settings(derandomize=True, max_examples=80)
@given(st.lists(st.tuples(st.integers(0, 900), st.integers(1, 255)), max_size=5))
def test_zero_runs_are_found_across_blocks(parts):
    data = b"".join(bytes(length) + bytes([byte]) for length, byte in parts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(zeros, "BLOCK_BYTES", 64)
        runs = list(zeros.zero_runs(BytesIO(data)))
    assert not any(np.frombuffer(data, np.uint8)[run.start :][: run.length].any() for run in runs)
    long = [byte for length, byte in parts if length >= zeros.SHORTEST_RUN + 2 * zeros.WORD]
    assert set(long) <= {run.next_byte for run in runs}


@settings(derandomize=True, max_examples=150)
@given(
    st.sampled_from([b"", b"FLV", b"OggS", b"\6\x0e\x2b\x34", b"\x18\x53\x80\x67"]),
    st.binary(max_size=60),
)
def test_a_walk_ends_within_the_file_whatever_the_bytes(opening, rest):
    for walk in WALKS.values():
        found = walk(BytesIO(opening + rest))
        assert found is None or found.position <= len(opening + rest)
