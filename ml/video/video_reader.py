"""Decode a compressed video once, and only as much of it as the samples need."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import compress, islice

import av
import numpy as np
from av.video.stream import VideoStream

from ml.errors import RecordingError
from ml.video.container import check_frame_count, frame_rate, index_packets, open_stream, packets
from ml.video.field import FRAMES_TO_SEE_TEXT, SEARCH_SIDE, Field, Image, fit_within
from ml.video.limits import check_length
from ml.video.recording import EncodedVideo
from ml.video.sampling import PREVIEW_FRAMES, Sample, sampled_indices, spread, tick

TimedFrame = tuple[int, float, av.VideoFrame]  # index from 0, seconds, frame


class VideoReader:
    def __init__(self, video: EncodedVideo) -> None:
        self._video = video
        self._index = index_packets(video)
        self.count = self._index.count
        check_frame_count(self._index.count, self._index.promised_frames)
        self.previews = self._preview(self._key_frames)
        if len(self.previews) < FRAMES_TO_SEE_TEXT:
            self.previews = self._preview(self._spread_frames)
        if not self.previews:
            raise RecordingError("The video is damaged: no frame decodes.")

    def samples(self, field: Field, side: int, per_second: float | None) -> Iterator[Sample]:
        taken_s = self._video.acquisition_times_s
        if per_second or taken_s is None or len(taken_s) < self._index.count:
            taken_s = None
        cropper = _Cropper(field, side)
        with open_stream(self._video) as stream:
            stream.thread_type = "AUTO"
            decode = self._count_frames if self._index.stamps is None else self._pick_frames
            for index, time_s, frame in decode(stream, per_second):
                if frame.is_corrupt:
                    raise RecordingError(f"The video is damaged at frame {index + 1}.")
                time_s = time_s if taken_s is None else taken_s[index]
                yield Sample(index + 1, time_s, cropper.crop(frame), partial(_to_rgb, frame))

    def _preview(self, frames: Callable[[VideoStream], Iterator[av.VideoFrame]]) -> list[Image]:
        with open_stream(self._video) as stream:
            return [_to_rgb(frame, SEARCH_SIDE) for frame in frames(stream)]

    def _key_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        keys = self._index.key_positions
        if len(keys) < FRAMES_TO_SEE_TEXT:
            return
        wanted = {keys[n] for n in spread(len(keys))}
        # An interlaced key frame can take two packets, one for each field.
        reach = 1 if self._index.stamps is None else 0
        for position, packet in enumerate(packets(stream)):
            # A recovery point does not decode alone. Real damage shows in the main pass.
            with suppress(av.InvalidDataError):
                if position in wanted or position - reach in wanted:
                    yield from stream.decode(packet)
                if position - reach in wanted:
                    yield from stream.decode(None)
            if position - reach in wanted:
                stream.codec_context.flush_buffers()

    def _spread_frames(self, stream: VideoStream) -> Iterator[av.VideoFrame]:
        """For a short clip, or a stream with too few key frames."""
        stream.thread_type = "AUTO"
        stream.codec_context.skip_frame = "NONREF"
        return islice(_decode_all(stream), 0, None, max(1, self._index.count // PREVIEW_FRAMES))

    def _pick_frames(self, stream: VideoStream, per_second: float | None) -> Iterator[TimedFrame]:
        """Skip each frame that is neither sampled nor needed to decode one that is."""
        stamps = self._index.stamps
        assert stamps is not None
        times_s = (stamps - stamps[0]) * float(stream.time_base or 0)
        indices = sampled_indices(times_s, per_second)
        wanted = dict(zip(stamps[indices].tolist(), indices.tolist(), strict=True))

        def decoded() -> Iterator[av.VideoFrame]:
            last = self._index.packet_stamps[-1]
            for packet in compress(packets(stream), self._index.needed(stamps[indices])):
                shown = packet.pts in wanted or packet.pts == last
                stream.codec_context.skip_frame = "DEFAULT" if shown else "NONREF"
                yield from stream.decode(packet)
            yield from stream.decode(None)

        for frame in decoded():
            if (index := wanted.pop(frame.pts, None)) is not None:
                yield index, times_s[index], frame
        if len(wanted) > len(indices) // 100:
            raise RecordingError(
                f"The video is damaged: frame {min(wanted.values()) + 1} does not decode."
            )

    def _count_frames(self, stream: VideoStream, per_second: float | None) -> Iterator[TimedFrame]:
        rate = frame_rate(stream)
        count, last_tick = 0, -1
        for count, frame in enumerate(_decode_all(stream), 1):
            time_s = (count - 1) / rate
            check_length(count, time_s)
            now = int(tick(time_s, per_second)) if per_second else count
            if now > last_tick:
                last_tick = now
                yield count - 1, time_s, frame
        check_frame_count(count, self._video.declared_frames or 0)


def _decode_all(stream: VideoStream) -> Iterator[av.VideoFrame]:
    for packet in packets(stream):
        yield from stream.decode(packet)
    yield from stream.decode(None)


def _to_rgb(frame: av.VideoFrame, within: int | None = None) -> Image:
    height, width = fit_within(frame.height, frame.width, within or max(frame.height, frame.width))
    rgb = frame.reformat(width, height, "rgb24", interpolation="AREA")
    return np.array(rgb.to_ndarray(), np.uint8)


class _Cropper:
    """Crops and scales in one step, from the decoder's own pixel format."""

    def __init__(self, field: Field, side: int) -> None:
        self._field, self._side = field, side
        self._layout: tuple[int, int, str] | None = None

    def crop(self, frame: av.VideoFrame) -> Image:
        layout = (frame.height, frame.width, frame.format.name)
        if layout != self._layout:
            self._layout, self._graph = layout, self._build(frame)
        self._graph.vpush(frame)
        return np.array(self._graph.vpull().to_ndarray(), np.uint8)

    def _build(self, frame: av.VideoFrame) -> av.filter.Graph:
        left, top, right, bottom = self._field.pixel_box(frame.height, frame.width)
        graph = av.filter.Graph()
        graph.threads = 1
        source = graph.add(
            "buffer",
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000"
            f":colorspace={int(frame.colorspace)}:range={int(frame.color_range)}",
        )
        graph.link_nodes(
            source,
            graph.add("crop", f"{right - left}:{bottom - top}:{left}:{top}"),
            graph.add("scale", f"{self._side}:{self._side}:flags=area+full_chroma_int"),
            graph.add("format", "rgb24"),
            graph.add("buffersink"),
        ).configure()
        return graph
