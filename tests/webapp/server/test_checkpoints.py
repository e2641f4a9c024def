import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection
from django.db.backends.signals import connection_created

from webapp.config.databases import WAL_BYTES
from webapp.jobs.models import KeyPrint
from webapp.server.checkpoints import checkpoint

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="the tests run on PostgreSQL")


def test_the_log_is_copied_only_while_nobody_can_commit_and_stays_short(transactional_db):
    database, rivals = Path(connection.settings_dict["NAME"]), []

    def try_to_write(statement):
        if "checkpoint(" in statement:
            with closing(sqlite3.connect(database, timeout=0)) as rival:
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    rival.execute("BEGIN IMMEDIATE")
                rivals.append("kept out")

    def watch(connection, **_):
        connection.connection.set_trace_callback(try_to_write)

    KeyPrint.objects.create(name="long", fingerprint="a mark " * (WAL_BYTES // 4))
    KeyPrint.objects.create(name="short")
    assert b"a mark" not in database.read_bytes()  # SQLite ran no checkpoint of its own
    connection_created.connect(watch)
    try:
        checkpoint()
    finally:
        connection_created.disconnect(watch)
    assert rivals == ["kept out"]
    assert b"a mark" in database.read_bytes()
    KeyPrint.objects.create(name="next")
    assert Path(f"{database}-wal").stat().st_size <= WAL_BYTES
