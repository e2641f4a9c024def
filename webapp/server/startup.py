"""Bring Django up on a home that is ready to use."""

import os
from contextlib import closing

from django.core.management import call_command
from django.db import connection

from webapp.common.locks import locked
from webapp.config.environment import read_environment
from webapp.config.home import Home
from webapp.config.schema import open_read_only, pending_migrations


def configure_django() -> Home:
    home = Home(read_environment().home)
    os.umask(0o077)  # all that we write is for this user's eyes only
    home.prepare()
    open_read_only()
    return home


def start_django() -> None:
    """Configure, migrate, and refuse to go on with keys that are not this database's."""
    home = configure_django()
    from webapp.server.keys import check_keys

    with home.setting_up():
        if pending_migrations():
            # Homes may share a PostgreSQL.
            with closing(connection), locked("clearlumen migrations"):
                call_command("migrate", interactive=False, verbosity=0)
    check_keys(home)
