"""Save files ahead of the rows that name them, and leave none that no row came to name."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Self

from django.core.files import File
from django.core.files.base import ContentFile
from django.db import transaction

from webapp.common.outages import DATABASE_ERRORS, StorageError
from webapp.jobs.progress import current_progress
from webapp.storage.backend import backend
from webapp.storage.staging_locks import SpareLease, StagingLock


class SpooledFile(File):
    """A temporary file. A storage on the same disk moves it, so a video is written once."""

    def temporary_file_path(self) -> str:
        return str(self.name)


class StagedFiles:
    """What is not confirmed is deleted again: at once, or by a sweep if the process is killed."""

    def __init__(self, folder: str, spare: SpareLease | None = None) -> None:
        self._folder, self._spare = folder, spare
        self._lock: StagingLock | None = None
        self._numbers = count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, *__: object) -> None:
        if self._lock is None:
            return
        # A commit or an upload that was cut off may yet have succeeded. The sweep will look.
        if not isinstance(error, (*DATABASE_ERRORS, StorageError, KeyboardInterrupt)):
            with suppress(OSError):
                backend.erase(self._lock.prefix)
                self._lock.settle()
        self._lock.abandon()

    def add(self, path: Path, suffix: str, *, is_synced: bool = False) -> str:
        """Take a temporary file, and return its name in the storage."""
        name = self._next_name(suffix)
        if not (is_synced and backend.move_in(path, name)):
            with path.open("rb") as file:
                name = backend.save(name, SpooledFile(file))
            path.unlink(missing_ok=True)
        current_progress().advance()
        return name

    def add_bytes(self, content: bytes, suffix: str) -> str:
        name = backend.save(self._next_name(suffix), ContentFile(content))
        current_progress().advance()
        return name

    def confirm(self) -> None:
        """Rows name the files, or will when the current transaction commits."""
        if self._lock:
            transaction.on_commit(self._lock.settle, robust=True)
        self._lock = None

    def _next_name(self, suffix: str) -> str:
        self._lock = self._lock or StagingLock(self._folder, self._spare)
        return f"{self._lock.prefix}-{next(self._numbers)}{suffix}"
