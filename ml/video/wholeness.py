"""Whether a stream is all there. Demuxers step over damage, and say nothing."""

import os
from collections.abc import Sequence

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.recording import EncodedVideo
from ml.video.transport import ends_inside_a_packet, is_continuous

ROUNDING_FRAMES = 2  # headers are often worked out from a rounded duration
LONGEST_HOLE_S = 1.0
STEADY_SHARE = 0.97  # of the steps from frame to frame, in a stream of constant rate
LONGEST_FRAMING = 256  # bytes between two Matroska blocks
MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


class Coverage:
    """How much of the file and of its time the packets of all streams account for."""

    def __init__(self) -> None:
        self.skipped_bytes = False
        self.end_s = 0.0
        self._end: int | None = None

    def add(self, packet: av.Packet) -> av.Packet:
        if packet.pos is not None:
            end = packet.pos if self._end is None else self._end
            self.skipped_bytes |= packet.pos - end > LONGEST_FRAMING
            self._end = max(end, packet.pos) + packet.size
        if packet.pts is not None and packet.time_base:
            end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            self.end_s = max(self.end_s, end_s)
        return packet


def check_frame_count(found: int, promised: int) -> None:
    if found < promised - max(ROUNDING_FRAMES, promised // 100):
        raise RecordingError(f"The video is cut short: {found} of {promised} frames.")


def check_whole(
    video: EncodedVideo, stream: VideoStream, clock: Sequence[int], count: int, coverage: Coverage
) -> int:
    """`clock` holds the packets' decoding stamps. Returns how many frames must decode."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    kind, declared = container.format.name, video.declared_frames or 0
    steps_s = np.diff(clock) * float(stream.time_base or 0)
    steps_s = steps_s[steps_s > 0]  # a clock may start again
    usual_s = float(np.median(steps_s)) if len(steps_s) else 0.0
    holes_s = steps_s[steps_s > 1.6 * usual_s] - usual_s
    duration_s = steps_s.sum() + usual_s
    has_hole = holes_s.max(initial=0) > LONGEST_HOLE_S or holes_s.sum() > duration_s / 100

    if "matroska" in kind:  # it states a duration, that of its longest stream, and no count
        stated_s = (container.duration or 0) / av.time_base
        if coverage.end_s < 0.99 * stated_s - LONGEST_HOLE_S:
            raise RecordingError(
                f"The video is cut short: {coverage.end_s:.0f} of {stated_s:.0f} seconds."
            )
        is_damaged = has_hole and (coverage.skipped_bytes or _lacks_bytes(video))
    else:  # MPEG streams state nothing. In one whose rate varies, a wait is no sign of loss.
        is_counted = 0 < declared <= count + ROUNDING_FRAMES
        is_steady = len(holes_s) <= max(1, (1 - STEADY_SHARE) * len(steps_s))
        is_damaged = has_hole and kind in ("mpegts", "mpeg") and is_steady and not is_counted
    if kind == "mpegts" and not 0 < declared <= count:
        with video.open() as file:
            if ends_inside_a_packet(file):
                raise RecordingError(f"The video is cut short after {count} frames.")
            if is_damaged and not declared and is_continuous(file):
                is_damaged = False  # the recorder paused
    if is_damaged:
        raise RecordingError(
            f"The video is damaged: {holes_s.sum():.1f} of {duration_s:.0f} seconds are missing."
        )

    # A header may count fields, or frames at a nominal rate. Then the durations still agree.
    lasts_as_declared = video.declared_s and abs(duration_s / video.declared_s - 1) < 0.01
    return 0 if lasts_as_declared and (stream.frames or not has_hole) else declared


def _lacks_bytes(video: EncodedVideo) -> bool:
    """Whether a Matroska file is shorter than its segment says (RFC 8794, section 4)."""
    with video.open() as file:
        before, marker, rest = file.read(256).partition(MATROSKA_SEGMENT)
        size = file.seek(0, os.SEEK_END)
    width = 9 - int.from_bytes(rest[:1]).bit_length()
    unknown = (1 << 7 * width) - 1
    stated = int.from_bytes(rest[:width]) & unknown
    return stated != unknown and size < len(before + marker) + width + stated
