"""Make a backup while the server runs."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from dicom_node.files import move_durably
from ml.errors import InputError
from webapp.audit import heads
from webapp.audit.seals import known_secrets
from webapp.config import home
from webapp.config.schema import applied_migrations
from webapp.operations.backups import tables
from webapp.operations.backups.layout import (
    CHECKSUMS,
    MANIFEST,
    NAME_FORMAT,
    SEAL,
    Backup,
    BackupManifest,
    digest_of,
    written_durably,
)
from webapp.operations.backups.ledger import Ledger
from webapp.storage.columns import object_names

ROUNDS = 6
UNFINISHED = ".unfinished"


@dataclass(frozen=True)
class BackupOptions:
    objects: bool = True
    keys: bool = True  # only those generated in the home: whoever gives a key keeps it
    full: bool = False  # share no file with the last backup


def make_backup(
    folder: Path, contents: BackupOptions, keep: int | None
) -> tuple[Backup, BackupManifest]:
    with _draft_in(folder) as draft:
        earlier = list(filter(_is_ours, Backup.all_in(folder)))
        shares = contents.objects and not contents.full
        to_share = [each for each in earlier if shares and each.holds_objects()]
        ledger = Ledger(draft, to_share[-1] if to_share else None)
        manifest = _copy_state(draft, ledger, contents.objects)
        files = [*map(draft.table, manifest.tables), *(_copy_keys(draft) if contents.keys else [])]
        _seal(draft, manifest, ledger, files)
        backup = Backup(folder / manifest.made_at.strftime(NAME_FORMAT))
        move_durably(draft.folder, backup.folder)
        if keep and not manifest.missing:  # an older one may hold what is missing
            replaced = [each for each in earlier if contents.objects or not each.holds_objects()]
            for old in [*replaced, backup][:-keep]:
                shutil.rmtree(old.folder.rename(draft.folder))  # so that none is ever half there
    return backup, manifest


def _is_ours(backup: Backup) -> bool:
    """A server that has lost its disk starts empty, and must not push the good backups out."""
    try:
        return any(map(backup.is_sealed_by, known_secrets()))
    except OSError:
        return False


@contextmanager
def _draft_in(folder: Path) -> Iterator[Backup]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another backup is being made in {folder}") from None
        draft = folder / UNFINISHED
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield Backup(draft)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _copy_state(draft: Backup, ledger: Ledger, with_objects: bool) -> BackupManifest:
    """An object may be deleted after the snapshot that names it. Then a later snapshot is taken."""
    missed_before: set[str] = set()
    for _ in range(ROUNDS):
        # Before the snapshot, so that none lies beyond it.
        reached = {head for store in heads.stores() for head in store.heads().values()}
        with tables.snapshot():
            made_at = timezone.now()
            migrations = sorted(applied_migrations())
            models = tables.models_at(migrations)
            dumped = {name: tables.dump(each, draft.table(name)) for name, each in models.items()}
            if with_objects:
                ledger.want(object_names(models.values()))
        missed = ledger.fetch()
        if missed <= missed_before:  # a row still names them, so they are lost, not deleted
            return BackupManifest(
                release=version("clearlumen"),
                made_at=made_at,
                migrations=migrations,
                tables=dumped,
                audit_heads=sorted(reached),
                objects=0 if with_objects else None,
                missing=sorted(missed),
            )
        missed_before = missed
    raise InputError("objects are being deleted faster than they are copied: try again later")


def _copy_keys(draft: Backup) -> Iterator[Path]:
    for name in home.KEYS:
        if not home.read_secret(home.key_variable(name)):
            with written_durably(draft.key(name)) as file:
                file.write(settings.HOME.key_file(name).read_bytes())
            yield draft.key(name)


def _seal(draft: Backup, manifest: BackupManifest, ledger: Ledger, files: list[Path]) -> None:
    with written_durably(draft.folder / CHECKSUMS) as lines:
        for count, (path, digest) in enumerate(ledger.settle(), 1):
            manifest.objects = count
            lines.write(f"{digest}  {path}\n".encode())
        with written_durably(draft.folder / MANIFEST) as file:
            file.write(manifest.model_dump_json().encode())
        for each in [*files, draft.folder / MANIFEST]:
            path = str(each.relative_to(draft.folder))
            lines.write(f"{digest_of(each.open('rb'))}  {path}\n".encode())
    with written_durably(draft.folder / SEAL) as file:
        file.write(f"{draft.seal(settings.HOME.key('audit'))}\n".encode())
