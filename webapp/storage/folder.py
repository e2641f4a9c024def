"""Objects in a folder: the home's own, or one that several machines share."""

import errno
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from dicom_node.files import move_durably
from webapp.common.outages import StorageError


class FolderStorage(FileSystemStorage):
    """What is saved survives a power cut."""

    def _save(self, name: str, content: File) -> str:
        saved = super()._save(f"{Path(name).name}.draft", content)  # type: ignore[misc]
        draft = Path(self.path(saved))
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        move_durably(draft, Path(self.path(name)))
        return name

    def move_in(self, path: Path, name: str) -> bool:
        try:
            move_durably(path, Path(self.path(name)))
        except OSError as error:
            if error.errno == errno.EXDEV:
                return False
            raise
        return True

    def reader(self, name: str) -> BinaryIO:
        return Path(self.path(name)).open("rb")

    def copies(self, names: list[str]) -> AbstractContextManager[list[Path]]:
        return nullcontext([Path(self.path(name)) for name in names])

    def holds(self, prefix: str) -> bool:
        return bool(self._starting(prefix))

    def erase(self, prefix: str) -> None:
        for path in self._starting(prefix):
            path.unlink(missing_ok=True)

    def purge(self, name: str) -> None:
        self.delete(name)

    def obstacle_to_purging(self, names: Iterable[str]) -> str:
        return ""

    def _starting(self, prefix: str) -> list[Path]:
        start = Path(self.path(prefix))
        drafts_and_objects = (Path(self.location), start.parent)
        return [path for each in drafts_and_objects for path in each.glob(f"{start.name}*")]


class SharedFolderStorage(FolderStorage):
    """Never made by us: with its share unmounted, objects would land on the disk beneath."""

    def path(self, name: str) -> str:
        if not Path(self.location).is_dir():
            raise StorageError("the storage folder is missing or not mounted")
        return super().path(name)
