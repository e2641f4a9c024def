"""The video stream inside a DICOM object, read in place."""

import errno
import io
import os
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from dicom_node.objects.pixel_data import locate_pixel_data
from dicom_node.objects.timing import stated_duration_s
from dicom_node.objects.values import pixel_aspect
from dicom_node.syntaxes import VIDEO_FILE_SYNTAX

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class EncapsulatedVideo:
    """Raises DicomError if the pixel data is missing, empty or truncated."""

    def __init__(self, path: Path) -> None:
        pixel_data = locate_pixel_data(path)
        is_plain_file = pixel_data.header.transfer_syntax_uid == VIDEO_FILE_SYNTAX
        frames = None if is_plain_file else pixel_data.header.frame_count  # ours counts packets
        self.declared_frames = frames if frames and frames > 0 else None
        self.declared_s = stated_duration_s(pixel_data.header.dataset, self.declared_frames or 0)
        self.pixel_aspect = pixel_aspect(pixel_data.header.dataset)
        self._path = path
        self._positions = pixel_data.positions
        self._starts = array("q", accumulate(pixel_data.lengths, initial=0))

    def open(self) -> BinaryIO:
        """A fresh, seekable reader that shows the fragments as one file."""
        return io.BufferedReader(_FragmentReader(self._path, self._positions, self._starts))


class _FragmentReader(io.RawIOBase):
    def __init__(self, path: Path, positions: Sequence[int], starts: Sequence[int]) -> None:
        self._positions = positions
        self._starts = starts  # of each fragment within the stream, then the stream's length
        self._offset = 0
        self._file = path.open("rb")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self._starts[-1]}[whence]
        if offset < 0:
            raise OSError(errno.EINVAL, "Seek before the start of the video")
        self._offset = offset
        return offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._offset >= self._starts[-1]:
            return 0
        fragment = bisect_right(self._starts, self._offset) - 1
        self._file.seek(self._positions[fragment] + self._offset - self._starts[fragment])
        count = self._file.readinto(memoryview(buffer)[: self._starts[fragment + 1] - self._offset])
        self._offset += count
        return count

    def close(self) -> None:
        super().close()
        if hasattr(self, "_file"):  # it is not, when opening failed
            self._file.close()
