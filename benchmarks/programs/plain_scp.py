"""Baseline: pynetdicom with its defaults, which writes each object undecoded and syncs it."""

import os
import signal
import sys
from pathlib import Path

from pydicom import uid
from pynetdicom import AE, evt


def store(event: evt.Event, folder: Path) -> int:
    with (folder / "received.dcm").open("wb") as file:
        file.write(event.encoded_dataset())
        file.flush()
        os.fsync(file.fileno())
    return 0


if __name__ == "__main__":
    host, port, folder = sys.argv[1:]
    entity = AE()
    entity.add_supported_context(uid.VideoEndoscopicImageStorage, uid.MPEG4HP41)
    handlers: list[evt.EventHandlerType] = [(evt.EVT_C_STORE, store, [Path(folder)])]
    entity.start_server((host, int(port)), block=False, evt_handlers=handlers)
    print("Listening", flush=True)
    signal.pause()
