"""Real processes. On PostgreSQL each has a home of its own."""

import os
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import psycopg2
import pytest

from tests.system.installation import CHECKOUT, PATIENCE_S, UNINHERITED
from tests.system.services import PostgreSQL
from tests.webapp.audit.writers import ROUNDS, THREADS


@pytest.mark.parametrize("vendor", ["sqlite", "postgresql"])
def test_concurrent_writers_neither_fork_nor_deadlock(vendor, tmp_path):
    variables = {name: text for name, text in os.environ.items() if not UNINHERITED.match(name)}

    def start(home, *arguments):
        home = tmp_path / (home if vendor == "postgresql" else "home")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        environment = variables | {"CLEARLUMEN_HOME": str(home)}
        command = [sys.executable, *arguments]
        return subprocess.Popen(command, cwd=CHECKOUT, env=environment, **options)

    def end(process):
        output, _ = process.communicate(timeout=PATIENCE_S)
        return process.returncode, output

    with ExitStack() as stack:
        if vendor == "postgresql":
            server = stack.enter_context(PostgreSQL())
            (storage := tmp_path / "storage").mkdir()
            keys = dict.fromkeys(["CLEARLUMEN_AUDIT_KEY", "CLEARLUMEN_SECRET_KEY"], "k" * 32)
            variables |= server.variables | keys | {"CLEARLUMEN_STORAGE_FOLDER": str(storage)}
        names = ["one", "two", "killed"]
        writers = [start(name, "-m", "tests.webapp.audit.writers", name) for name in names]
        assert [end(each) for each in writers] == [(0, ""), (0, ""), (-9, "")]
        status, output = end(start("one", "manage.py", "audit", "verify"))
        assert status == 0, output

        if vendor == "postgresql":
            database = psycopg2.connect(server.url)
            lift = "DROP TRIGGER audit_event_removal ON audit_event"
        else:
            database = sqlite3.connect(tmp_path / "home/clearlumen.sqlite3")
            lift = "DROP TRIGGER audit_event_removal"
        cursor = stack.enter_context(closing(database)).cursor()
        cursor.execute("SELECT count(*) FROM audit_event WHERE action = 'edited' AND actor = 'one'")
        assert cursor.fetchone()[0] == THREADS * ROUNDS * 4 // 5
        if vendor == "postgresql":
            with pytest.raises(psycopg2.IntegrityError, match="append-only"), database:
                cursor.execute("TRUNCATE audit_event CASCADE")
        cursor.execute(lift)
        cursor.execute("DELETE FROM audit_event WHERE number > 100")
        database.commit()
        status, output = end(start("new", "manage.py", "audit", "verify"))
        assert status == 3 and "once reached entry" in output, output
