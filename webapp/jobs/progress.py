"""Long work shows that it is not hung by calling `current_progress().advance()`."""

import time
from contextvars import ContextVar
from datetime import timedelta


class Progress:
    def __init__(self) -> None:
        self.advance()

    def advance(self) -> None:
        self._advanced_at = time.monotonic()

    @property
    def stalled_for(self) -> timedelta:
        return timedelta(seconds=time.monotonic() - self._advanced_at)


_current: ContextVar[Progress] = ContextVar("progress")


def start_progress() -> Progress:
    _current.set(Progress())
    return _current.get()


def current_progress() -> Progress:
    """Of the duty that this thread does. Elsewhere, one that nobody watches."""
    return _current.get(Progress())
