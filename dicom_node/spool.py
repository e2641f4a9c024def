"""Objects on their way in, written to disk as their PDUs arrive.

pynetdicom's own chunked receive writes to the system's temporary folder, leaves its file behind
after an abort, and cannot answer with a status when the disk is full.
"""

import fcntl
import os
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from pydicom import FileMetaDataset
from pydicom.filebase import DicomFileLike
from pydicom.filewriter import write_file_meta_info
from pynetdicom.association import Association
from pynetdicom.dimse import DIMSEServiceProvider
from pynetdicom.dimse_messages import DIMSEMessage
from pynetdicom.pdu_primitives import P_DATA

from dicom_node.errors import DicomError
from dicom_node.files import file_meta

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_SUFFIX = ".incoming"
_WRITE_BEHIND_BYTES = 8 << 20


def sweep(folder: Path) -> None:
    """Delete what a killed server left. A live server holds a lock on each of its files."""
    for path in folder.glob(f"*{_SUFFIX}"):
        with suppress(BlockingIOError, FileNotFoundError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


class SpooledObject(BytesIO):
    """Stands in for the memory buffer in which pynetdicom collects a message's data set."""

    def __init__(self, folder: Path, describe: Callable[[], FileMetaDataset]) -> None:
        super().__init__()
        self._path = folder / f"{uuid.uuid4().hex}{_SUFFIX}"
        self._describe = describe
        self._file: BinaryIO | None = None
        self._error: Exception | None = None
        self._written = self._sent_to_disk = 0

    def write(self, data: "ReadableBuffer") -> int:
        """After a failure the rest is dropped, so that the sender can still be told why."""
        if self._error is None:
            try:
                file = self._file or self._create()
                self._written += file.write(data)
                self._write_behind(file)
            except (OSError, DicomError) as error:
                self._error = error
                self.discard()
        return memoryview(data).nbytes

    def finish(self) -> Path:
        """The complete file, safely on disk."""
        if self._error:
            raise self._error
        if self._file is None:
            raise DicomError("The request holds no object.")
        self._file.flush()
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

    def _write_behind(self, file: BinaryIO) -> None:
        """Sets the disk to work while the rest arrives, so that the last fsync has little to do."""
        waiting = self._written - self._sent_to_disk
        if sys.platform == "linux" and waiting >= _WRITE_BEHIND_BYTES:
            file.flush()
            # Linux starts to write out the dirty pages, does not wait, and keeps them cached.
            os.posix_fadvise(file.fileno(), self._sent_to_disk, waiting, os.POSIX_FADV_DONTNEED)
            self._sent_to_disk = self._written

    def _create(self) -> BinaryIO:
        meta = self._describe()
        self._file = self._path.open("xb", buffering=1 << 16)  # larger writes go uncopied
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._file.write(bytes(128) + b"DICM")
        write_file_meta_info(cast(DicomFileLike, self._file), meta)
        return self._file


class SpoolingDimse(DIMSEServiceProvider):
    """Gives each incoming message of one association a SpooledObject."""

    def __init__(self, association: Association, folder: Path) -> None:
        super().__init__(association)
        self._folder = folder
        self._objects: list[SpooledObject] = []

    def receive_primitive(self, primitive: P_DATA) -> None:
        if self.message is None:
            self.message = DIMSEMessage()
            self.message.data_set = spooled = SpooledObject(self._folder, self._file_meta)
            self._objects = [spooled, *(each for each in self._objects if each.is_open)]
        super().receive_primitive(primitive)

    def discard_all(self) -> None:
        for spooled in self._objects:
            spooled.discard()

    def _file_meta(self) -> FileMetaDataset:
        message = cast(DIMSEMessage, self.message)
        contexts = {context.context_id: context for context in self.assoc.accepted_contexts}
        context = contexts.get(message.context_id)
        instance_uid = message.command_set.get("AffectedSOPInstanceUID")
        if context is None or context.abstract_syntax is None or not instance_uid:
            raise DicomError("The request names no accepted context or no instance.")
        meta = file_meta(context.transfer_syntax[0])
        meta.MediaStorageSOPClassUID = context.abstract_syntax
        meta.MediaStorageSOPInstanceUID = instance_uid
        meta.SendingApplicationEntityTitle = self.assoc.requestor.ae_title
        return meta
