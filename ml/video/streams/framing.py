"""Walk a container's own chain of units, which breaks where bytes are lost or overwritten.

Demuxers search for the next unit and go on, so time stamps alone cannot tell loss from a pause.
"""

import os
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

HEAD_BYTES = 288  # the longest header is that of an Ogg page
END_MARK_BYTES = 16
PADDING_BYTES = 4096  # recorders fill the last block of a disk with zeros
MXF_KEY = bytes.fromhex("060e2b34")
MXF_RUN_IN = 1 << 16
ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
ASF_INDEXES = (bytes.fromhex("90080033"), bytes.fromhex("d329e2d6"))  # how their GUIDs begin
LARGEST_ASF_HEADER = 1 << 24
DV_SEQUENCE_BYTES = 12_000
MATROSKA_PARENTS = {0x18538067, 0x1F43B675}  # Segment, Cluster
MATROSKA_OTHERS = {
    *(0x1A45DFA3, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469, 0x1043A770),
    *(0x1254C367, 0xEC, 0xBF, 0xE7, 0x5854, 0xA7, 0xAB, 0xA3, 0xA0, 0xAF),
}

# Takes the first bytes of a unit, and gives its length; None if no unit starts so.
Measure = Callable[[bytes], int | None]


@dataclass(frozen=True)
class Break:
    position: int
    is_cut: bool  # the file ends too soon; otherwise no unit starts here


@dataclass(frozen=True)
class AsfHeader:
    """From the File Properties Object. A broadcast states neither a count nor a duration."""

    first_packet: int
    packet_bytes: int
    packets: int | None
    duration_s: float | None

    @classmethod
    def read(cls, file: BinaryIO) -> "AsfHeader | None":
        file.seek(16)
        size = int.from_bytes(file.read(8), "little")
        fields = file.read(min(size, LARGEST_ASF_HEADER)).partition(ASF_FILE_PROPERTIES)[2][40:84]
        if len(fields) < 44:
            return None
        packets, play_100ns, _, preroll_ms, flags, _, packet_bytes = struct.unpack("<4Q3I", fields)
        first_packet = size + 50  # after the Data Object's own fields
        if flags & 1:
            return cls(first_packet, packet_bytes, None, None)
        return cls(first_packet, packet_bytes, packets, play_100ns / 1e7 - preroll_ms / 1e3)


def _walk(file: BinaryIO, measure: Measure, start: int = 0, end: int | None = None) -> Break | None:
    size, at = file.seek(0, os.SEEK_END), start
    while at < (size if end is None else end):
        file.seek(at)
        head = file.read(HEAD_BYTES)
        length = measure(head.ljust(HEAD_BYTES, b"\0"))
        if not length and end is None and _is_padding(head + file.read(PADDING_BYTES)):
            break
        if not length or at + length > size:
            return Break(at, is_cut=bool(length) or len(head) < HEAD_BYTES)
        at += length
    return None


def _is_padding(rest: bytes) -> bool:
    return len(rest) <= END_MARK_BYTES or (len(rest) <= PADDING_BYTES and not any(rest))


def _mp4_box(head: bytes) -> int | None:
    size, name, long_size = struct.unpack_from(">I4sQ", head)
    return (long_size if size == 1 else size) if name.isalnum() else None


def _flv_tag(head: bytes) -> int | None:
    """With the four bytes after it. Joined recordings repeat the file's header."""
    if head.startswith(b"FLV"):
        return int.from_bytes(head[5:9]) + 4
    is_tag = head[0] & 0x1F in (8, 9, 15, 18) and not any(head[8:11])
    return 11 + int.from_bytes(head[1:4]) + 4 if is_tag else None


def _mxf_triplet(head: bytes) -> int | None:
    """A key, a length in BER, and a value (SMPTE ST 336)."""
    if not head.startswith(MXF_KEY):
        return None
    width = head[16] & 0x7F if head[16] & 0x80 else 0
    return 17 + width + (int.from_bytes(head[17 : 17 + width]) if width else head[16])


def _ogg_page(head: bytes) -> int | None:
    return 27 + head[26] + sum(head[27 : 27 + head[26]]) if head.startswith(b"OggS") else None


def _dv_sequence(head: bytes) -> int | None:
    """Each begins with a header block, and two of subcode."""
    return DV_SEQUENCE_BYTES if [head[at] >> 5 for at in (0, 80, 160)] == [0, 1, 1] else None


def _mxf(file: BinaryIO) -> Break | None:
    file.seek(0)
    return _walk(file, _mxf_triplet, max(file.read(MXF_RUN_IN).find(MXF_KEY), 0))


def _asf(file: BinaryIO) -> Break | None:
    if not (header := AsfHeader.read(file)):
        return Break(0, is_cut=False)
    file.seek(start := header.first_packet)
    corrects_errors = file.read(1) == b"\x82"  # then every packet begins so

    def packet(head: bytes) -> int | None:
        if head.startswith(ASF_INDEXES):
            return int.from_bytes(head[16:24], "little")
        is_packet = head.startswith(b"\x82\0\0") if corrects_errors else any(head[:2])
        return header.packet_bytes if is_packet else None

    end = start + header.packets * header.packet_bytes if header.packets else None
    return _walk(file, packet, start, end)


def _matroska(file: BinaryIO) -> Break | None:
    """Into segments and clusters, whose size a live recording leaves unknown (RFC 8794)."""
    stated_size = 0

    def element(head: bytes) -> int | None:
        nonlocal stated_size
        at = 9 - head[0].bit_length()
        name, width = int.from_bytes(head[:at]), 9 - head[at].bit_length()
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(head[at : at + width]) & unknown
        if name not in MATROSKA_PARENTS:
            return at + width + size if name in MATROSKA_OTHERS else None
        stated_size = max(stated_size, 0 if size == unknown else size)
        return at + width

    found = _walk(file, element)
    return found or (Break(0, is_cut=True) if file.seek(0, os.SEEK_END) < stated_size else None)


WALKS: dict[str, Callable[[BinaryIO], Break | None]] = {
    "mov": lambda file: _walk(file, _mp4_box),
    "flv": lambda file: _walk(file, _flv_tag),
    "ogg": lambda file: _walk(file, _ogg_page),
    "dv": lambda file: _walk(file, _dv_sequence),
    "mxf": _mxf,
    "asf": _asf,
    "matroska": _matroska,
}
