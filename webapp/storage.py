"""Where objects are kept. Names are ours alone: no header value becomes a path."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Self
from uuid import uuid4

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import OperationalError

from dicom_node.files import move_durably


class SpooledFile(File):
    """A temporary file. A storage on the same disk moves it, so a video is written once."""

    def temporary_file_path(self) -> str:
        return str(self.name)


class DurableStorage(FileSystemStorage):
    """What is saved survives a power cut."""

    def _save(self, name: str, content: File) -> str:
        draft = Path(self.path(super()._save(f"{uuid4().hex}.draft", content)))  # type: ignore[misc]
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        move_durably(draft, Path(self.path(name)))
        return name


class Keeping:
    """Files saved ahead of the rows that name them. They are deleted again unless confirmed."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._unconfirmed: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        # A commit that lost its connection may yet have succeeded, and then its files must stay.
        if error_type is None or not issubclass(error_type, OperationalError):
            for name in self._unconfirmed:
                default_storage.delete(name)

    def add(self, path: Path, suffix: str) -> str:
        """Take a temporary file, and return its name in the storage."""
        with path.open("rb") as file:
            return self._save(SpooledFile(file), suffix)

    def add_bytes(self, content: bytes, suffix: str) -> str:
        return self._save(ContentFile(content), suffix)

    def confirm(self) -> None:
        self._unconfirmed.clear()

    def _save(self, content: File, suffix: str) -> str:
        unique = uuid4().hex
        name = default_storage.save(f"{self._folder}/{unique[:2]}/{unique}{suffix}", content)
        self._unconfirmed.append(name)
        return name


@contextmanager
def local_copies(names: Iterable[str | None]) -> Iterator[list[Path]]:
    """For reading only: where the storage is a folder, these are the objects themselves."""
    yield [Path(default_storage.path(str(name))) for name in names]


def open_object(name: str | None) -> BinaryIO:
    """Seekable, and cheap to read a small part of."""
    return Path(default_storage.path(str(name))).open("rb")
