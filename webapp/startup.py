"""Bring Django up on a home that is ready to use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection

from webapp.environment import read_environment
from webapp.home import Home
from webapp.operations.schema import look_only, pending_migrations


def configure_django() -> Home:
    home = Home(read_environment().home)
    os.umask(0o077)  # all that we write is for this user's eyes only
    home.prepare()
    look_only()
    return home


def start_django() -> None:
    """Configure, migrate, and refuse to go on with keys that are not this database's."""
    home = configure_django()
    from webapp.processes.keys import check_keys

    with home.setting_up():
        if pending_migrations():
            with _our_turn():
                call_command("migrate", interactive=False, verbosity=0)
    check_keys(home)


@contextmanager
def _our_turn() -> Iterator[None]:
    """Among homes that share a PostgreSQL. The lock ends with the connection."""
    try:
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_lock(hashtext('clearlumen migrations'))")
        yield
    finally:
        connection.close()
