"""Before it saves, a process leases the prefix of the names that it will use.

A lease that is held shields files which a row is about to name. One that was dropped tells of
files which a row may or may not name, and only those are ever looked at or deleted.
"""

import logging
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, unquote
from uuid import uuid4
from weakref import finalize
from zlib import crc32

from django.apps import apps
from django.conf import settings
from django.db import connection

from webapp.common import lock_files
from webapp.storage.backend import backend
from webapp.storage.columns import any_name_contains

logger = logging.getLogger(__name__)


class SpareLease:
    """Holds on to a settled lease, since renaming it for the next prefix is cheaper than a new one.

    If the process dies with it, the sweep finds that a row names its files.
    """

    def __init__(self) -> None:
        self._held: list[tuple[Path, BinaryIO]] = []
        finalize(self, _give_up, self._held)

    def keep(self, path: Path, file: BinaryIO) -> None:
        self._held.append((path, file))

    def take(self, path: Path) -> BinaryIO:
        if not self._held:
            return lock_files.take(path)
        settled, file = self._held.pop()
        settled.rename(path)
        return file


class StagingLock:
    def __init__(self, folder: str, spare: SpareLease | None = None) -> None:
        token = uuid4().hex
        self.prefix = f"{folder}/{token[:2]}/{token}"
        name = f"{_database_mark()}-{quote(self.prefix, safe='')}"
        self._path = lock_files.lease_path(settings.HOME.staging_locks, name)
        self._spare = spare
        self._file = spare.take(self._path) if spare else lock_files.take(self._path)
        # Also when this is forgotten, as by a transaction that is rolled back.
        self.abandon = finalize(self, self._file.close)

    def settle(self) -> None:
        if self._spare and self.abandon.detach():
            self._spare.keep(self._path, self._file)
        else:
            _give_up([(self._path, self._file)])


def _give_up(leases: list[tuple[Path, BinaryIO]]) -> None:
    for path, file in leases:
        with file:
            path.unlink(missing_ok=True)


def abandoned() -> set[Path]:
    """Only the database that they were made for can tell whether their files are named."""
    dropped = lock_files.dropped(settings.HOME.staging_locks)
    return {lock for lock in dropped if lock.name.startswith(_database_mark())}


def resolve(lock: Path) -> None:
    prefix = unquote(lock_files.lease_name(lock).partition("-")[2])
    if backend.holds(prefix) and not any_name_contains(apps.get_models(), Path(prefix).name):
        backend.erase(prefix)
        logger.info("Deleted the unfinished objects %s*", prefix)
    lock.unlink(missing_ok=True)


def _database_mark() -> str:
    place = [str(connection.settings_dict[key]) for key in ("HOST", "PORT", "NAME")]
    return f"{crc32(repr(place).encode()):08x}"
