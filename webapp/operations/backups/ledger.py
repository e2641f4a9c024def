"""The objects of a backup in the making. They are listed on disk, since there may be millions."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from webapp.operations.backups.layout import OBJECTS, Backup, written_durably
from webapp.storage import open_object

CHUNK = 8 << 20


class Ledger:
    def __init__(self, draft: Backup, earlier: Backup | None) -> None:
        self._draft, self._earlier = draft, earlier
        self._path = draft.folder / "ledger"
        self._lists = sqlite3.connect(self._path, isolation_level=None)
        self._lists.executescript(
            "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA locking_mode=EXCLUSIVE;"
            "CREATE TABLE wanted (name TEXT PRIMARY KEY);"
            "CREATE TABLE copied (name TEXT PRIMARY KEY, digest TEXT);"
            "CREATE TABLE earlier (name TEXT PRIMARY KEY, digest TEXT);"
        )
        if earlier:
            self._lists.executemany("INSERT INTO earlier VALUES (?, ?)", earlier.objects())

    def want(self, names: Iterable[str]) -> None:
        self._lists.execute("DELETE FROM wanted")
        self._lists.executemany("INSERT OR IGNORE INTO wanted VALUES (?)", zip(names))

    def fetch(self) -> set[str]:
        """Copy what is wanted and not yet here. Returns the names that the storage lacks."""
        missing = set()
        for name, known, copied in self._lists.execute(
            "SELECT name, earlier.digest, copied.digest FROM wanted "
            "LEFT JOIN earlier USING (name) LEFT JOIN copied USING (name)"
        ):
            try:
                digest = copied or (known if known and self._link(name) else self._copy(name))
            except FileNotFoundError:
                missing.add(name)
            else:
                self._lists.execute("INSERT OR IGNORE INTO copied VALUES (?, ?)", [name, digest])
        return missing

    def settle(self) -> Iterator[tuple[str, str]]:
        """The path and digest of each wanted object. The others go, and then the ledger."""
        for name, digest, is_wanted in self._lists.execute(
            "SELECT name, digest, name IN wanted FROM copied"
        ):
            if is_wanted:
                yield f"{OBJECTS}/{name}", digest
            else:
                (self._draft.folder / OBJECTS / name).unlink()
        self._lists.close()
        self._path.unlink()

    def _link(self, name: str) -> bool:
        """An object never changes, so backups can share its file where the disk has hard links."""
        assert self._earlier
        target = self._draft.folder / OBJECTS / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            target.hardlink_to(Path(self._earlier.folder, OBJECTS, name))
        return target.exists()

    def _copy(self, name: str) -> str:
        digest = hashlib.sha256()
        with (
            open_object(name) as source,
            written_durably(self._draft.folder / OBJECTS / name) as to,
        ):
            while chunk := source.read(CHUNK):
                digest.update(chunk)
                to.write(chunk)
        return digest.hexdigest()
