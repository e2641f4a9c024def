"""Runs of zeros in a stream that has no index. A failed copy or disk leaves them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

WORD = 8
SHORTEST_RUN = 256
BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class ZeroRun:
    start: int
    length: int  # to a word or two
    next_byte: int | None  # None at the end of the file


def zero_runs(file: BinaryIO) -> Iterator[ZeroRun]:
    file.seek(0)
    offset = data_end = 0  # of this block; of the last word that is not zero
    while block := file.read(BLOCK_BYTES):
        words = np.frombuffer(block + bytes(-len(block) % WORD), np.uint64)
        filled = offset + np.flatnonzero(words) * WORD
        gaps = np.diff(filled, prepend=data_end - WORD) - WORD
        for index in np.flatnonzero(gaps >= SHORTEST_RUN):
            end, length = int(filled[index]), int(gaps[index])
            following = block[end - offset : end - offset + WORD].lstrip(b"\0")
            yield ZeroRun(end - length, length, following[0])
        data_end = int(filled[-1]) + WORD if len(filled) else data_end
        offset += len(block)
    if offset - data_end >= SHORTEST_RUN:
        yield ZeroRun(data_end, offset - data_end, None)
