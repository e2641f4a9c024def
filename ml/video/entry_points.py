"""Find the key frames at which a fresh decoder can start. FFmpeg also flags weaker ones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import av

START_CODE = re.compile(b"\x00\x00\x01(.)", re.DOTALL)


@dataclass(frozen=True)
class _Syntax:
    """What the first byte of a unit says."""

    type_mask: int
    type_shift: int
    pictures: range
    entry_pictures: range
    parameters: int  # the sequence parameter set, or the sequence header
    length_size_at: int = 0  # in an MP4 configuration record


SYNTAXES = {
    "h264": _Syntax(0x1F, 0, range(1, 6), range(5, 6), 7, length_size_at=4),  # IDR
    "hevc": _Syntax(0x7E, 1, range(32), range(16, 22), 33, length_size_at=21),  # IRAP
    "mpeg2video": _Syntax(0xFF, 0, range(1), range(1), 0xB3),  # any I picture
}


def is_entry_point(key_packet: av.Packet) -> bool:
    """No picture that is shown after it needs anything that was decoded before it."""
    syntax = SYNTAXES.get(key_packet.stream.codec_context.name)
    types = _types_up_to_picture(key_packet, syntax) if syntax else []
    return bool(syntax and types and types[-1] in syntax.entry_pictures)


def sets_parameters(entry_packet: av.Packet) -> bool:
    """A decoder that starts at a later entry point may need to have seen this one."""
    syntax = SYNTAXES[entry_packet.stream.codec_context.name]
    in_stream = syntax.parameters in _types_up_to_picture(entry_packet, syntax)
    return in_stream or entry_packet.has_sidedata("new_extradata")


def _types_up_to_picture(packet: av.Packet, syntax: _Syntax) -> list[int]:
    types = []
    for header in _unit_headers(packet, syntax):
        types.append((header & syntax.type_mask) >> syntax.type_shift)
        if types[-1] in syntax.pictures:
            break
    return types


def _unit_headers(packet: av.Packet, syntax: _Syntax) -> Iterator[int]:
    data, configuration = memoryview(packet), packet.stream.codec_context.extradata or b""
    if len(configuration) <= syntax.length_size_at or configuration[0] != 1:
        yield from (match[1][0] for match in START_CODE.finditer(data))  # as in MPEG-TS
        return
    width, at = (configuration[syntax.length_size_at] & 3) + 1, 0  # each unit's length comes first
    while at + width < len(data):
        yield data[at + width]
        at += width + int.from_bytes(data[at : at + width])
