"""Find the key frames at which a fresh decoder can start. FFmpeg also flags weaker ones."""

import av

from ml.video.streams.units import SYNTAXES, Syntax, units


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


def _types_up_to_picture(packet: av.Packet, syntax: Syntax) -> list[int]:
    types = []
    for kind, _ in units(packet, packet.stream.codec_context):
        types.append(kind)
        if kind in syntax.pictures:
            break
    return types
