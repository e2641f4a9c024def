"""Which processes are alive.

Each writes a heartbeat to the database, so any machine can tell within half a minute. Each also
holds a lease, so its own machine can tell at once.
"""

import os
import shutil
from datetime import timedelta
from pathlib import Path
from threading import Lock
from typing import BinaryIO
from uuid import UUID, uuid4

from django.conf import settings
from django.db.models.functions import Now

from webapp.common import lock_files
from webapp.jobs.models import Process
from webapp.jobs.roles import Role

THIS_PROCESS = uuid4()
HEARTBEAT_S = 5
SILENCE = timedelta(seconds=30)

_held: list[BinaryIO] = []
_taking = Lock()


def beat(role: Role) -> None:
    _hold_lease().touch()
    # The database's clock, since those of two machines may differ.
    if not Process.objects.filter(id=THIS_PROCESS).update(seen_at=Now()):
        values = {"role": role, "host": lock_files.HOST, "pid": os.getpid(), "seen_at": Now()}
        Process.objects.update_or_create(id=THIS_PROCESS, defaults=values)


def living() -> list[Process]:
    heard = Process.objects.filter(seen_at__gte=Now() - SILENCE)
    return [process for process in heard if not lock_files.is_dropped(_lease(process.id))]


def forget_the_dead() -> None:
    """Those of this home."""
    for lease in lock_files.dropped(settings.HOME.locks):
        forget(UUID(lock_files.lease_name(lease)), lease)


def forget_the_silent() -> None:
    """Only for a caller that was heard all that while: if the database is away, all are silent."""
    Process.objects.filter(seen_at__lt=Now() - SILENCE).delete()


def forget(process_id: UUID, lease: Path | None = None) -> None:
    # The files go first: on a full disk, the database may need their room.
    shutil.rmtree(settings.HOME.scratch / process_id.hex, ignore_errors=True)
    Process.objects.filter(id=process_id).delete()
    (lease or _lease(process_id)).unlink(missing_ok=True)


def scratch_folder() -> Path:
    """In the home, and removed once this process is gone, however it ends."""
    _hold_lease()
    folder = settings.HOME.scratch / THIS_PROCESS.hex
    folder.mkdir(exist_ok=True)
    return folder


def _lease(process_id: UUID) -> Path:
    return lock_files.lease_path(settings.HOME.locks, process_id.hex)


def _hold_lease() -> Path:
    path = _lease(THIS_PROCESS)
    with _taking:
        if not path.exists():
            _held.append(lock_files.take(path))
    return path
