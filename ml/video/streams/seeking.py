"""Frames of a video by their exact number, decoding only from the key frame before each."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import av
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.recording import EncodedVideo
from ml.video.streams.container import (
    PROBE_OPTIONS,
    decoded,
    format_of,
    open_stream,
    packets,
)
from ml.video.streams.runs import wanted_frames
from ml.video.streams.seek_index import SeekIndex, place_of

# A key frame may be a mere recovery point, and a container may seek past it.
KEYS_BACK = (0, 1, 3, 15)
FORMATS_WITHOUT_INDEX = ("mpegts", "mpeg", "mpegvideo", "h264", "hevc", "m4v")

Numbered = tuple[int, av.VideoFrame]


def seek_frames(video: EncodedVideo, index: SeekIndex, numbers: list[int]) -> Iterator[Numbered]:
    waiting = deque(numbers)
    wanted: dict[int | None, int] = {}  # by stamp
    if index.is_stamped:
        wanted = {int(index.stamps[number - 1]): number for number in numbers}
    tries = 0
    while waiting:
        key = max(index.key_for(waiting[0]) - KEYS_BACK[tries], 0)
        tries += 1
        with open_stream(video) as stream:
            for number, frame in _from_key(stream, index, key, wanted):
                if number > waiting[0]:
                    break
                if number == waiting[0]:
                    tries = 0
                    yield waiting.popleft(), frame
                    if not waiting or index.key_for(waiting[0]) > index.key_for(number) + 1:
                        break
        if tries and (key == 0 or tries == len(KEYS_BACK)):
            raise RecordingError(f"The recording has no frame {waiting[0]} that decodes.")


def _from_key(
    stream: VideoStream, index: SeekIndex, key: int, wanted: dict[int | None, int]
) -> Iterator[Numbered]:
    # Pictures that lean on one before the key frame cannot decode, and that is no damage.
    stream.codec_context.options = dict(PROBE_OPTIONS)
    stream.thread_type = "AUTO"
    if not index.is_stamped:
        return _by_count(stream, index, key)
    frames = wanted_frames(stream.codec_context, _packets_from(stream, index, key), wanted)
    return ((wanted[frame.pts], frame) for frame in frames)


def _by_count(stream: VideoStream, index: SeekIndex, key: int) -> Iterator[Numbered]:
    """Start a key frame early: the first pictures shown after this one may lean on that group."""
    own = int(index.key_places[key])

    def marked() -> Iterator[av.Packet]:
        has_reached = key == 0
        for packet in _packets_from(stream, index, max(key - 1, 0)):
            has_reached |= place_of(packet, stamped=False) == own
            packet.pts = int(has_reached)  # a frame comes out with its packet's stamp
            yield packet

    frames = (frame for frame in decoded(stream, marked()) if frame.pts)
    return enumerate(frames, int(index.key_numbers[key]))


def _packets_from(stream: VideoStream, index: SeekIndex, key: int) -> Iterator[av.Packet]:
    """Nothing, if the container lands beyond that key frame."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    if key == 0:
        return packets(stream)
    if key > 1:  # aim a key frame early, and read on
        with suppress(av.FFmpegError):
            if not index.is_stamped and format_of(stream) in FORMATS_WITHOUT_INDEX:
                container.seek(int(index.key_places[key - 1]), unsupported_byte_offset=True)
            else:
                container.seek(int(index.key_stamps[key - 1]), stream=stream)
    sought, following = int(index.key_places[key]), packets(stream)
    for packet in following:
        place = place_of(packet, index.is_stamped)
        if place is not None and place >= sought:
            return chain([packet], following) if place == sought else iter([])
    return iter([])
