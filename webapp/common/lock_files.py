"""Empty files that a process keeps locked. The system drops a lock as its holder dies."""

import fcntl
import socket
import time
from pathlib import Path
from typing import BinaryIO

HOST = socket.gethostname()
# A shared folder need not carry locks between machines, so another's lease must also be this old.
FOREIGN_LEASE_S = 24 * 3600


def lease_path(folder: Path, name: str) -> Path:
    return folder / f"{name}@{HOST}"


def lease_name(path: Path) -> str:
    return path.name.partition("@")[0]


def take(path: Path) -> BinaryIO:
    """Held until the file is closed."""
    draft = path.with_name(lease_name(path))  # no sweep may see a lease before it is locked
    file = draft.open("wb", buffering=0)
    fcntl.flock(file, fcntl.LOCK_EX)
    draft.rename(path)
    return file


def is_dropped(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        return path.name.endswith(f"@{HOST}") or (
            time.time() - path.stat().st_mtime > FOREIGN_LEASE_S
        )
    except (BlockingIOError, FileNotFoundError):
        return False


def dropped(folder: Path) -> set[Path]:
    return set(filter(is_dropped, folder.glob("*@*")))
