"""Bring Django up on a home that is ready to use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from webapp.environment import SettingError, read_environment
from webapp.home import Home


def configure_django() -> Home:
    home = Home(read_environment().home)
    os.umask(0o077)  # all that we write is for this user's eyes only
    home.prepare()
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise SettingError(f"{error} (PostgreSQL needs Clearlumen's `postgres` extra)") from error
    return home


def start_django() -> None:
    """Configure, migrate, and refuse to go on with keys that are not this database's."""
    home = configure_django()
    from webapp.processes.keys import check_keys

    with home.setting_up():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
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
