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
from typing import BinaryIO

from dicom_node.errors import DicomError
from ml.errors import InputError
from webapp.common.ranged_file import RangedFile

IDLE_S = 600
READ_SIZE = 1 << 16


@dataclass(frozen=True)
class ParentsFile:
    """Stands in for a path to a stored object."""

    name: str
    size: int

    def open(self, mode: str = "rb") -> BinaryIO:
        return io.BufferedReader(RangedFile(_read, self.size), READ_SIZE)


def report_progress(share: float) -> None:
    _parent().send(("progress", share))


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
