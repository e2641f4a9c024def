"""What a folder and a bucket both offer, beyond Django's storage interface."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol, cast

from django.core.files import File
from django.core.files.storage import default_storage


class Backend(Protocol):
    def save(self, name: str, content: File) -> str:
        """When this returns, the object is whole and durable."""

    def move_in(self, path: Path, name: str) -> bool:
        """Durably rename a file that is already on disk. False if it has to be saved instead."""

    def reader(self, name: str) -> BinaryIO: ...

    def copies(self, names: list[str]) -> AbstractContextManager[list[Path]]: ...

    def holds(self, prefix: str) -> bool:
        """Whether the name of any object, whole or half written, starts so."""

    def erase(self, prefix: str) -> None:
        """Delete all of those."""

    def purge(self, name: str) -> None:
        """Delete an object, and raise StorageError if the storage keeps any version of it."""

    def obstacle_to_purging(self, names: Iterable[str]) -> str:
        """Why `purge` would fail for one of them, as far as that can be told beforehand."""


backend = cast(Backend, default_storage)


@contextmanager
def local_copies(names: Iterable[str | None]) -> Iterator[list[Path]]:
    """For reading only: where the storage is a folder, these are the objects themselves."""
    with backend.copies([str(name) for name in names]) as paths:
        yield paths


def open_object(name: str | None) -> BinaryIO:
    """Seekable, and cheap to read a small part of."""
    return backend.reader(str(name))
