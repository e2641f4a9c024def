"""A bound on what reading a header costs. pydicom keeps every sequence item in memory."""

from io import BufferedReader
from pathlib import Path

from dicom_node.errors import DicomError

MOST_READS = 2_000_000  # an element takes about two
MOST_BYTES = 256 << 20


class LimitedReader(BufferedReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path.open("rb"))
        self._reads = self._bytes = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self._reads += 1
        self._bytes += size or 0
        self.check()
        return super().read(size)

    def check(self) -> None:
        if self._reads > MOST_READS or self._bytes > MOST_BYTES:
            raise DicomError("The DICOM header is too large, or damaged.")
