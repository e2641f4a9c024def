"""Fixtures that let each test start with an empty audit trail. The product has no such switch."""

import shutil
from contextlib import contextmanager

import pytest
from django.conf import settings
from django.db import connection

SQLITE = "SELECT 'DROP TRIGGER ' || name, sql FROM sqlite_master WHERE type = 'trigger' AND name"
POSTGRESQL = """
    SELECT 'ALTER TABLE ' || tgrelid::regclass || ' DISABLE TRIGGER ' || tgname,
           'ALTER TABLE ' || tgrelid::regclass || ' ENABLE ALWAYS TRIGGER ' || tgname
    FROM pg_trigger WHERE tgname"""


@contextmanager
def unguarded():
    """Take the trail's triggers off for a while, as only the owner of the database can."""
    triggers = SQLITE if connection.vendor == "sqlite" else POSTGRESQL
    with connection.cursor() as cursor:
        cursor.execute(f"{triggers} LIKE 'audit%'")
        statements = cursor.fetchall()
        for off, _ in statements:
            cursor.execute(off)
        try:
            yield cursor
        finally:
            for _, on in statements:
                cursor.execute(on)


@pytest.fixture(autouse=True, scope="session")
def flushable_trail():
    with pytest.MonkeyPatch.context() as patch:
        operations = type(connection.ops)
        patch.setattr(operations, "execute_sql_flush", unguarded()(operations.execute_sql_flush))
        yield


@pytest.fixture(autouse=True)
def no_earlier_head():
    shutil.rmtree(settings.HOME.root / "audit-heads", ignore_errors=True)
