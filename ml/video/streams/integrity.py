"""Whether a stream is all there. Demuxers step over damage, and say nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, Self

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.recording import EncodedVideo
from ml.video.streams.container import BARE_STREAMS, format_of, open_stream
from ml.video.streams.framing import WALKS, AsfHeader, Break
from ml.video.streams.packet_index import PacketIndex
from ml.video.streams.transport import ends_inside_a_packet, is_continuous
from ml.video.streams.zeros import zero_runs

ROUNDING_FRAMES = 2  # headers are often worked out from a rounded duration
LONGEST_HOLE_S = 1.0
LONGEST_SOUND_AFTER_S = 2.0  # where no index shows that the picture ends where it should
STEADY_SHARE = 0.97  # of the steps from frame to frame, in a stream of constant rate
LONGEST_STUFFING = 4096  # bytes, unless frames are so large that they may need more
# These state a duration, that of their longest stream. FFmpeg estimates one for the others.
TIMED_FORMATS = ("matroska", "flv", "mxf", "rm", "wtv")
COUNTED_FORMATS = ("mov", "avi", "ivf")
# In these only a jump of the time stamps shows that something is lost.
UNFRAMED_FORMATS = ("mpegts", "mpeg", "nut", "rm", "wtv")
START_CODE_STREAMS = ("mpegvideo", "h264", "hevc", "m4v", "vc1")


@dataclass(frozen=True)
class Pace:
    """What the packets' decoding stamps tell."""

    usual_s: float  # from one frame to the next
    duration_s: float
    missing_s: float  # 0 unless the holes are long
    is_steady: bool

    @classmethod
    def of(cls, stream: VideoStream, index: PacketIndex) -> Self:
        steps_s = np.diff(index.clock) * float(stream.time_base or 0)
        steps_s = steps_s[steps_s > 0]  # a clock may start again
        usual_s = float(np.median(steps_s)) if len(steps_s) else 0.0
        holes_s = steps_s[steps_s > 1.6 * usual_s] - usual_s
        duration_s = float(steps_s.sum()) + usual_s
        has_hole = holes_s.max(initial=0) > LONGEST_HOLE_S or holes_s.sum() > duration_s / 100
        is_steady = len(holes_s) <= max(1, (1 - STEADY_SHARE) * len(steps_s))
        return cls(usual_s, duration_s, float(holes_s.sum()) if has_hole else 0, is_steady)


