"""A process that decodes video for another, so that a crash or a hang harms only itself.

It has neither Django nor the keys of a bucket: there, it asks its parent for the bytes it needs.
`isolation.py` is the other end.
"""

import io
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from multiprocessing.connection import Connection
from threading import Thread
from typing import BinaryIO

from dicom_node.errors import DicomError
from ml.errors import InputError
from webapp.common.ranged_file import RangedFile

IDLE_S = 600
READ_SIZE = 1 << 16
ITEM_HEADER_SIZE = 8
MOST_SHORT_READS = 300_000  # more frames than any capsule takes


@dataclass(frozen=True)
class StoredFile:
    """Stands in for a path to a stored object."""

    name: str
    size: int
    path: str | None  # where the storage is a folder

    @property
    def short_reads(self) -> dict[int, int]:
        """The eight bytes at each place where just so many were read.

        Opening a DICOM object reads those before each of its frames, and so fetches most of it.
        A survey keeps them, so that this happens once.
        """
        return _short_reads(self)

    def open(self, mode: str = "rb", buffering: int = -1) -> BinaryIO:
        if self.path:
            return _RememberingReader(
                io.FileIO(self.path), self.short_reads, io.DEFAULT_BUFFER_SIZE
            )
        return _RememberingReader(RangedFile(_read, self.size), self.short_reads, READ_SIZE)


class _RememberingReader(io.BufferedReader):
    def __init__(self, file: io.RawIOBase, known: dict[int, int], buffer_size: int) -> None:
        super().__init__(file, buffer_size)
        self._known = known

    def read(self, size: int | None = -1, /) -> bytes:
        place = self.tell()
        if size == ITEM_HEADER_SIZE and place in self._known:
            self.seek(place + size)
            return self._known[place].to_bytes(size)
        content = super().read(size)
        if size == len(content) == ITEM_HEADER_SIZE and len(self._known) < MOST_SHORT_READS:
            self._known[place] = int.from_bytes(content)
        return content


@lru_cache(maxsize=4)
def _short_reads(file: StoredFile) -> dict[int, int]:
    return {}


def _read(first: int, last: int) -> bytes:
    _parent().send(("read", (first, last + 1 - first)))
    return _parent().recv_bytes()


@cache
def _parent() -> Connection:
    return Connection(int(sys.argv[1]))


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def serve() -> None:
    os.nice(int(sys.argv[2]))
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        while _parent().poll(IDLE_S):
            job, arguments = _parent().recv()
            try:
                _parent().send(("done", job(*arguments)))
            except (InputError, DicomError) as error:
                _parent().send(("refused", str(error)))
