"""Tell whether an H.264 key frame is a clean break. FFmpeg also flags weaker recovery points."""

import re
from collections.abc import Iterator

import av

IDR_SLICE, LAST_SLICE_TYPE = 5, 5
START_CODE = re.compile(b"\x00\x00\x01(.)", re.DOTALL)


def is_idr(packet: av.Packet) -> bool:
    """Nothing from an IDR picture on refers to anything before it."""
    codec = packet.stream.codec_context
    if codec.name != "h264":
        return False
    types = (header & 0x1F for header in _unit_headers(memoryview(packet), codec.extradata or b""))
    return next((each for each in types if 1 <= each <= LAST_SLICE_TYPE), None) == IDR_SLICE


def _unit_headers(data: memoryview, configuration: bytes) -> Iterator[int]:
    if len(configuration) < 5 or configuration[0] != 1:  # start codes, as in MPEG-TS
        yield from (match[1][0] for match in START_CODE.finditer(data))
        return
    width, at = (configuration[4] & 3) + 1, 0  # each unit's length comes first, as in MP4
    while at + width < len(data):
        yield data[at + width]
        at += width + int.from_bytes(data[at : at + width])