def check_frame_count(found: int, promised: int) -> None:
    if found < promised - max(ROUNDING_FRAMES, promised // 100):
        raise RecordingError(f"The video is cut short: {found} of {promised} frames.")


def check_whole(video: EncodedVideo, index: PacketIndex) -> int:
    """Returns how many frames must decode."""
    with open_stream(video) as stream, video.open() as file:
        kind, pace = format_of(stream), Pace.of(stream, index)
        stated_s = _stated_s(stream, file)
        if index.first_zeroed:
            raise RecordingError(f"The video is damaged: frame {index.first_zeroed} is all zeros.")
        if found := _find_break(stream, file, index):
            # What follows the last frame is an index or tags, whose loss changes no picture.
            is_harmless = found.position >= index.end_byte and not pace.missing_s
            if not (is_harmless and stated_s and _reaches(index, stated_s)):
                raise _broken(found, file, index, stated_s)
        if kind in TIMED_FORMATS and stated_s and not _reaches(index, stated_s):
            raise _cut_short(index, stated_s)
        check_frame_count(index.count, index.listed_frames)
        if kind in UNFRAMED_FORMATS:
            _check_stamps(kind, file, index.count, video.declared_frames or 0, pace)
        if abs((video.declared_frames or 0) - index.count) > ROUNDING_FRAMES:
            _check_zeros(kind, file, index.count)
        promised = _promised_frames(video, stream, index, pace)
    check_frame_count(index.count, promised)
    return promised


@contextmanager
def stating_length(video: EncodedVideo) -> Iterator[None]:
    """A refusal gets the length of the whole recording, where its file or its header says so."""
    try:
        yield
    except RecordingError as error:
        lengths_s = [video.declared_s, max(video.acquisition_times_s or [0])]
        with suppress(RecordingError), open_stream(video) as stream, video.open() as file:
            # The header of a fragmented MP4 may have been worked out from what was left of it.
            lengths_s = [] if _is_fragmented(stream) else [*lengths_s, _stated_s(stream, file)]
        error.stated_s = max(filter(None, lengths_s), default=None)
        raise


def _stated_s(stream: VideoStream, file: BinaryIO) -> float | None:
    kind, container = format_of(stream), stream.container
    assert isinstance(container, av.container.InputContainer)
    if kind == "asf":  # FFmpeg drops its duration when the file is shorter than it should be
        return header.duration_s if (header := AsfHeader.read(file)) else None
    if kind in COUNTED_FORMATS and not _is_fragmented(stream):
        ticks = stream.duration if kind == "mov" else stream.frames
        return float((ticks or 0) * (stream.time_base or 0)) or None
    if kind in TIMED_FORMATS and not _is_duration_estimated(stream):
        return (container.duration or 0) / av.time_base or None
    return None


def _is_duration_estimated(stream: VideoStream) -> bool:
    """Matroska and FLV state one for the file alone. An estimate from the bit rate fills in all."""
    return format_of(stream) in ("matroska", "flv") and bool(stream.duration)


def _is_fragmented(stream: VideoStream) -> bool:
    return format_of(stream) == "mov" and len(stream.index_entries) > stream.frames


def _reaches(index: PacketIndex, stated_s: float) -> bool:
    return index.end_s >= 0.99 * stated_s - LONGEST_HOLE_S


def _find_break(stream: VideoStream, file: BinaryIO, index: PacketIndex) -> Break | None:
    kind = format_of(stream)
    if kind == "yuv4mpegpipe":  # nothing follows its last frame
        is_cut = file.seek(0, os.SEEK_END) > index.end_byte + len("FRAME\n") + 1
        return Break(index.end_byte, is_cut) if is_cut else None
    if kind not in WALKS or (kind == "mov" and not _is_fragmented(stream)):
        return None
    return WALKS[kind](file)


def _broken(
    found: Break, file: BinaryIO, index: PacketIndex, stated_s: float | None
) -> RecordingError:
    if found.is_cut:
        return _cut_short(index, stated_s)
    share = found.position / file.seek(0, os.SEEK_END)
    return RecordingError(f"The video is damaged, {share:.0%} of the way through its file.")


def _cut_short(index: PacketIndex, stated_s: float | None) -> RecordingError:
    if stated_s and not _reaches(index, stated_s):
        return RecordingError(
            f"The video is cut short: {index.end_s:.0f} of {stated_s:.0f} seconds."
        )
    return RecordingError(f"The video is cut short after {index.count} frames.")


def _check_stamps(kind: str, file: BinaryIO, count: int, declared: int, pace: Pace) -> None:
    """In a stream whose rate varies, a wait is no sign of loss."""
    is_damaged = pace.missing_s and pace.is_steady and not 0 < declared <= count + ROUNDING_FRAMES
    if kind == "mpegts" and not 0 < declared <= count:
        if ends_inside_a_packet(file):
            raise RecordingError(f"The video is cut short after {count} frames.")
        if is_damaged and not declared and is_continuous(file):
            return  # the recorder paused
    if is_damaged:
        raise RecordingError(
            f"The video is damaged: {pace.missing_s:.1f} of {pace.duration_s:.0f} seconds "
            "are missing."
        )


def _check_zeros(kind: str, file: BinaryIO, count: int) -> None:
    """Encoders stuff a frame with zeros to keep their bit rate, but only before a start code."""
    if kind not in (*BARE_STREAMS, "mpegts", "mpeg"):
        return
    size = file.seek(0, os.SEEK_END)
    longest = LONGEST_STUFFING if kind == "mpegts" else max(LONGEST_STUFFING, 2 * size // count)
    for run in zero_runs(file):
        if run.next_byte is None:
            is_loss = run.length > max(longest, size // 100)
        else:
            is_loss = run.length > longest or (kind in START_CODE_STREAMS and run.next_byte != 1)
        if is_loss:
            raise RecordingError(
                f"The video is damaged: about {run.length:,} bytes are zeros, "
                f"{run.start / size:.0%} of the way through its file."
            )


def _promised_frames(
    video: EncodedVideo, stream: VideoStream, index: PacketIndex, pace: Pace
) -> int:
    """Those that the header declares, less what it counts besides the frames that play."""
    container, declared = stream.container, video.declared_frames or 0
    assert isinstance(container, av.container.InputContainer)
    # A header may count fields, or frames at a nominal rate. Then the durations still agree.
    lasts_as_declared = video.declared_s and abs(pace.duration_s / video.declared_s - 1) < 0.01
    if lasts_as_declared and (stream.frames or not pace.missing_s):
        return 0
    if index.listed_frames and format_of(stream) == "mov":
        declared -= max(stream.frames - index.count, 0)  # trimmed off by an edit list
    if container.streams.audio and pace.usual_s:
        sound_after_s = max((container.duration or 0) / av.time_base - pace.duration_s, 0)
        if not index.listed_frames:
            sound_after_s = min(sound_after_s, LONGEST_SOUND_AFTER_S)
        declared -= round(sound_after_s / pace.usual_s)
    return declared
