"""List a video's packets without decoding them."""

from collections.abc import Iterator
from dataclasses import dataclass

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ml.errors import RecordingError
from ml.video.limits import check_length
from ml.video.recording import EncodedVideo
from ml.video.streams.container import (
    BARE_STREAMS,
    demuxed,
    format_of,
    has_decoding_stamps,
    is_interlaced,
    open_stream,
    packets,
)
from ml.video.streams.entry_points import is_entry_point


@dataclass(frozen=True)
class PacketIndex:
    count: int
    key_positions: list[int]
    # Presentation stamps of the frames in display order. None where packets do not map
    # one to one to stamped frames, so that frames must be counted as they are decoded.
    stamps: NDArray[np.int64] | None
    packet_stamps: NDArray[np.int64]  # in decoding order
    breaks: list[int]  # positions of packets that need nothing before them
    # H.264 caught at a weak key frame. Its first pictures name others that were never recorded.
    starts_midway: bool
    clock: NDArray[np.int64]  # decoding stamps
    listed_frames: int  # by the container; 0 if it keeps no count
    end_s: float  # of the longest stream
    end_byte: int  # of the last frame
    first_zeroed: int | None  # the number of a frame that holds nothing but zeros


def index_packets(video: EncodedVideo) -> PacketIndex:
    with open_stream(video) as stream:
        stamps: list[int] = []
        packet_stamps: list[int] = []
        clock: list[int] = []
        keys: list[int] = []
        breaks: list[int] = []
        stamped = format_of(stream) not in BARE_STREAMS and not has_decoding_stamps(stream)
        count = hidden = end_byte = 0
        end_s, first_zeroed = 0.0, None

        def of_all_streams() -> Iterator[av.Packet]:
            nonlocal end_s
            for each in demuxed(stream.container):
                if (stamp := each.dts if each.pts is None else each.pts) is not None:
                    end_s = max(end_s, (stamp + (each.duration or 0)) * float(each.time_base or 0))
                yield each

        for count, packet in enumerate(packets(stream, of_all_streams()), 1):
            check_length(count)
            if packet.is_corrupt:
                raise RecordingError(f"The video is cut short or damaged near frame {count}.")
            if not first_zeroed and _is_zeroed(packet, stream):
                first_zeroed = count
            if packet.is_keyframe:
                keys.append(count - 1)
                if is_entry_point(packet):
                    breaks.append(count - 1)
            packet_stamps.append(packet.pts or 0)
            end_byte = max(end_byte, (packet.pos or 0) + packet.size)
            if packet.dts is not None:
                stamped &= not clock or packet.dts >= clock[-1]
                clock.append(packet.dts)
            if packet.pts is None:
                stamped = False
            elif packet.is_discard or (packet.pts < packet_stamps[0] and len(keys) == 1):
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
        return PacketIndex(
            count,
            keys,
            ordered if stamped else None,
            np.array(packet_stamps),
            breaks,
            starts_midway,
            np.array(clock, np.int64),
            max(_listed_frames(stream, count, clock) - hidden, 0),
            end_s,
            end_byte,
            first_zeroed,
        )


def _listed_frames(stream: VideoStream, count: int, clock: list[int]) -> int:
    if format_of(stream) == "mov":  # its count includes what an edit list trims off
        return len(stream.index_entries)
    if format_of(stream) == "mxf":  # its unit of time is one frame
        return stream.duration or 0
    # AVI counts the empty frames with which it fills time.
    return stream.frames - (clock[-1] + 1 - count if format_of(stream) == "avi" and clock else 0)


def _is_zeroed(packet: av.Packet, stream: VideoStream) -> bool:
    """Some decoders make a picture even of that. In raw RGB or grey it is plain black."""
    data = memoryview(packet)
    if packet.size < 16 or any(data[:16]) or np.frombuffer(data, np.uint8).any():
        return False
    pixels = stream.codec_context.format
    is_ycbcr = pixels is not None and not pixels.is_rgb and len(pixels.components) > 1
    return is_ycbcr or stream.codec_context.name != "rawvideo"


def _has_field_packets(stream: VideoStream, stamps: NDArray[np.int64]) -> bool:
    """Interlaced H.264 may give each field a packet of its own, half a frame after the last."""
    codec = stream.codec_context
    if codec.name != "h264" or not is_interlaced(stream) or len(stamps) < 2:
        return False
    return bool(np.diff(stamps).min() * (stream.time_base or 0) * (codec.framerate or 0) < 0.75)
