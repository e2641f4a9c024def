"""Open a video, and take packets and frames from it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.video.limits import LARGEST_SIDE, check_length, check_picture_size
from ml.video.pictures.colour import settle_colours
from ml.video.pictures.geometry import Geometry
from ml.video.recording import EncodedVideo
from ml.video.streams.sei import hide_needless_sei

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
JPEG_START = b"\xff\xd8"
LONGEST_JPEG_PREFIX = 256  # a capture from a web server begins with a few lines of text
CANNOT_OPEN = "The video cannot be opened: it is cut short, damaged or not a video."

TimedPicture = tuple[float, av.VideoFrame]


@contextmanager
def damage_named() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise RecordingError(f"The video is damaged: {error.strerror}.") from error


@contextmanager
def open_stream(video: EncodedVideo) -> Iterator[VideoStream]:
    with video.open() as file:
        if not (head := file.read(LONGEST_JPEG_PREFIX)):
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
            raise RecordingError(CANNOT_OPEN) from error
        with container:
            if container.format.name == "mjpeg" and JPEG_START not in head:
                raise RecordingError(CANNOT_OPEN)  # FFmpeg takes any file with JPEGs in it for one
            stream = container.streams.best("video")
            if not isinstance(stream, VideoStream) or not stream.codec_context:
                raise RecordingError("The file holds no video stream that can be decoded.")
            if not stream.width:
                raise RecordingError("The video is damaged: its stream holds no picture.")
            check_picture_size(stream.height, stream.width)
            if format_of(stream) == "mov":  # its index is exact, so nothing need be read
                check_length(stream.frames, float((stream.duration or 0) * (stream.time_base or 0)))
            stream.codec_context.options = dict(DECODE_OPTIONS)
            with damage_named():
                yield stream


def format_of(stream: VideoStream) -> str:
    return stream.container.format.name.partition(",")[0]


def demuxed(container: av.container.Container, *streams: VideoStream) -> Iterator[av.Packet]:
    assert isinstance(container, av.container.InputContainer)
    with suppress(IndexError):  # PyAV raises it after the last packet, if a stream began late
        yield from container.demux(*streams)


def packets(stream: VideoStream, source: Iterable[av.Packet] | None = None) -> Iterator[av.Packet]:
    """From the first key frame on: a capture may start in the middle of a group of pictures."""
    read = source or demuxed(stream.container, stream)
    filled = (packet for packet in read if packet.size and packet.stream_index == stream.index)
    return dropwhile(lambda packet: not packet.is_keyframe, filled)


def decode(codec: av.VideoCodecContext, packet: av.Packet | None) -> list[av.VideoFrame]:
    """The one way into a decoder. None drains it."""
    if packet is not None:
        hide_needless_sei(packet, codec)
    frames = codec.decode(packet)
    for frame in frames:
        settle_colours(frame)
    return frames


def decoded(stream: VideoStream, source: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
    for packet in source:
        yield from decode(stream.codec_context, packet)
    yield from decode(stream.codec_context, None)


def read_geometry(video: EncodedVideo) -> Geometry:
    """The first frame tells it, whether the container or the stream holds the display matrix."""
    with open_stream(video) as stream:
        stream.codec_context.options = dict(PROBE_OPTIONS)
        matrix = None
        with suppress(av.InvalidDataError, StopIteration):
            matrix = next(decoded(stream, packets(stream))).side_data.get("DISPLAYMATRIX")
        aspect = float(stream.sample_aspect_ratio or video.pixel_aspect)
        return Geometry.of(aspect, None if matrix is None else bytes(matrix))


def frame_rate(stream: VideoStream) -> float:
    if not (rate := stream.guessed_rate or stream.average_rate):
        raise RecordingError("The video has neither time stamps nor a frame rate.")
    return float(rate)


def is_interlaced(stream: VideoStream) -> bool:
    return stream.codec_context.field_order not in PROGRESSIVE_FIELD_ORDERS


def has_decoding_stamps(stream: VideoStream) -> bool:
    """These formats keep one stamp for a frame, and so cannot say that frames are reordered."""
    kind = format_of(stream)
    return kind == "avi" or (kind == "asf" and stream.codec_context.has_b_frames)


def stamp_times_s(stream: VideoStream, stamps: NDArray[np.int64]) -> NDArray[np.float64]:
    """Seconds from the first frame. A constant rate is restored where a container rounded it."""
    times_s = (stamps - stamps[0]) * float(stream.time_base or 0)
    even_s = np.arange(len(stamps)) / float(stream.guessed_rate or 1)
    return even_s if np.abs(times_s - even_s).max() <= 0.001 else times_s


def timed(stream: VideoStream, frames: Iterable[av.VideoFrame]) -> Iterator[TimedPicture]:
    """Seconds from the first frame, by the stamps that there are and else by the frame rate."""
    step_s, tick_s = 1 / frame_rate(stream), float(stream.time_base or 0)
    kind, by_decoding = format_of(stream), has_decoding_stamps(stream)
    time_s, origin = -step_s, None  # the stamp that stands for 0 s
    for frame in frames:
        stamp = frame.dts if by_decoding else frame.pts
        stamp_s = None if stamp is None or kind in BARE_STREAMS else stamp * tick_s
        if stamp_s is not None and origin is not None and stamp_s - origin > time_s:
            time_s = stamp_s - origin
        else:
            time_s += step_s
            origin = origin if stamp_s is None else stamp_s - time_s
        yield time_s, frame
