"""The units in a packet: NAL units of H.264 and HEVC, and MPEG-2's start codes."""

from collections.abc import Iterator
from dataclasses import dataclass

import av

START_CODE = b"\x00\x00\x01"


@dataclass(frozen=True)
class Syntax:
    """What the first byte of a unit says."""

    type_mask: int
    type_shift: int
    pictures: range
    entry_pictures: range
    parameters: int  # the sequence parameter set, or the sequence header
    length_size_at: int = 0  # in an MP4 configuration record
    sei: tuple[int, ...] = ()
    unspecified: int = 0  # a type that decoders pass over
    header_size: int = 1


SYNTAXES = {
    "h264": Syntax(0x1F, 0, range(1, 6), range(5, 6), 7, 4, (6,), 24),  # entered at an IDR
    "hevc": Syntax(0x7E, 1, range(32), range(16, 22), 33, 21, (39, 40), 48, 2),  # at an IRAP
    "mpeg2video": Syntax(0xFF, 0, range(1), range(1), 0xB3),  # at any I picture
}


def units(packet: av.Packet, codec: av.CodecContext) -> Iterator[tuple[int, memoryview]]:
    """The type of each, and its bytes within the packet. The codec is one of `SYNTAXES`."""
    syntax, data = SYNTAXES[codec.name], memoryview(packet)
    configuration = codec.extradata or b""
    if len(configuration) > syntax.length_size_at and configuration[0] == 1:
        found = _after_lengths(data, (configuration[syntax.length_size_at] & 3) + 1)
    else:
        found = _after_start_codes(data)
    return (((unit[0] & syntax.type_mask) >> syntax.type_shift, unit) for unit in found if unit)


def _after_lengths(data: memoryview, width: int) -> Iterator[memoryview]:
    """As in MP4. A length of 0 is damage, and ends the walk."""
    at = 0
    while length := int.from_bytes(data[at : at + width]):
        yield data[at + width : at + width + length]
        at += width + length


def _after_start_codes(data: memoryview) -> Iterator[memoryview]:
    """As in MPEG-TS."""
    searched = bytes(data)
    at = searched.find(START_CODE)
    while at >= 0:
        start = at + len(START_CODE)
        at = searched.find(START_CODE, start)
        yield data[start : at if at >= 0 else None]
