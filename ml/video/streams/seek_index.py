"""Where the key frames of a video lie, and the number of the frame that each leads to."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import ArrayLike, NDArray

from ml.video.recording import EncodedVideo
from ml.video.streams.container import PROBE_OPTIONS, decoded, open_stream, packets
from ml.video.streams.packet_index import index_packets


@dataclass(frozen=True)
class SeekIndex:
    count: int  # of frames
    stamps: NDArray[np.int64]  # in display order; empty where frames must be counted
    key_numbers: NDArray[np.int64]  # of the first frame that decoding from each key gives
    key_places: NDArray[np.int64]  # see `place_of`
    key_stamps: NDArray[np.int64]
    has_clean_keys: bool = False  # nothing after a key frame leans on anything before it

    @property
    def is_stamped(self) -> bool:
        return bool(len(self.stamps))

    def key_for(self, number: int) -> int:
        return max(int(np.searchsorted(self.key_numbers, number, "right")) - 1, 0)


def frame_numbers(stamps: NDArray[np.int64], of: ArrayLike) -> NDArray[np.int64]:
    """A frame's number is the rank of its stamp among all that are shown."""
    return stamps.searchsorted(np.asarray(of)) + 1


def place_of(packet: av.Packet, stamped: bool) -> int | None:
    """What tells a key frame after a seek: its stamp, or else its byte in the file."""
    if not packet.is_keyframe:
        return None
    return packet.pts if stamped else packet.pos


def build_seek_index(video: EncodedVideo) -> SeekIndex:
    index = index_packets(video)
    if index.stamps is None:
        return _counted_index(video)
    keys = index.packet_stamps[index.key_positions]
    numbers, are_clean = frame_numbers(index.stamps, keys), index.breaks == index.key_positions
    return SeekIndex(len(index.stamps), index.stamps, numbers, keys, keys, are_clean)


def _counted_index(video: EncodedVideo) -> SeekIndex:
    keys: list[tuple[int, int, int]] = []  # position among the packets, place, stamp
    durations: Counter[int | None] = Counter()
    with open_stream(video) as stream:
        for position, packet in enumerate(packets(stream)):
            durations[packet.duration] += 1
            place = place_of(packet, stamped=False)
            if not keys or (place is not None and place > keys[-1][1]):
                keys.append((position, place or 0, packet.dts or packet.pts or 0))
    positions, places, stamps = np.array(keys, np.int64).T
    count = durations.total()
    tried = int(positions[2]) if len(keys) > 2 else min(count, 100)
    gives_frame = _which_give_frames(video, tried)
    # A packet is a frame, but for the first few of a capture. Where it may be one field, count.
    usual = durations.most_common(1)[0][0] or 0
    fields = any(each and not 0.7 < each / (usual or each) < 1.4 for each in durations)
    if tried < count and (fields or not gives_frame[tried // 2 :].all()):
        gives_frame = _which_give_frames(video, count)
    before = np.cumsum(np.concatenate([[0], gives_frame, np.ones(count - len(gives_frame), int)]))
    return SeekIndex(int(before[-1]), np.zeros(0, np.int64), before[positions] + 1, places, stamps)


def _which_give_frames(video: EncodedVideo, count: int) -> NDArray[np.bool_]:
    def marked(stream: VideoStream) -> Iterator[av.Packet]:
        for position, packet in enumerate(islice(packets(stream), count)):
            packet.pts = position
            yield packet

    with open_stream(video) as stream:
        stream.codec_context.options = dict(PROBE_OPTIONS)
        stream.thread_type = "AUTO"
        shown = [frame.pts or 0 for frame in decoded(stream, marked(stream))]
    return np.isin(np.arange(count), shown)
