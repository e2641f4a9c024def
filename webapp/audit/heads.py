"""Signed notes, outside the database, of how far the chain has reached.

A head is all in its file's name, and is deleted only once a later one is there. So a kill leaves
none half written, and processes need no lock.
"""

import re
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, Storage, default_storage

from webapp.audit.actions import Action
from webapp.audit.chain import Head, append, last_link, waiting
from webapp.audit.models import Event, Forwarding
from webapp.audit.seals import current_key, known_keys

SYSTEM = "Clearlumen"
FOLDER = "audit-heads"
NAME = re.compile(r"(\d{1,18})-([0-9a-f]*)-([0-9a-f]{64})(_\w+)?")  # a second copy gets a suffix
MISSING = "No signed head was found, so entries may be missing from the end."


@dataclass(frozen=True)
class HeadStore:
    """A place that keeps heads."""

    storage: Storage
    is_only: bool = False  # then it is never without a head, once there is an entry

    def heads(self) -> dict[str, Head]:
        """By file name. What none of our keys has signed is no head."""
        names: list[str] = []
        with suppress(FileNotFoundError):
            _, names = self.storage.listdir(FOLDER)
        keys = known_keys()
        return {
            match[0]: head
            for match in filter(None, map(NAME.fullmatch, names))
            if (head := Head(int(match[1]), match[2]))
            and any(key.sign_head(*head) == match[3] for key in keys)
        }

    def check(self) -> dict[str, Head]:
        """Write into the chain what it has lost, before later entries cover the loss."""
        end, heads = last_link(), self.heads()
        if not heads and not end.number:
            self.keep(end)
        elif not heads and self.is_only:
            _note_loss(MISSING, end)
        for head in heads.values():
            if not head.is_in_chain():
                _note_loss(describe_loss(head), end)
        return heads

    def advance(self, checked: dict[str, Head]) -> None:
        """Call this once all that `check` noted is linked."""
        end = last_link()
        if end not in checked.values():
            self.keep(end)
        for name, head in checked.items():
            if head != end:
                self.storage.delete(f"{FOLDER}/{name}")

    def keep(self, head: Head) -> None:
        name = f"{head.number}-{head.link}-{current_key().sign_head(*head)}"
        self.storage.save(f"{FOLDER}/{name}", ContentFile(b""))


def insist_on_a_head() -> None:
    """One store may be new. If all are, nothing vouches for the end of the chain."""
    end = last_link()
    if end.number and not any(store.heads() for store in stores()):
        _note_loss(MISSING, end)


def describe_loss(head: Head) -> str:
    return (
        f"The trail once reached entry {head.number} ({head.link[:8]}), which the database no "
        "longer holds: its end was cut off, or an older copy was put in its place."
    )


def _note_loss(detail: str, end: Head) -> None:
    note = {"action": Action.TRAIL_CUT, "actor": SYSTEM, "detail": detail}
    if not waiting().filter(**note).exists():
        append(Event(**note, new={"entries left": end.number}))
    Forwarding.objects.filter(sent__gt=end.number).update(sent=end.number)


def home() -> HeadStore:
    folder = FileSystemStorage(settings.HOME.root, allow_overwrite=True)
    return HeadStore(folder, is_only=not _storage_is_shared())


def stores() -> list[HeadStore]:
    """A home may be thrown away with its container, but all processes reach the storage."""
    return [home(), HeadStore(default_storage)] if _storage_is_shared() else [home()]


def _storage_is_shared() -> bool:
    return not settings.STORAGES["default"]["BACKEND"].endswith(".FolderStorage")
