"""Cut a stream into runs of packets that decode alone, so that each core can take one."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

import av
import numpy as np
from av.video.stream import VideoStream
from numpy.typing import NDArray

from ml.video.streams.container import DECODE_OPTIONS, decode, packets
from ml.video.streams.entry_points import sets_parameters
from ml.video.streams.packet_index import PacketIndex

LONGEST_RUN = 600  # packets; a run waits in memory


@dataclass(frozen=True)
class Run:
    """From an entry point to the last packet wanted of those shown before the next one."""

    wanted: set[int]  # presentation stamps
    end: int  # the position after its last packet
    parameters: av.Packet | None  # the last packet that set them; None for the container's own
    packets: list[av.Packet] = field(default_factory=list)


def has_short_runs(index: PacketIndex) -> bool:
    if index.stamps is None or index.breaks[:1] != [0]:
        return False
    longest = np.diff([*index.breaks, index.count]).max()
    in_order = (np.diff(index.packet_stamps[index.breaks]) > 0).all()
    return bool(in_order and longest <= min(LONGEST_RUN, index.count / 2))


def runs(stream: VideoStream, index: PacketIndex, wanted: NDArray[np.int64]) -> Iterator[Run]:
    """Runs may overlap: a picture that is shown before an entry point can be coded after it."""
    stamps, starts = index.packet_stamps, {start: n for n, start in enumerate(index.breaks)}
    positions = np.flatnonzero(np.isin(stamps, wanted))
    owners = np.searchsorted(stamps[index.breaks], stamps[positions], side="right") - 1
    by_owner = positions[np.argsort(owners, kind="stable")]
    bounds = np.searchsorted(np.sort(owners), np.arange(len(starts) + 1))
    parameters, unfinished = None, []
    for position, packet in enumerate(packets(stream)):
        if (number := starts.get(position)) is not None:
            parameters = packet if sets_parameters(packet) else parameters
            own = by_owner[bounds[number] : bounds[number + 1]]
            if len(own):
                unfinished.append(Run(set(stamps[own].tolist()), own[-1] + 1, parameters))
        for run in unfinished:
            run.packets.append(packet)
        while unfinished and unfinished[0].end <= position + 1:
            yield unfinished.pop(0)


class RunDecoder:
    """For several threads at once. Decoders are used again, since their buffers are dear."""

    def __init__(self, stream: VideoStream) -> None:
        codec = stream.codec_context
        self._codec, self._extradata = codec.name, codec.extradata
        self._colours = codec.colorspace, codec.color_range  # the container alone may hold them
        # A decoder that has met parameters in the stream no longer knows the container's.
        self._idle: dict[bool, SimpleQueue] = {False: SimpleQueue(), True: SimpleQueue()}

    def frames(self, run: Run) -> Iterator[av.VideoFrame]:
        idle = self._idle[run.parameters is None]
        try:
            decoder = idle.get_nowait()
        except Empty:
            decoder = self._new_decoder()
        if run.parameters and run.parameters is not run.packets[0]:
            decoder.skip_frame = "ALL"
            decode(decoder, run.parameters)
            decoder.flush_buffers()
        yield from wanted_frames(decoder, run.packets, run.wanted)
        decoder.flush_buffers()
        idle.put(decoder)

    def _new_decoder(self) -> av.VideoCodecContext:
        decoder = av.CodecContext.create(self._codec, "r")
        assert isinstance(decoder, av.VideoCodecContext)
        decoder.extradata, decoder.options = self._extradata, dict(DECODE_OPTIONS)
        decoder.colorspace, decoder.color_range = self._colours
        decoder.thread_count = 1
        return decoder


def wanted_frames(
    decoder: av.VideoCodecContext, given: Iterable[av.Packet], stamps: Container[int | None]
) -> Iterator[av.VideoFrame]:
    """Skip each frame that is neither wanted nor needed to decode another."""
    for packet in given:
        decoder.skip_frame = "DEFAULT" if packet.pts in stamps else "NONREF"
        yield from (frame for frame in decode(decoder, packet) if frame.pts in stamps)
    yield from (frame for frame in decode(decoder, None) if frame.pts in stamps)
