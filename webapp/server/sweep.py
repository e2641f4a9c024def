"""Clear up the files of processes that died."""

from pathlib import Path

from django.conf import settings

from webapp.jobs import presence
from webapp.jobs.roles import Role
from webapp.storage import staging_locks


class Leftovers:
    """Every process sweeps its own home, since no other may share that."""

    def __init__(self, role: Role) -> None:
        self._role = role
        self._seen: set[Path] = set()

    def sweep(self) -> None:
        """Only what the last sweep saw too: a killed process's last commit may be under way."""
        abandoned = staging_locks.abandoned()
        drafts = set(settings.HOME.broker.glob("*/*.draft"))
        seen, self._seen = self._seen, abandoned | drafts
        for draft in drafts & seen:
            draft.unlink(missing_ok=True)
        if abandoned & seen:
            presence.beat(self._role)  # commits are written in order, so that one is now visible
            for lock in abandoned & seen:
                staging_locks.resolve(lock)
