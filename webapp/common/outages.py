"""Faults that waiting mends. They are no study's fault, so they cost no attempt."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django import db

from ml.errors import DeviceError

logger = logging.getLogger(__name__)

DATABASE_ERRORS = (db.OperationalError, db.InterfaceError)
_EXHAUSTED = {errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.ESTALE, errno.EMFILE, errno.ENFILE}
_LIMIT_EXCEEDED = "54"  # PostgreSQL's class of errors for a value that will never fit


class StorageError(OSError):
    """The object storage is away, full or refuses us."""

    def __init__(self, cause: str) -> None:
        super().__init__(errno.EIO, cause)

    def __str__(self) -> str:
        return str(self.strerror)


def outage(error: BaseException) -> str | None:
    """The cause, fit for a page or a log, if the same work may succeed later."""
    if isinstance(error, StorageError | DeviceError):
        return str(error)
    if isinstance(error, OSError) and error.errno in _EXHAUSTED:
        return f"the disk cannot be used ({error.strerror})"
    if isinstance(error, DATABASE_ERRORS):
        code = getattr(error.__cause__, "pgcode", None) or ""
        if not code.startswith(_LIMIT_EXCEEDED):
            first_line = str(error).partition("\n")[0]  # the others may quote a row
            return f"the database cannot be used ({first_line})"
    # Libraries wrap errors: pydicom, for one, raises a full disk again without its number.
    wrapped = error.__cause__ or error.__context__
    return outage(wrapped) if wrapped else None


@contextmanager
def surviving_outages() -> Iterator[None]:
    """For work that will be tried again: an outage ends it with one line in the log."""
    try:
        yield
    except Exception as error:
        if not (cause := outage(error)):
            raise
        logger.warning("Waiting, since %s", cause)
