"""Each analysed frame's content mask, small enough to keep and quick to read a part of.

The file is a zip. `R/box` is JSON: left, top, right and bottom of the picture in recording R, as
shares of the frame. `R/K` holds that recording's frames from K * CHUNK on, in the track's order:
for each, SIDE rows of SIDE bits that cover the box, the leftmost pixel in the highest bit.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO
from itertools import count
from typing import BinaryIO
from weakref import finalize
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from numpy.typing import NDArray

SIDE = 96
CHUNK = 256
CHUNK_BYTES = CHUNK * SIDE * SIDE // 8

Box = tuple[float, float, float, float]


def pack(masks: NDArray[np.bool_]) -> bytes:
    """Takes a batch of square masks of any size."""
    picked = ((np.arange(SIDE) + 0.5) * masks.shape[1] / SIDE).astype(np.intp)
    return np.packbits(masks.take(picked, axis=1).take(picked, axis=2)).tobytes()


class MaskWriter:
    def __init__(self) -> None:
        self._file = BytesIO()
        self._zip = ZipFile(self._file, "w", ZIP_DEFLATED, compresslevel=1)
        finalize(self, self._zip.close)  # or an analysis that fails may close the file first
        self._recording, self._chunks = -1, 0
        self._waiting = bytearray()

    def start_recording(self, box: Box) -> None:
        self._flush()
        self._recording, self._chunks = self._recording + 1, 0
        self._zip.writestr(f"{self._recording}/box", json.dumps(box))

    def add(self, packed: bytes) -> None:
        self._waiting += packed
        while len(self._waiting) >= CHUNK_BYTES:
            self._flush()

    def finish(self) -> bytes:
        self._flush()
        self._zip.close()
        return self._file.getvalue()

    def _flush(self) -> None:
        if self._waiting:
            self._zip.writestr(f"{self._recording}/{self._chunks}", self._waiting[:CHUNK_BYTES])
            self._chunks += 1
            del self._waiting[:CHUNK_BYTES]


def join_masks(files: Sequence[bytes]) -> bytes:
    """Takes one file for each recording, in the track's order."""
    if len(files) == 1:
        return files[0]
    writer = MaskWriter()
    for file in files:
        reader = MaskReader(BytesIO(file))
        writer.start_recording(reader.box(0))
        with suppress(KeyError):
            for number in count():
                writer.add(reader.chunk(0, number))
    return writer.finish()


class MaskReader:
    """Asked for a recording or a chunk that is not there, it raises KeyError."""

    def __init__(self, file: BinaryIO) -> None:
        self._zip = ZipFile(file)

    def box(self, recording: int) -> Box:
        return tuple(json.loads(self._zip.read(f"{recording}/box")))

    def chunk(self, recording: int, number: int) -> bytes:
        return self._zip.read(f"{recording}/{number}")

    def mask(self, recording: int, row: int) -> NDArray[np.bool_]:
        """`row` counts the analysed frames of that recording, from 0."""
        bits = np.frombuffer(self.chunk(recording, row // CHUNK), np.uint8).reshape(
            -1, SIDE, SIDE // 8
        )
        return np.unpackbits(bits[row % CHUNK], axis=1).astype(bool)
