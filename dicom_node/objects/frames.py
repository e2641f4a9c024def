"""The frames of a multi-frame or still object, read in place and in any order."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dicom_node.errors import CorruptFrameError, DicomError
from dicom_node.objects.decoding import MAX_FRAME_BYTES, FrameFormat
from dicom_node.objects.header import Parse, parse_header
from dicom_node.objects.pixel_data import PixelData, locate_pixel_data
from dicom_node.objects.procedure import ProcedureHint
from dicom_node.objects.timing import acquisition_times_s
from dicom_node.objects.values import pixel_aspect

_FRAME_STARTS = (b"\xff\xd8\xff", b"\xff\x4f\xff\x51")  # JPEG and JPEG-LS; JPEG 2000


class FrameStack:
    """Raises DicomError unless the pixel data holds the frames that the header declares."""

    def __init__(self, path: Path, parse: Parse = parse_header) -> None:
        pixel_data = locate_pixel_data(path, parse)
        declared = pixel_data.header.frame_count
        self.pixel_aspect = pixel_aspect(pixel_data.header.dataset)
        self._path = path
        self._header = pixel_data.header
        self._format = FrameFormat.of(pixel_data.header)
        if pixel_data.is_encapsulated != self._format.syntax.is_encapsulated:
            raise DicomError("The pictures are not encoded as the header says (transfer syntax).")
        self._positions: Sequence[int] = pixel_data.positions
        self._lengths: Sequence[int] = pixel_data.lengths
        if pixel_data.is_encapsulated:
            self._bounds: Sequence[int] = [
                *_first_fragments(path, pixel_data),
                len(self._positions),
            ]
        else:
            self._split_uncompressed(declared)
        if len(self) < max(declared or 1, 1):  # where there are more, they count themselves
            raise DicomError(
                f"The pixel data holds {len(self)} frames, but the header declares {declared or 1}."
            )

    def __len__(self) -> int:
        return len(self._bounds) - 1

    @cached_property
    def times_s(self) -> list[float]:
        is_real_time = self._header.hint is ProcedureHint.COLONOSCOPY
        return acquisition_times_s(self._header.dataset, len(self), is_real_time)

    def read(self, index: int) -> NDArray[np.uint8]:
        """The frame as RGB, counting from 0."""
        encoded = self.encoded(index)
        try:
            return self._format.decode(encoded)
        except Exception as error:  # each decoder has error types of its own
            raise CorruptFrameError(f"Frame {index + 1} is corrupt.") from error

    def encoded(self, index: int) -> bytes:
        if not 0 <= index < len(self):
            raise IndexError(index)
        fragments = range(self._bounds[index], self._bounds[index + 1])
        if sum(self._lengths[fragment] for fragment in fragments) > MAX_FRAME_BYTES:
            raise CorruptFrameError(f"Frame {index + 1} is larger than any picture can be.")
        parts = []
        with self._path.open("rb") as file:
            for fragment in fragments:
                file.seek(self._positions[fragment])
                parts.append(file.read(self._lengths[fragment]))
        return b"".join(parts)

    def _split_uncompressed(self, declared: int | None) -> None:
        start, total = self._positions[0], self._lengths[0]
        length = step = self._format.uncompressed_length
        count = min(total // length, max(declared or 0, 0) or total)
        excess = total - count * length
        if length % 2 and excess == count:
            step += 1  # against the standard, each frame was padded to an even length
        elif count >= max(declared or 1, 1) and not self._is_padding_at_the_end(excess, count):
            raise DicomError(
                f"The pixel data has the wrong length: {total:,} bytes, where {count} frames of "
                f"the header's size and colour take {count * length:,}."
            )
        self._positions = range(start, start + count * step, step)
        self._lengths = [length] * count
        self._bounds = range(count + 1)

    def _is_padding_at_the_end(self, excess: int, count: int) -> bool:
        """Bytes that could be spread evenly over frames or rows may be, and would shear them."""
        length = self._format.uncompressed_length
        parts, pad_byte = count if count > 1 else self._format.rows, count * length % 2
        may_be_spread = excess >= parts and excess % parts <= pad_byte
        return excess < length // 4 and not may_be_spread


def _first_fragments(path: Path, pixel_data: PixelData) -> Sequence[int]:
    """The fragment at which each frame starts (PS3.5 A.4)."""
    positions, table = np.asarray(pixel_data.positions), pixel_data.offset_table
    declared = pixel_data.header.frame_count or 1
    if len(positions) == declared:
        return range(declared)
    if len(table) == 4 * declared:
        starts = np.flatnonzero(np.isin(positions - positions[0], np.frombuffer(table, "<u4")))
        if len(starts) == declared:
            return starts.tolist()
    found = []
    with path.open("rb") as file:
        for fragment, position in enumerate(pixel_data.positions):
            file.seek(position)
            if file.read(4).startswith(_FRAME_STARTS):
                found.append(fragment)
    return found
