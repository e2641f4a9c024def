"""Look at an installation without preparing or migrating it, as other commands do first."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, InterfaceError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from ml.errors import InputError
from webapp.config.environment import SettingError


def open_read_only() -> None:
    """Load Django, and write nothing."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.config.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise SettingError(f"{error} (PostgreSQL needs Clearlumen's `postgres` extra)") from error


@contextmanager
def database_errors() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        first_line = str(error).partition("\n")[0]  # the others may quote a row
        raise InputError(f"cannot use the database: {first_line}") from error


def database_exists() -> bool:
    """SQLite makes its file for whoever connects, so ask this first."""
    return connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]).exists()


def applied_migrations() -> set[tuple[str, str]]:
    return set(MigrationRecorder(connection).applied_migrations()) if database_exists() else set()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))
