"""Named locks among all the threads and processes that share the database."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection


@contextmanager
def locked(name: str) -> Iterator[None]:
    """It holds no transaction open, and ends with its process. Each name may leave a file."""
    if connection.vendor != "postgresql":  # SQLite's users share a home
        with (settings.HOME.locks / name).open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext(%s))", [name])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(hashtext(%s))", [name])
