"""Keep needless SEI messages from the decoder, which would take a malformed one for damage."""

import av

from ml.video.streams.units import SYNTAXES, units

# Picture timing says that a frame is interlaced; then recovery point and display orientation.
NEEDED_TYPES = {1, 6, 47}
X264_NOTE = b"x264 - core"  # by its version the decoder makes up for old faults of that encoder


def hide_needless_sei(packet: av.Packet, codec: av.CodecContext) -> None:
    """In place: such a unit gets a type that decoders pass over."""
    syntax = SYNTAXES.get(codec.name)
    if not syntax or not syntax.sei:
        return
    for kind, unit in units(packet, codec):
        if kind in syntax.sei and not _is_needed(bytes(unit[syntax.header_size :])):
            unit[0] = unit[0] & ~syntax.type_mask | syntax.unspecified << syntax.type_shift


def _is_needed(escaped: bytes) -> bool:
    """A unit whose messages overrun it never is (ITU-T H.264, 7.3.2.3)."""
    messages = escaped.rstrip(b"\0").replace(b"\0\0\3", b"\0\0")
    types, at = set(), 0
    while at < len(messages) - 1:  # the last byte holds the stop bit
        kind, at = _number(messages, at)
        size, at = _number(messages, at)
        types.add(kind)
        at += size
    return at <= len(messages) and bool(types & NEEDED_TYPES or X264_NOTE in messages)


def _number(data: bytes, start: int) -> tuple[int, int]:
    """A sum of bytes that goes on while they are 255, and the position after it."""
    end = start + 1
    while data[end - 1 : end] == b"\xff":
        end += 1
    return sum(data[start:end]), end
