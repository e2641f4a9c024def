"""Decode a compressed video once, and only as much of it as the samples need."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.limits import SMALLEST_SIDE, check_length
from ml.video.parallel import batched, in_order
from ml.video.pictures.colour import check_colours
from ml.video.pictures.conversion import Cropper, to_rgb
from ml.video.pictures.field import FRAMES_TO_SEE_TEXT, SEARCH_SIDE, WHOLE_FRAME, Field, Image
from ml.video.recording import EncodedVideo
from ml.video.sampling import PREVIEW_FRAMES, Piece, Sample, sampled_indices, spread, tick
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

CHECKED_PER_SECOND = 5  # as often as a colonoscopy is sampled

TimedFrame = tuple[int, float, av.VideoFrame]  # index from 0, seconds, frame


class VideoReader:
    def __init__(self, video: EncodedVideo) -> None:
        self._video = video
        with stating_length(video):
            self._index = index_packets(video)
            self.count, self._expected = self._index.count, 0
            self._promised = check_whole(video, self._index)
            self._geometry = read_geometry(video)
            self.previews = self._preview(self._key_frames)
            if len(self.previews) < FRAMES_TO_SEE_TEXT:
                self.previews = self._preview(self._spread_frames)
            if not self.previews:
                raise RecordingError("The video is damaged: no frame decodes.")

    def pieces(
        self, field: Field, side: int, per_second: float | None, size: int
    ) -> Iterator[Piece]:
        taken_s = self._video.acquisition_times_s
        if per_second or taken_s is None or len(taken_s) < self._index.count:
            taken_s = None
        cropper = Cropper(field, side, self._geometry)

        def samples(frames: Iterable[TimedFrame]) -> Iterator[Sample]:
            with stating_length(self._video), damage_named():
                for index, time_s, frame in frames:
                    if frame.is_corrupt:
                        raise RecordingError(f"The video is damaged at frame {index + 1}.")
                    time_s = time_s if taken_s is None else taken_s[index]
                    yield Sample(index + 1, time_s, cropper.crop(frame))

        with stating_length(self._video), self._open() as stream:
            stream.thread_type = "AUTO"
            if self._index.stamps is None:
                yield from map(samples, batched(self._count_frames(stream, per_second), size))
            else:
                yield from map(samples, self._pick_frames(stream, per_second, size))

    def check_all_came(self, count: int) -> None:
        missing = self._expected - count
        with stating_length(self._video):
            if missing > self._expected // 100:
                raise RecordingError(
                    f"The video is damaged: {missing} sampled frames do not decode."
                )

    @contextmanager
    def _open(self) -> Iterator[VideoStream]:
        with open_stream(self._video) as stream:
            check_colours(stream.codec_context)
            if self._index.starts_midway:  # then damage shows in the frames' own flags
                del stream.codec_context.options["err_detect"]
            yield stream

    def _preview(self, frames: Callable[[VideoStream], Iterator[av.VideoFrame]]) -> list[Image]:
        with self._open() as stream:
            self.frame_bytes = stream.height * stream.width * 3 // 2
            return [to_rgb(frame, SEARCH_SIDE, self._geometry) for frame in frames(stream)]

    def _key_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        keys = self._index.key_positions
        if len(keys) < FRAMES_TO_SEE_TEXT:
            return
        wanted = {keys[n] for n in spread(len(keys))}
        # An interlaced key frame can take two packets, one for each field.
        reach = 1 if self._index.stamps is None and is_interlaced(stream) else 0
        for position, packet in enumerate(packets(stream)):
            # A recovery point does not decode alone. Real damage shows in the main pass.
            with suppress(av.InvalidDataError):
                if position in wanted or position - reach in wanted:
                    yield from decode(stream.codec_context, packet)
                if position - reach in wanted:
                    yield from decode(stream.codec_context, None)
            if position - reach in wanted:
                stream.codec_context.flush_buffers()

    def _spread_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        """For a short clip, or a stream with too few key frames."""
        stream.thread_type = "AUTO"
        stream.codec_context.skip_frame = "NONREF"
        return islice(
            decoded(stream, packets(stream)), 0, None, max(1, self._index.count // PREVIEW_FRAMES)
        )

    def _pick_frames(
        self, stream: VideoStream, per_second: float | None, size: int
    ) -> Iterator[Iterable[TimedFrame]]:
        stamps = self._index.stamps
        assert stamps is not None
        times_s = stamp_times_s(stream, stamps)
        sampled = stamps[sampled_indices(times_s, per_second)]
        self._expected = len(sampled)
        wanted = np.append(sampled, self._index.packet_stamps[-1])  # it shows if the end was cut
        is_sampled = set(sampled.tolist())

        def with_times(frames: Iterable[av.VideoFrame]) -> Iterator[TimedFrame]:
            for frame in frames:
                if frame.pts is not None and frame.pts in is_sampled:
                    index = int(stamps.searchsorted(frame.pts))
                    yield index, times_s[index], frame

        if not has_short_runs(self._index):
            frames = wanted_frames(stream.codec_context, packets(stream), set(wanted.tolist()))
            yield from batched(with_times(frames), size)
            return
        decoder = RunDecoder(stream)
        runs_in_a_piece = max(1, round(size * len(self._index.breaks) / len(sampled)))
        for some in batched(runs(stream, self._index, wanted), runs_in_a_piece):
            yield with_times(chain.from_iterable(map(decoder.frames, some)))

    def _count_frames(self, stream: VideoStream, per_second: float | None) -> Iterator[TimedFrame]:
        count, last_tick = 0, -1
        for count, (time_s, frame) in enumerate(timed(stream, decoded(stream, packets(stream))), 1):
            check_length(count, time_s)
            now = int(tick(time_s, per_second)) if per_second else count
            if now > last_tick or frame.is_corrupt:
                last_tick = now
                yield count - 1, time_s, frame
        check_frame_count(count, self._promised)
        self._check_last_group(has_lost_frames=count < self._index.count)

    def _check_last_group(self, has_lost_frames: bool) -> None:
        """PyAV drops an error that comes while several threads are drained, so one decodes it."""
        start = (self._index.breaks or self._index.key_positions)[-1]
        if self._index.count - start > LONGEST_RUN and not has_lost_frames:
            return
        with self._open() as stream:
            stream.codec_context.thread_count = 1
            deque(decoded(stream, islice(packets(stream), start, None)), maxlen=0)


def check_decodes(video: EncodedVideo) -> None:
    """Raises the RecordingError that an analysis would, without a network."""
    reader = VideoReader(video)
    pieces = reader.pieces(WHOLE_FRAME, SMALLEST_SIDE, CHECKED_PER_SECOND, size=8)
    reader.check_all_came(sum(in_order(lambda piece: sum(1 for _ in piece), pieces)))
