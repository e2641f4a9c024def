import re
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db import connection

from webapp.config import reference
from webapp.config.databases import describe_database
from webapp.config.environment import SettingError, read_environment
from webapp.config.home import Home


def test_defaults_follow_the_contract_and_empty_means_unset(monkeypatch):
    monkeypatch.setenv("CLEARLUMEN_HTTP_PORT", "")
    monkeypatch.setenv("clearlumen_dicom_port", "104")
    found = read_environment()
    assert (found.bind, found.http_port, found.dicom_port) == ("127.0.0.1", 8000, 11112)
    assert (found.ae_title, found.device, found.bundle) == ("CLEARLUMEN", "auto", None)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HTTP_PORT", "eighty"),
        ("DICOM_PORT", "70000"),
        ("AE_TITLE", "SEVENTEEN_LETTERS"),
        ("AE_TITLE", "A\\B"),
        ("DEVICE", "tpu"),
        ("TLS_PROXY", "not an address"),
    ],
)
def test_a_bad_value_is_named_in_one_line(set_variables, name, value):
    with pytest.raises(SettingError, match=rf"\ACLEARLUMEN_{name}: [^\n]+\Z"):
        set_variables(**{name: value})


def test_the_reference_page_is_current():
    written = (Path(__file__).parents[2] / "docs/reference/settings.md").read_text()
    assert written.strip() == reference.page(), "run the command that the page names"


@pytest.mark.parametrize("url", ["mysql://u:secret@h/n", "postgres://u:secret#@h:x/n", "secret"])
def test_a_bad_database_url_does_not_show_its_password(url, tmp_path):
    with pytest.raises(SettingError, match="CLEARLUMEN_DATABASE_URL") as caught:
        describe_database(url, tmp_path)
    assert "secret" not in str(caught.value)


def test_each_home_is_private_and_keeps_its_own_key(tmp_path):
    first, second = Home(tmp_path / "first"), Home(tmp_path / "second")
    first.prepare()
    key = first.secret_key()
    for home in (first, second):
        home.prepare()
    assert first.root.stat().st_mode & 0o777 == 0o700
    assert len(key) >= 50
    assert first.secret_key() == key != second.secret_key()


@pytest.mark.skipif(connection.vendor != "sqlite", reason="the tests run on PostgreSQL")
def test_sqlite_syncs_every_commit(db):
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert cursor.execute("PRAGMA synchronous").fetchone() == (2,)


def test_the_migrations_match_the_models(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out


def test_migrations_import_no_live_code():
    ours = r"^\s*(?:from|import) ((?:webapp|clearlumen|dicom_node|ml)\b\S*)"
    files = list(Path(__file__).parents[2].glob("webapp/*/migrations/*.py"))
    imported = {name for file in files for name in re.findall(ours, file.read_text(), re.M)}
    assert files and [name for name in imported if ".migrations." not in name] == []
