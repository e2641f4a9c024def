"""Bring Django up on a home that is ready to use."""

import os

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
    """Configure, then migrate."""
    with configure_django().setting_up():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
