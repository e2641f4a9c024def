"""Django's description of the database."""

from pathlib import Path
from typing import Any

import dj_database_url

from webapp.config.environment import SettingError

SQLITE = "django.db.backends.sqlite3"
POSTGRESQL = "django.db.backends.postgresql"
WAL_BYTES = 4 << 20  # a longer log is checkpointed, and then cut back to this
DEFAULT_OPTIONS: dict[str, dict[str, Any]] = {
    SQLITE: {
        "init_command": (
            # FULL syncs every commit: we answer Success to a PACS on the strength of one.
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;"
            # See webapp.server.checkpoints.
            f"PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit={WAL_BYTES}"
        ),
        # Writers queue at BEGIN. Without this, one that has already read fails instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    },
    POSTGRESQL: {
        "connect_timeout": 10,
        # A server that vanishes without closing its connections is noticed within a minute.
        "keepalives_idle": 30,
        "keepalives_interval": 10,
        "keepalives_count": 3,
        "tcp_user_timeout": 60_000,
    },
}


def describe_database(url: str | None, embedded: Path) -> dict[str, Any]:
    try:
        database = dict(dj_database_url.parse(url)) if url else {"ENGINE": SQLITE, "NAME": embedded}
        defaults = DEFAULT_OPTIONS[str(database["ENGINE"])]
    except (ValueError, KeyError):
        raise SettingError(
            "CLEARLUMEN_DATABASE_URL: expected postgres://USER:PASSWORD@HOST:PORT/NAME, with "
            "special characters percent-encoded, or sqlite:////PATH"
        ) from None
    given: Any = database.get("OPTIONS", {})
    return database | {"OPTIONS": defaults | given, "CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}
