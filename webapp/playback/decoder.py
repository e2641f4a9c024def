"""A process that decodes video for another, so that a crash or a hang harms only itself.

It has neither Django nor the storage: it asks its parent for the bytes that it needs.
`isolation.py` is the other end.
"""

import io
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from threading import Thread
from typing import TYPE_CHECKING, BinaryIO

from dicom_node.errors import DicomError
from ml.errors import InputError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

IDLE_S = 600
READ_SIZE = 1 << 16


@dataclass(frozen=True)
class ParentsFile:
    """Stands in for a path to a stored object."""

    name: str
    size: int

    def open(self, mode: str = "rb") -> BinaryIO:
        return io.BufferedReader(_Reader(self.size), READ_SIZE)


class _Reader(io.RawIOBase):
    name = ""  # pydicom asks every buffered reader for one

    def __init__(self, size: int) -> None:
        self._size, self._offset = size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._offset = offset + (0, self._offset, self._size)[whence]
        return self._offset

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        _parent().send(("read", (self._offset, len(view))))
        count = _parent().recv_bytes_into(view)
        self._offset += count
        return count


def report_progress(share: float) -> None:
    _parent().send(("progress", share))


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
