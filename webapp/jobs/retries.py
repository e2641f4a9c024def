"""The one retry policy: attempt limits, back-off, outages and giving up."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic

from webapp.common.outages import outage
from webapp.jobs.base import Job, Row

logger = logging.getLogger(__name__)

ATTEMPTS = 3  # so that a file which crashes a decoder fails alone
ATTEMPTS_WHILE_AWAY = 1000  # for a remote system: about a week, at the longest back-off
OUTAGE_PAUSE = timedelta(seconds=15)


def backoff(attempts: int) -> timedelta:
    return timedelta(seconds=min(5 * 2 ** (attempts - 1), 600))


def _release(row: Job, pause: timedelta, _cause: str, **changes: Any) -> None:
    row.release(pause, **changes)


@dataclass(frozen=True)
class RetryPolicy(Generic[Row]):
    """It decides, and an app's callbacks record the decision. Each releases the claimed row."""

    give_up: Callable[..., object]  # (row, cause, **changes)
    postpone: Callable[..., object] = _release  # (row, pause, cause, **changes), after a failure
    requeue: Callable[..., object] = _release  # likewise, after a stop or an outage
    attempts: int = ATTEMPTS

    def retry(self, row: Row, cause: str, limit: int | None = None, **changes: Any) -> None:
        """After a failed attempt. The cause is logged, so it holds no patient data."""
        logger.warning("Attempt %d at %s failed: %s", row.attempts, row, cause)
        if row.attempts >= (self.attempts if limit is None else limit):
            self.give_up(row, cause, **changes)
        else:
            self.postpone(row, backoff(row.attempts), cause, **changes)

    def hand_back(self, row: Row, pause: timedelta = timedelta(), cause: str = "") -> None:
        """A planned stop or an outage is not the job's fault, so it costs no attempt."""
        self.requeue(row, pause, cause, attempts=max(row.attempts - 1, 0))

    def handle(self, row: Row, error: Exception) -> None:
        """An error that the job itself did not expect."""
        if cause := outage(error):
            logger.warning("Waiting with %s, since %s", row, cause)
            self.hand_back(row, OUTAGE_PAUSE, f"Waiting, since {cause}.")
            return
        logger.error("Unexpected error in %s", row, exc_info=error)
        if isinstance(error, OSError):
            self.retry(row, f"A file could not be read or written ({error.strerror}).")
        else:
            self.retry(row, f"The worker met an unexpected {type(error).__name__}; see the log.")
