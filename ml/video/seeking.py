"""Frames by their exact number, decoding only from the key frame before each.

Numbers count from 1, in display order, as `Track.frame_number` does.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.limits import LARGEST_SIDE
from ml.video.pictures.conversion import to_rgb
from ml.video.pictures.field import SEARCH_SIDE, Field, Image, find_field
from ml.video.pictures.geometry import Geometry
from ml.video.recording import EncodedVideo, Recording
from ml.video.sampling import PREVIEW_FRAMES, spread
from ml.video.streams.container import (
    PROBE_OPTIONS,
    decoded,
    format_of,
    open_stream,
    packets,
    read_geometry,
)
from ml.video.streams.runs import wanted_frames
from ml.video.streams.seek_index import SeekIndex, build_seek_index, place_of

# A key frame may be a mere recovery point, and a container may seek past it.
KEYS_BACK = (0, 1, 3, 15)
FORMATS_WITHOUT_INDEX = ("mpegts", "mpeg", "mpegvideo", "h264", "hevc", "m4v")
MOST_FRAMES_FOR_FIELD = 1000

Numbered = tuple[int, av.VideoFrame]


class Seeker:
    """Making one reads through a video, unless its index is given. Keep it for later frames."""

    def __init__(self, recording: Recording, index: SeekIndex | None = None) -> None:
        self.recording = recording
        if isinstance(recording, EncodedVideo):
            self.index: SeekIndex | None = index or build_seek_index(recording)
            self.count = self.index.count
        else:
            self.index, self.count = None, len(recording.times_s)

    @cached_property
    def geometry(self) -> Geometry:
        if isinstance(self.recording, EncodedVideo):
            return read_geometry(self.recording)
        return Geometry.of(self.recording.pixel_aspect)

    def images(
        self, numbers: Iterable[int], within: int = LARGEST_SIDE
    ) -> Iterator[tuple[int, Image]]:
        """Whole RGB frames as they are shown, each once and in increasing order."""
        return ((n, to_rgb(frame, within, self.geometry)) for n, frame in self._stored(numbers))

    def frames(self, numbers: Iterable[int]) -> Iterator[Numbered]:
        """Upright, but not stretched."""
        return ((n, self.geometry.upright(frame)) for n, frame in self._stored(numbers))

    def _stored(self, numbers: Iterable[int]) -> Iterator[Numbered]:
        """Raises RecordingError for a frame that is not there, and on reaching a damaged one."""
        wanted = sorted(set(map(int, numbers)))
        for number in wanted[:1] + wanted[-1:]:
            if not 1 <= number <= self.count:
                raise RecordingError(f"The recording has no frame {number}.")
        if isinstance(self.recording, EncodedVideo):
            assert self.index
            yield from _video_frames(self.recording, self.index, wanted)
            return
        for number in wanted:
            yield number, av.VideoFrame.from_ndarray(self.recording.read(number - 1), "rgb24")

    def spread_frames(self) -> Iterator[Numbered]:
        """Key frames where there are enough, since they are the quickest to reach."""
        keys = self.index.key_numbers if self.index else np.arange(1, self.count + 1)
        if self.index and len(keys) < PREVIEW_FRAMES:
            groups = [[n + 1 for n in spread(min(self.count, MOST_FRAMES_FOR_FIELD))]]
        else:
            groups = [[keys[n]] for n in spread(len(keys))]
        found = None
        for group in groups:
            with suppress(RecordingError):
                for found in self.frames(group):
                    yield found
        if not found:
            raise RecordingError("The recording is damaged: none of the frames tried decodes.")

    def find_field(self) -> Field:
        stretch = Geometry(pixel_aspect=self.geometry.pixel_aspect)
        frames = self.spread_frames()
        return find_field([to_rgb(frame, SEARCH_SIDE, stretch) for _, frame in frames])


def _video_frames(video: EncodedVideo, index: SeekIndex, numbers: list[int]) -> Iterator[Numbered]:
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
