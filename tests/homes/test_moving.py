"""Backup and restore by the real commands, compared through the databases' own drivers."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, date, datetime
from uuid import UUID

import psycopg2
import pytest

from tests.homes.samples import RELEASES, check_whole, unpacked
from tests.homes.visitor import Visitor
from tests.needs import program
from tests.system.installation import Site
from tests.system.services import PostgreSQL, SeaweedFS
from webapp.operations.backups.tables import LEFT_OUT

UNCOMPARED = {*LEFT_OUT, "django_migrations", "sqlite_sequence"}
TABLES = {
    sqlite3: "SELECT name FROM sqlite_master WHERE type = 'table'",
    psycopg2: "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
}


def comparable(value):
    """As SQLite holds it, but with JSON parsed."""
    match value:
        case datetime():
            return str(value.astimezone(UTC).replace(tzinfo=None))
        case date():
            return str(value)
        case str() if value[:1] in ("[", "{"):
            return json.loads(value)
        case str() if len(value) == 36 and value.count("-") == 4:
            return UUID(value).hex
    return value


def tables_of(site):
    url = site.environment.get("CLEARLUMEN_DATABASE_URL")
    driver, tables = psycopg2 if url else sqlite3, {}
    with closing(driver.connect(url or site.home / "clearlumen.sqlite3")) as database:
        cursor = database.cursor()
        cursor.execute(TABLES[driver])
        for table in {name for (name,) in cursor.fetchall()} - UNCOMPARED:
            cursor.execute(f"SELECT * FROM {table}")
            columns = [each[0] for each in cursor.description]
            rows = [dict(zip(columns, map(comparable, row), strict=True)) for row in cursor]
            tables[table] = sorted(rows, key=lambda row: (row.get("id", 0), str(row)))
    return tables


def files_in(folder):
    found = {str(each.relative_to(folder)): each for each in folder.rglob("*") if each.is_file()}
    return {name: digest(each.read_bytes()) for name, each in found.items()}


def objects_in(bucket):
    names = [name for name in bucket.names() if not name.startswith("audit-heads/")]
    bodies = (bucket.client.get_object(Bucket=bucket.bucket, Key=name)["Body"] for name in names)
    return {name: digest(body.read()) for name, body in zip(names, bodies, strict=True)}


def digest(content):
    return hashlib.sha256(content).hexdigest()


def check_same_tables(source, target):
    before, after = tables_of(source), tables_of(target)
    kept = before["audit_event"]
    added = after["audit_event"][len(kept) :]
    assert [each["action"] for each in added] == ["restored", "faults-acknowledged"]
    assert after == before | {"audit_event": kept + added}
    assert before["studies_report"] and before["labelling_answer"] and before["review_draft"]


def lasting(objects):
    return {name: each for name, each in objects.items() if not name.startswith("playback/")}


def new_site(folder, variables=None):
    folder.mkdir()
    site = Site(folder)
    site.environment |= variables or {}
    return site


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The newest sample, backed up into `fresh` while its portal runs."""
    site = unpacked(RELEASES[-1], tmp_path_factory.mktemp("source"))
    with site.serving("serve", "--only", "portal"):
        Visitor(site.url).page("/")
        site.run("backup", "fresh")
    return site


@pytest.fixture(scope="module")
def postgresql():
    with PostgreSQL() as server:
        yield server


def test_moving_to_postgresql_and_s3_and_back_keeps_every_row_and_object(
    source, postgresql, tmp_path
):
    objects = lasting(files_in(source.home / "objects"))
    with SeaweedFS() as bucket:
        moved = new_site(tmp_path / "moved", postgresql.variables | bucket.variables)
        moved.run("restore", source.folder / "fresh")
        check_same_tables(source, moved)
        assert objects_in(bucket) == objects
        moved.run("backup", "fresh")
    back = new_site(tmp_path / "back")
    back.run("restore", moved.folder / "fresh")
    check_same_tables(moved, back)
    assert files_in(back.home / "objects") == objects


