"""Objects on their way in, written to disk as they arrive."""

import fcntl
import os
import shutil
import sys
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from dicom_node.errors import DicomError, RefusedObjectError, RetriableDicomError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

LARGEST_OBJECT = 64 << 30
RESERVE_BYTES, RESERVE_SHARE = 2 << 30, 0.05  # by default, the smaller of these stays free

_SUFFIX = ".incoming"
_STRIDE_BYTES = 8 << 20
_BUFFER_BYTES = 1 << 16  # larger writes go uncopied


class LowDiskError(RetriableDicomError):
    """The reserve is for the database, and for the results of what is already here."""


@dataclass(frozen=True)
class Spool:
    folder: Path
    reserve: int | None = None  # bytes
    later_folders: Sequence[Path] = ()  # where objects go next, which may be other disks

    def check_room(self, size: int = 0, *, reserves: int = 1) -> int:
        """Raises unless that many bytes fit, above that many times the reserve. Gives the rest."""
        folders = (self.folder, *self._other_disks())
        if (spare := min(self._room(folder, reserves) for folder in folders) - size) < 0:
            raise LowDiskError("The disk is nearly full.")
        return spare

    def check_room_to_move(self, size: int) -> None:
        for folder in self._other_disks():
            Spool(folder, self.reserve).check_room(size)

    def sweep(self) -> None:
        """Delete what a killed process left. A live one holds a lock on each of its files."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for path in self.folder.glob(f"*{_SUFFIX}"):
            with suppress(BlockingIOError, FileNotFoundError), path.open("r+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()

    def _room(self, folder: Path, reserves: int) -> int:
        disk = shutil.disk_usage(folder)
        default = min(RESERVE_BYTES, int(disk.total * RESERVE_SHARE))
        return disk.free - reserves * (default if self.reserve is None else self.reserve)

    def _other_disks(self) -> list[Path]:
        """A folder that is missing is for the storage to refuse."""
        disk = self.folder.stat().st_dev
        return [each for each in self.later_folders if each.is_dir() and each.stat().st_dev != disk]


class SpooledObject:
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._path = spool.folder / f"{uuid.uuid4().hex}{_SUFFIX}"
        self._file: BinaryIO | None = None
        self._error: Exception | None = None
        self._written = self._sent_to_disk = self._room_at_start = 0

    def write(self, data: "ReadableBuffer") -> None:
        """After a failure the rest is dropped, so that the sender can still be told why."""
        if self._error is None:
            try:
                file = self._file or self._create()
                self._written += file.write(data)
                if self._written - self._sent_to_disk >= _STRIDE_BYTES:
                    self._check_limits()
                    self._write_behind(file)
            except (OSError, DicomError) as error:
                self.fail(error)

    def fail(self, error: Exception) -> None:
        self._error = error
        self.discard()

    def finish(self) -> Path:
        """The complete file, safely on disk."""
        if self._error:
            raise self._error
        if self._file is None:
            raise DicomError("The request holds no object.")
        self._file.flush()
        if self._written > min(self._room_at_start, _BUFFER_BYTES):
            self._check_limits()
            self._spool.check_room_to_move(self._written)
        os.fsync(self._file.fileno())
        return self._path

    def discard(self) -> None:
        if self._file:
            self._path.unlink(missing_ok=True)
            with suppress(OSError):  # closing flushes, which fails again on a full disk
                self._file.close()
            self._file = None

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def _check_limits(self) -> None:
        if self._written > LARGEST_OBJECT:
            raise RefusedObjectError(f"The object is larger than {LARGEST_OBJECT >> 30} GiB.")
        self._spool.check_room()

    def _write_behind(self, file: BinaryIO) -> None:
        """Sets the disk to work while the rest arrives, so that the last fsync has little to do."""
        if sys.platform == "linux":
            file.flush()
            # Linux starts to write out the dirty pages, does not wait, and keeps them cached.
            waiting = self._written - self._sent_to_disk
            os.posix_fadvise(file.fileno(), self._sent_to_disk, waiting, os.POSIX_FADV_DONTNEED)
        self._sent_to_disk = self._written

    def _create(self) -> BinaryIO:
        self._room_at_start = self._spool.check_room()
        private = partial(os.open, mode=0o600)
        self._file = open(self._path, "xb", _BUFFER_BYTES, opener=private)  # noqa: SIM115
        fcntl.flock(self._file, fcntl.LOCK_EX)
        return self._file
