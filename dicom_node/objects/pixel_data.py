"""Where an object's pixel data lies in its file (PS3.5 7.1 and A.4).

pydicom reads a cut-off object without complaint, so every length is checked here.
"""

import os
import struct
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pydicom.uid import ExplicitVRBigEndian

from dicom_node.errors import DicomError
from dicom_node.objects.header import Header, Parse, parse_header
from dicom_node.syntaxes import UNCOMPRESSED_SYNTAXES

MAX_FRAGMENTS = 4_000_000
_ITEM_HEADER = struct.Struct("<4sI")

_PIXEL_DATA = b"\xe0\x7f\x10\x00"
_ITEM = b"\xfe\xff\x00\xe0"
_DELIMITER = b"\xfe\xff\xdd\xe0"
_UNDEFINED_LENGTH = 0xFFFFFFFF
_TRUNCATED = "The pixel data is truncated."


@dataclass(frozen=True)
class PixelData:
    """Uncompressed pixel data counts as one fragment."""

    header: Header
    is_encapsulated: bool
    offset_table: bytes
    positions: "array[int]"  # of each fragment's first byte, in the file
    lengths: "array[int]"


def locate_pixel_data(path: Path, parse: Parse = parse_header) -> PixelData:
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        header = parse(file)
        if (syntax := header.transfer_syntax_uid) == ExplicitVRBigEndian:
            raise DicomError(f"The pictures' encoding cannot be read ({syntax.name}).")
        if file.read(4) != _PIXEL_DATA:
            raise DicomError("The object holds no pictures (it has no pixel data).")
        is_implicit_vr, _ = header.dataset.original_encoding
        length = int.from_bytes(_read(file, 4 if is_implicit_vr else 8)[-4:], "little")
        start = file.tell()
        if length == _UNDEFINED_LENGTH:
            pixel_data = _walk_items(file, header, size)
        elif start + length > size:
            raise DicomError(_TRUNCATED)
        elif syntax not in UNCOMPRESSED_SYNTAXES and file.read(4) == _ITEM:
            # Against the standard, some senders give the items a length instead of a delimiter.
            file.seek(start)
            pixel_data = _walk_items(file, header, size, end=start + length)
        else:
            pixel_data = PixelData(header, False, b"", array("q", [start]), array("q", [length]))
    if not any(pixel_data.lengths):
        raise DicomError("The pixel data is empty.")
    return pixel_data


def _walk_items(file: BinaryIO, header: Header, size: int, end: int | None = None) -> PixelData:
    positions, lengths = array("q"), array("q")
    while file.tell() != end:
        tag, length = _ITEM_HEADER.unpack(_read(file, _ITEM_HEADER.size))
        if tag == _DELIMITER:
            break
        if tag != _ITEM:
            raise DicomError("The pixel data is damaged: a fragment is not where it should be.")
        if len(positions) > MAX_FRAGMENTS:
            raise DicomError(f"The pixel data has more than {MAX_FRAGMENTS:,} fragments.")
        positions.append(file.tell())
        lengths.append(length)
        if file.seek(length, os.SEEK_CUR) > size:
            raise DicomError(_TRUNCATED)
    offset_table = b""
    if positions and lengths[0] <= 4 * len(positions):  # a longer one cannot be right
        file.seek(positions[0])
        offset_table = file.read(lengths[0])
    return PixelData(header, True, offset_table, positions[1:], lengths[1:])


def _read(file: BinaryIO, count: int) -> bytes:
    data = file.read(count)
    if len(data) < count:
        raise DicomError(_TRUNCATED)
    return data
