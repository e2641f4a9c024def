"""What the packets of an MPEG transport stream tell about loss (ITU-T H.222.0, 2.4.3)."""

import os
from typing import BinaryIO

import numpy as np

SYNC = 0x47
# Size in the file, and where the packet starts: Blu-ray puts a stamp before it, DVB parity after.
LAYOUTS = {188: 0, 192: 4, 204: 0}
FILLER_PID = 0x1FFF
PACKETS_AT_ONCE = 20_000


def ends_inside_a_packet(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - max(LAYOUTS)))
    tail = file.read()
    is_padded = tail.endswith(bytes(16))
    first_bytes = [tail[start - size :][0] for size, start in LAYOUTS.items()]
    return not is_padded and SYNC not in first_bytes


def is_continuous(file: BinaryIO) -> bool:
    """Whether every packet is in its place, and each stream's counter runs on without a break."""
    return any(_counts_on(file, size, start) for size, start in LAYOUTS.items())


def _counts_on(file: BinaryIO, size: int, start: int) -> bool:
    file.seek(0)
    last_counts: dict[int, int] = {}
    while len(block := file.read(size * PACKETS_AT_ONCE)) >= size:
        packets = np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, size)
        sync, high, low, control = packets[:, start : start + 4].T.astype(int)
        if (sync != SYNC).any() or (high & 0x80).any():  # the latter is the error indicator
            return False
        pids = (high & 0x1F) << 8 | low
        is_counted = (control & 0x10 > 0) & (pids != FILLER_PID)  # only a payload is
        for pid in np.unique(pids[is_counted]).tolist():
            counts = control[is_counted & (pids == pid)] & 0x0F
            if (np.diff(counts, prepend=last_counts.get(pid, counts[0] - 1)) % 16 != 1).any():
                return False
            last_counts[pid] = counts[-1]
    return True
