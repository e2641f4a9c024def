"""Read a compressed video, decoding only as much of it as the frames asked for need."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, islice

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.frame_reader import FrameReader
from ml.video.limits import SMALLEST_SIDE, check_length
from ml.video.parallel import batched, in_order
from ml.video.pictures.colour import check_colours
from ml.video.pictures.conversion import Cropper, to_rgb
from ml.video.pictures.field import FRAMES_TO_SEE_TEXT, SEARCH_SIDE, WHOLE_FRAME, Field, Image
from ml.video.pictures.geometry import Geometry
from ml.video.recording import EncodedVideo, Recording
from ml.video.sampling import PREVIEW_FRAMES, Piece, Sample, sampled_indices, spread, tick
from ml.video.sequence_reader import SequenceReader
from ml.video.streams.container import (
    damage_named,
    decode,
    decoded,
    is_interlaced,
    open_stream,
    packets,
    read_geometry,
    stamp_times_s,
    timed,
)
from ml.video.streams.integrity import check_frame_count, check_whole, stating_length
from ml.video.streams.packet_index import index_packets
from ml.video.streams.runs import LONGEST_RUN, RunDecoder, has_short_runs, runs, wanted_frames
from ml.video.streams.seek_index import SeekIndex, build_seek_index, frame_numbers
from ml.video.streams.seeking import Numbered, seek_frames

MOST_FRAMES_FOR_FIELD = 1000
CHECKED_PER_SECOND = 5  # as often as a colonoscopy is sampled

TimedFrame = tuple[int, float, av.VideoFrame]  # number, seconds, frame


class VideoReader(FrameReader):
    recording: EncodedVideo

    def __init__(self, video: EncodedVideo, index: SeekIndex | None = None) -> None:
        self.recording, self._given_index = video, index
        self._expected = 0

    @cached_property
    def index(self) -> SeekIndex:
        return self._given_index or build_seek_index(self.recording)

    @property
    def count(self) -> int:
        return self.index.count

    @cached_property
    def geometry(self) -> Geometry:
        return read_geometry(self.recording)

    def check(self) -> list[Image]:
        with stating_length(self.recording):
            self._packets = index_packets(self.recording)
            self.approximate_count = self._packets.count
            self._promised = check_whole(self.recording, self._packets)
            previews = self._preview(self._key_frames)
            if len(previews) < FRAMES_TO_SEE_TEXT:
                previews = self._preview(self._reference_frames)
            if not previews:
                raise RecordingError("The video is damaged: no frame decodes.")
            return previews

    def pieces(
        self, field: Field, side: int, per_second: float | None, size: int
    ) -> Iterator[Piece]:
        taken_s = self.recording.acquisition_times_s
        if per_second or taken_s is None or len(taken_s) < self._packets.count:
            taken_s = None
        cropper = Cropper(field, side, self.geometry)

        def samples(frames: Iterable[TimedFrame]) -> Iterator[Sample]:
            with stating_length(self.recording), damage_named():
                for number, time_s, frame in frames:
                    if frame.is_corrupt:
                        raise RecordingError(f"The video is damaged at frame {number}.")
                    time_s = time_s if taken_s is None else taken_s[number - 1]
                    yield Sample(number, time_s, cropper.crop(frame))

        with stating_length(self.recording), self._open() as stream:
            stream.thread_type = "AUTO"
            if self._packets.stamps is None:
                yield from map(samples, batched(self._count_frames(stream, per_second), size))
            else:
                yield from map(samples, self._pick_frames(stream, per_second, size))

    def check_all_came(self, count: int) -> None:
        missing = self._expected - count
        with stating_length(self.recording):
            if missing > self._expected // 100:
                raise RecordingError(
                    f"The video is damaged: {missing} sampled frames do not decode."
                )

    def _seek(self, numbers: list[int]) -> Iterator[Numbered]:
        return seek_frames(self.recording, self.index, numbers)

    def _spread_groups(self) -> list[list[int]]:
        """Key frames where there are enough, since they are the quickest to reach."""
        keys = self.index.key_numbers
        if len(keys) < PREVIEW_FRAMES:
            return [[n + 1 for n in spread(min(self.count, MOST_FRAMES_FOR_FIELD))]]
        return [[keys[n]] for n in spread(len(keys))]

    @contextmanager
    def _open(self) -> Iterator[VideoStream]:
        with open_stream(self.recording) as stream:
            check_colours(stream.codec_context)
            if self._packets.starts_midway:  # then damage shows in the frames' own flags
                del stream.codec_context.options["err_detect"]
            yield stream

    def _preview(self, frames: Callable[[VideoStream], Iterator[av.VideoFrame]]) -> list[Image]:
        with self._open() as stream:
            self.frame_bytes = stream.height * stream.width * 3 // 2
            return [to_rgb(frame, SEARCH_SIDE, self.geometry) for frame in frames(stream)]

    def _key_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        keys = self._packets.key_positions
        if len(keys) < FRAMES_TO_SEE_TEXT:
            return
        wanted = {keys[n] for n in spread(len(keys))}
        # An interlaced key frame can take two packets, one for each field.
        reach = 1 if self._packets.stamps is None and is_interlaced(stream) else 0
        for position, packet in enumerate(packets(stream)):
            # A recovery point does not decode alone. Real damage shows in the main pass.
            with suppress(av.InvalidDataError):
                if position in wanted or position - reach in wanted:
                    yield from decode(stream.codec_context, packet)
                if position - reach in wanted:
                    yield from decode(stream.codec_context, None)
            if position - reach in wanted:
                stream.codec_context.flush_buffers()

    def _reference_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        """For a short clip, or a stream with too few key frames."""
        stream.thread_type = "AUTO"
        stream.codec_context.skip_frame = "NONREF"
        return islice(
            decoded(stream, packets(stream)), 0, None, max(1, self._packets.count // PREVIEW_FRAMES)
        )

    def _pick_frames(
        self, stream: VideoStream, per_second: float | None, size: int
    ) -> Iterator[Iterable[TimedFrame]]:
        stamps = self._packets.stamps
        assert stamps is not None
        times_s = stamp_times_s(stream, stamps)
        sampled = stamps[sampled_indices(times_s, per_second)]
        self._expected = len(sampled)
        wanted = np.append(sampled, self._packets.packet_stamps[-1])  # it shows if the end was cut
        is_sampled = set(sampled.tolist())

        def with_times(frames: Iterable[av.VideoFrame]) -> Iterator[TimedFrame]:
            for frame in frames:
                if frame.pts is not None and frame.pts in is_sampled:
                    number = int(frame_numbers(stamps, frame.pts))
                    yield number, times_s[number - 1], frame

        if not has_short_runs(self._packets):
            frames = wanted_frames(stream.codec_context, packets(stream), set(wanted.tolist()))
            yield from batched(with_times(frames), size)
            return
        decoder = RunDecoder(stream)
        runs_in_a_piece = max(1, round(size * len(self._packets.breaks) / len(sampled)))
        for some in batched(runs(stream, self._packets, wanted), runs_in_a_piece):
            yield with_times(chain.from_iterable(map(decoder.frames, some)))

    def _count_frames(self, stream: VideoStream, per_second: float | None) -> Iterator[TimedFrame]:
        count, last_tick = 0, -1
        for count, (time_s, frame) in enumerate(timed(stream, decoded(stream, packets(stream))), 1):
            check_length(count, time_s)
            now = int(tick(time_s, per_second)) if per_second else count
            if now > last_tick or frame.is_corrupt:
                last_tick = now
                yield count, time_s, frame
        check_frame_count(count, self._promised)
        self._check_last_group(has_lost_frames=count < self._packets.count)

    def _check_last_group(self, has_lost_frames: bool) -> None:
        """PyAV drops an error that comes while several threads are drained, so one decodes it."""
        start = (self._packets.breaks or self._packets.key_positions)[-1]
        if self._packets.count - start > LONGEST_RUN and not has_lost_frames:
            return
        with self._open() as stream:
            stream.codec_context.thread_count = 1
            deque(decoded(stream, islice(packets(stream), start, None)), maxlen=0)


def open_reader(recording: Recording, index: SeekIndex | None = None) -> FrameReader:
    """The first seek reads through a video, unless its index is given. Keep the reader."""
    if isinstance(recording, EncodedVideo):
        return VideoReader(recording, index)
    return SequenceReader(recording)


def check_decodes(video: EncodedVideo) -> None:
    """Raises the RecordingError that an analysis would, without a network."""
    reader = VideoReader(video)
    reader.check()
    pieces = reader.pieces(WHOLE_FRAME, SMALLEST_SIDE, CHECKED_PER_SECOND, size=8)
    reader.check_all_came(sum(in_order(lambda piece: sum(1 for _ in piece), pieces)))
