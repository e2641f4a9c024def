"""Copy SQLite's write-ahead log into the database, at a moment when nobody can commit.

Before 3.51.3, a commit that resets the log just as a checkpoint starts can corrupt the database:
https://sqlite.org/wal.html#walresetbug. So SQLite's own checkpoints, which take no write lock, are
off. The one that it runs as the last connection closes has the database to itself.
"""

from contextlib import closing
from pathlib import Path

from django.db import connection, connections, transaction

from webapp.config.databases import WAL_BYTES


def checkpoint() -> None:
    if connection.vendor != "sqlite":
        return
    connection.ensure_connection()
    # SQLite keeps the log beside the file that a link leads to.
    log = Path(f"{Path(connection.settings_dict['NAME']).resolve()}-wal")
    if not log.exists() or log.stat().st_size <= WAL_BYTES:
        return
    # A connection cannot checkpoint inside its own transaction. FULL and stricter modes would take
    # the write lock themselves, but go on without it when it is busy.
    with (
        closing(connections.create_connection("default")) as other,
        other.cursor() as cursor,
        transaction.atomic(durable=True),
    ):
        cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
