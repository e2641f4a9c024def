"""A backup on disk. Later releases must read this format. No Django here: keys come before it."""

import hashlib
import hmac
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, Literal, cast

from pydantic import BaseModel, ValidationError

from ml.errors import InputError

MANIFEST, CHECKSUMS, SEAL = "manifest.json", "SHA256SUMS", "seal"
TABLES, OBJECTS, KEYS = "tables", "objects", "keys"
NAME_FORMAT, NAME_PATTERN = "%Y-%m-%dT%H%M%S.%fZ", "????-??-??T??????.??????Z"


class Table(BaseModel):
    columns: list[str]
    rows: int


class BackupManifest(BaseModel):
    format: Literal[1] = 1
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]  # the schema that the tables have
    tables: dict[str, Table]
    audit_heads: list[tuple[int, str]]
    objects: int | None  # None: they were left out
    missing: list[str]  # objects that rows name, and that the storage did not have


class Backup:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def all_in(cls, folder: Path) -> list["Backup"]:
        """Oldest first. One that is unfinished has another name."""
        return [cls(each) for each in sorted(folder.glob(NAME_PATTERN))]

    @classmethod
    def at(cls, folder: Path) -> "Backup":
        """That backup, or the newest in that folder."""
        if (folder / MANIFEST).exists():
            return cls(folder)
        if backups := cls.all_in(folder):
            return backups[-1]
        raise InputError(f"{folder} holds no finished backup")

    def table(self, name: str) -> Path:
        return self.folder / TABLES / f"{name}.jsonl.gz"

    def key(self, name: str) -> Path:
        return self.folder / KEYS / f"{name}-key"

    def checksums(self) -> Iterator[tuple[str, str]]:
        """The path and the digest of every file."""
        with (self.folder / CHECKSUMS).open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                digest, _, path = line.rstrip("\n").partition("  ")
                yield path, digest

    def objects(self) -> Iterator[tuple[str, str]]:
        """The storage name and the digest of each."""
        for path, digest in self.checksums():
            if path.startswith(f"{OBJECTS}/"):
                yield path.removeprefix(f"{OBJECTS}/"), digest

    def holds_objects(self) -> bool:
        return any(self.objects())

    def seal(self, audit_key: str) -> str:
        """Of the checksums, and so of all. It also tells whether a key is the trail's."""
        digest = digest_of((self.folder / CHECKSUMS).open("rb"))
        return hmac.new(audit_key.encode(), f"backup {digest}".encode(), "sha256").hexdigest()

    def is_sealed_by(self, audit_key: str) -> bool:
        return (self.folder / SEAL).read_bytes().strip() == self.seal(audit_key).encode()

    def check(self) -> BackupManifest:
        """Read every file, and raise unless all are as they were written."""
        last = ""
        for last, digest in self.checksums():
            path = self.folder / last
            if not path.is_file() or digest_of(path.open("rb")) != digest:
                raise InputError(f"the backup is damaged: {last} is missing or has changed")
        if last != MANIFEST:
            raise InputError(f"the backup is damaged: {CHECKSUMS} is cut short")
        try:
            manifest = BackupManifest.model_validate_json((self.folder / MANIFEST).read_bytes())
        except ValidationError:
            raise InputError("a later release made this backup: restore it with that") from None
        if sum(1 for _ in self.objects()) != (manifest.objects or 0):
            raise InputError(f"the backup is damaged: {CHECKSUMS} lacks lines")
        return manifest


def digest_of(file: BinaryIO) -> str:
    with file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


@contextmanager
def written_durably(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