def test_a_backup_of_an_old_schema_is_loaded_and_then_migrated(postgresql, tmp_path):
    old = unpacked(RELEASES[0], tmp_path / "old")
    before = tables_of(old)
    old.run("backup", "fresh")
    assert tables_of(old) == before
    with closing(psycopg2.connect(postgresql.url)) as server:
        server.autocommit = True
        server.cursor().execute("CREATE DATABASE upgraded")
    url = f"{postgresql.url.rpartition('/')[0]}/upgraded"
    site = new_site(tmp_path / "new", {"CLEARLUMEN_DATABASE_URL": url})
    site.run("restore", old.folder / "fresh")
    check_whole(site, old)


def test_only_the_database_moves_if_the_home_stays(source, tmp_path):
    site = Site(tmp_path)
    shutil.copytree(source.home, site.home)
    assert "audit key is not in it" in site.run("backup", "b", "--no-objects", "--no-keys").stdout
    site.environment["CLEARLUMEN_DATABASE_URL"] = f"sqlite:///{tmp_path}/other.sqlite3"
    assert "The audit trail verifies" in site.run("restore", "b").stdout


def test_sha256sum_can_check_a_backup_that_only_its_owner_can_read(source):
    [backup] = (source.folder / "fresh").glob("2*")
    subprocess.run([program("sha256sum"), "--quiet", "-c", "SHA256SUMS"], cwd=backup, check=True)
    assert not any(each.stat().st_mode & 0o077 for each in [backup, *backup.rglob("*")])


KILLED_ONCE_LOADED = (
    "import os, runpy, sys; sys.path.insert(0, os.path.dirname(manage := sys.argv.pop(1)));"
    "import webapp.server.startup; webapp.server.startup.start_django = lambda: os._exit(9);"
    "runpy.run_path(manage, run_name='__main__')"
)


def test_a_killed_restore_is_in_the_trail_runs_again_and_names_lost_passwords(tmp_path):
    first, site = new_site(tmp_path / "first"), new_site(tmp_path / "second")
    web = ("--url", "https://127.0.0.1/dicom-web", "--secret-stdin")
    first.run("peer", "add", "ARCHIVE", *web, stdin="token")
    first.run("backup", backups := tmp_path / "backups")
    site.environment["CLEARLUMEN_SECRET_KEY"] = "another key" * 3
    python, manage = usual = site.program
    site.program = (python, "-c", KILLED_ONCE_LOADED, manage)
    assert site.run("restore", backups, check=False).returncode == 9
    assert tables_of(site)["audit_event"][-1]["action"] == "restored"
    site.program = usual
    again = site.run("restore", backups)
    assert "The audit trail verifies" in again.stdout
    assert "ARCHIVE was stored under another CLEARLUMEN_SECRET_KEY" in again.stderr
    actions = [each["action"] for each in tables_of(site)["audit_event"]]
    assert (actions.count("restored"), actions[-1]) == (1, "faults-acknowledged")


def test_a_restore_overwrites_nothing(source):
    before = tables_of(source)
    assert "overwrites nothing" in source.run("restore", "fresh", check=False).stderr
    assert tables_of(source) == before


def test_a_damaged_backup_or_a_wrong_key_is_refused_before_anything_is_written(source, tmp_path):
    site = Site(tmp_path)
    site.environment["CLEARLUMEN_AUDIT_KEY"] = "another key" * 3
    shutil.copytree(source.folder / "fresh", tmp_path / "copy")
    assert "another audit key" in site.run("restore", "copy", check=False).stderr
    damaged = next((tmp_path / "copy").rglob("*.dcm"))
    damaged.write_bytes(damaged.read_bytes()[:-1])
    assert f"{damaged.name} is missing or has" in site.run("restore", "copy", check=False).stderr
    assert not site.home.exists()
