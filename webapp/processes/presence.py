"""Which processes are alive.

Each writes a heartbeat to the database, so any machine can tell within half a minute. Each also
holds a file lock, which the system drops as it dies, so its own machine can tell at once.
"""

import fcntl
import os
import shutil
import socket
from datetime import timedelta
from functools import cache
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models.functions import Now

from webapp.processes.models import Process
from webapp.processes.roles import Role

THIS_PROCESS = uuid4()
HEARTBEAT_S = 5
SILENCE = timedelta(seconds=30)


def beat(role: Role) -> None:
    _hold_lock()
    # The database's clock, since those of two machines may differ.
    values = {"role": role, "host": socket.gethostname(), "pid": os.getpid(), "seen_at": Now()}
    Process.objects.update_or_create(id=THIS_PROCESS, defaults=values)


def living() -> list[Process]:
    heard = Process.objects.filter(seen_at__gte=Now() - SILENCE)
    return [process for process in heard if not _has_dropped_lock(process)]


def forget_the_dead() -> None:
    known = set(Process.objects.values_list("id", flat=True))
    for dead in known - {process.id for process in living()} - {THIS_PROCESS}:
        forget(dead)


def forget(process_id: UUID) -> None:
    Process.objects.filter(id=process_id).delete()
    _lock_path(process_id).unlink(missing_ok=True)
    shutil.rmtree(settings.HOME.scratch / process_id.hex, ignore_errors=True)


def scratch_folder() -> Path:
    """On the objects' disk, and removed once this process is gone, however it ends."""
    folder = settings.HOME.scratch / THIS_PROCESS.hex
    folder.mkdir(exist_ok=True)
    return folder


def _lock_path(process_id: UUID) -> Path:
    return settings.HOME.locks / process_id.hex


@cache
def _hold_lock() -> None:
    fcntl.flock(os.open(_lock_path(THIS_PROCESS), os.O_CREAT | os.O_WRONLY, 0o600), fcntl.LOCK_EX)


def _has_dropped_lock(process: Process) -> bool:
    if process.host != socket.gethostname():
        return False  # a shared folder need not carry locks between machines
    try:
        with _lock_path(process.id).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError):  # held, or kept in another home
        return False
    return True
