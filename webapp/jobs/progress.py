"""A long job shows that it is not hung, and how far it is, by `current_progress().advance()`."""

import time
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from django.db import connection

from webapp.common.outages import DATABASE_ERRORS
from webapp.jobs.base import Job

SAVE_EVERY_S = 1


class Progress:
    def __init__(self, row: Job | None = None) -> None:
        self._row: Any = row if hasattr(row, "progress") else None
        self._advanced_at = self._saved_at = time.monotonic()
        self.is_cancelled = False  # a save has found the claim void

    def advance(self, share: float | None = None) -> None:
        """The share that is done goes to the row's `progress` column, if it has one."""
        self._advanced_at = now = time.monotonic()
        if self._row and share is not None and now - self._saved_at >= SAVE_EVERY_S:
            try:
                self.is_cancelled = not self._row.under_claim().update(progress=share)
            except DATABASE_ERRORS:  # it may be back when the job is done
                connection.close()
            self._saved_at = time.monotonic()

    @property
    def stalled_for(self) -> timedelta:
        return timedelta(seconds=time.monotonic() - self._advanced_at)


_current: ContextVar[Progress] = ContextVar("progress")


def start_progress(row: Job) -> Progress:
    _current.set(Progress(row))
    return _current.get()


def current_progress() -> Progress:
    """Of the job that this thread runs. Elsewhere, one that nobody watches."""
    return _current.get(Progress())
