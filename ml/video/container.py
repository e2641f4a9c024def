"""Open a video, and list its packets without decoding them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import dropwhile

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.video.entry_points import is_entry_point
from ml.video.limits import LARGEST_SIDE, check_length, check_picture_size
from ml.video.recording import EncodedVideo
from ml.video.wholeness import Coverage, check_frame_count, check_whole

# Streams without a container, whose stamps FFmpeg makes up.
BARE_STREAMS = ("mpegvideo", "h264", "hevc", "m4v", "obu", "av1", "vc1", "dirac", "dnxhd", "mjpeg")
# Playlist formats name other files and addresses, which FFmpeg would open.
CONTAINERS = "mov,mpegts,mpeg,matroska,avi,asf,flv,mxf,dv,ogg,nut,ivf,yuv4mpegpipe,rm,wtv"
OPEN_OPTIONS = {
    "format_whitelist": ",".join([CONTAINERS, *BARE_STREAMS]),
    "protocol_whitelist": "none",
}
PROBE_OPTIONS = {"max_pixels": str(LARGEST_SIDE**2)}  # opening decodes a few frames
# By default FFmpeg paints over damage and says nothing.
DECODE_OPTIONS = {"err_detect": "explode", **PROBE_OPTIONS}
PROGRESSIVE_FIELD_ORDERS = (0, 1)  # AV_FIELD_UNKNOWN, AV_FIELD_PROGRESSIVE

TimedPicture = tuple[float, av.VideoFrame]


@dataclass(frozen=True)
class PacketIndex:
    count: int
    key_positions: list[int]
    # Presentation stamps of the frames in display order. None where packets do not map
    # one to one to stamped frames, so that frames must be counted as they are decoded.
    stamps: NDArray[np.int64] | None
    promised_frames: int
    packet_stamps: NDArray[np.int64]  # in decoding order
    breaks: list[int]  # positions of packets that need nothing before them
    # H.264 caught at a weak key frame. Its first pictures name others that were never recorded.
    starts_midway: bool


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise RecordingError(f"The video is damaged: {error.strerror}.") from error


@contextmanager
def open_stream(video: EncodedVideo) -> Iterator[VideoStream]:
    with video.open() as file:
        if not file.read(1):
            raise RecordingError("The video is empty.")
        file.seek(0)
        try:
            container = av.open(
                file,
                "r",
                options=PROBE_OPTIONS,
                container_options=OPEN_OPTIONS,
                metadata_errors="ignore",
            )
        except (av.FFmpegError, OSError) as error:
            raise RecordingError(
                "The video cannot be opened: it is cut short, damaged or not a video."
            ) from error
        with container:
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or not stream.codec_context:
                raise RecordingError("The file holds no video stream that can be decoded.")
            if not stream.width:
                raise RecordingError("The video is damaged: its stream holds no picture.")
            check_picture_size(stream.height, stream.width)
            if "mov" in container.format.name:  # its index is exact, so nothing need be read
                check_length(stream.frames, float((stream.duration or 0) * (stream.time_base or 0)))
            stream.codec_context.options = dict(DECODE_OPTIONS)
            with damage_named():
                yield stream


def packets(stream: VideoStream, coverage: Coverage | None = None) -> Iterator[av.Packet]:
    """From the first key frame on: a capture may start in the middle of a group of pictures."""
    assert isinstance(stream.container, av.container.InputContainer)
    if coverage and "matroska" in stream.container.format.name:
        read: Iterator[av.Packet] = map(coverage.add, stream.container.demux())
    else:
        read = stream.container.demux(stream)
    filled = (packet for packet in read if packet.size and packet.stream_index == stream.index)
    return dropwhile(lambda packet: not packet.is_keyframe, filled)


def decoded(stream: VideoStream, source: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in source:
        yield from stream.decode(packet)
    yield from stream.decode(None)


def frame_rate(stream: VideoStream) -> float:
    if not (rate := stream.guessed_rate or stream.average_rate):
        raise RecordingError("The video has neither time stamps nor a frame rate.")
    return float(rate)


def is_interlaced(stream: VideoStream) -> bool:
    return stream.codec_context.field_order not in PROGRESSIVE_FIELD_ORDERS


def stamp_times_s(stream: VideoStream, stamps: NDArray[np.int64]) -> NDArray[np.float64]:
    """Seconds from the first frame. A constant rate is restored where a container rounded it."""
    times_s = (stamps - stamps[0]) * float(stream.time_base or 0)
    even_s = np.arange(len(stamps)) / float(stream.guessed_rate or 1)
    return even_s if np.abs(times_s - even_s).max() <= 0.001 else times_s


def timed(stream: VideoStream, frames: Iterable[av.VideoFrame]) -> Iterator[TimedPicture]:
    """Seconds from the first frame, by the stamps that there are and else by the frame rate."""
    step_s, tick_s = 1 / frame_rate(stream), float(stream.time_base or 0)
    kind = stream.container.format.name
    time_s, origin = -step_s, None  # the stamp that stands for 0 s
    for frame in frames:
        stamp = frame.dts if kind == "avi" else frame.pts
        stamp_s = None if stamp is None or kind in BARE_STREAMS else stamp * tick_s
        if stamp_s is not None and origin is not None and stamp_s - origin > time_s:
            time_s = stamp_s - origin
        else:
            time_s += step_s
            origin = origin if stamp_s is None else stamp_s - time_s
        yield time_s, frame


def index_packets(video: EncodedVideo) -> PacketIndex:
    with open_stream(video) as stream:
        kind = stream.container.format.name
        stamps: list[int] = []
        packet_stamps: list[int] = []
        clock: list[int] = []
        keys: list[int] = []
        breaks: list[int] = []
        stamped = kind not in ("avi", *BARE_STREAMS)  # AVI's stamps are in decoding order
        count = hidden = 0
        coverage = Coverage()
        for count, packet in enumerate(packets(stream, coverage), 1):
            check_length(count)
            if packet.is_corrupt:
                raise RecordingError(f"The video is cut short or damaged near frame {count}.")
            if packet.is_keyframe:
                keys.append(count - 1)
                if is_entry_point(packet):
                    breaks.append(count - 1)
            packet_stamps.append(packet.pts or 0)
            if packet.dts is not None:
                stamped &= not clock or packet.dts >= clock[-1]
                clock.append(packet.dts)
            if packet.pts is None:
                stamped = False
            elif packet.is_discard or (stamps and packet.pts < stamps[0] and len(keys) == 1):
                hidden += 1  # cut by an edit list, or leaning on a picture before the start
            else:
                stamps.append(packet.pts)
        if count == hidden:
            raise RecordingError("The video has no frames.")
        ordered = np.unique(stamps)
        stamped &= len(ordered) == len(stamps) and not _has_field_packets(stream, ordered)
        starts_midway = stream.codec_context.name == "h264" and breaks[:1] != [0]
        stamped &= not starts_midway
        if stamped:
            check_length(0, float((ordered[-1] - ordered[0]) * (stream.time_base or 0)))
        # AVI counts the empty frames with which it fills time.
        filled = clock[-1] + 1 - count if kind == "avi" and clock else 0
        check_frame_count(count, stream.frames - hidden - filled)
        promised = check_whole(video, stream, clock, count, coverage)
        return PacketIndex(
            count,
            keys,
            ordered if stamped else None,
            promised,
            np.array(packet_stamps),
            breaks,
            starts_midway,
        )


def _has_field_packets(stream: VideoStream, stamps: NDArray[np.int64]) -> bool:
    """Interlaced H.264 may give each field a packet of its own, half a frame after the last."""
    codec = stream.codec_context
    if codec.name != "h264" or not is_interlaced(stream) or len(stamps) < 2:
        return False
    return bool(np.diff(stamps).min() * (stream.time_base or 0) * (codec.framerate or 0) < 0.75)
