import pytest
from django.core.management import call_command

from webapp.config.environment import SettingError
from webapp.config.home import KEYS, Home, key_variable
from webapp.server.keys import check_keys

KEY = "k" * 32


def prepared(folder):
    home = Home(folder)
    home.prepare()
    return home


def test_homes_that_disagree_are_refused_until_they_are_given_the_keys(db, tmp_path, monkeypatch):
    first, second = prepared(tmp_path / "first"), prepared(tmp_path / "second")
    check_keys(first)
    for name in KEYS:
        with pytest.raises(SettingError, match=key_variable(name)) as refusal:
            check_keys(second)
        assert first.key(name) not in str(refusal.value)
        monkeypatch.setenv(f"{key_variable(name)}_FILE", str(first.key_file(name)))
    check_keys(second)


def test_a_new_key_can_be_accepted(db, settings, monkeypatch):
    check_keys(settings.HOME)
    monkeypatch.setenv("CLEARLUMEN_SECRET_KEY", KEY)
    call_command("accept_key", "secret")
    check_keys(settings.HOME)
    monkeypatch.delenv("CLEARLUMEN_SECRET_KEY")
    with pytest.raises(SettingError):
        check_keys(settings.HOME)


def test_a_given_key_is_not_written_to_the_home(tmp_path, monkeypatch):
    (tmp_path / "key").write_text(f"\ufeff{KEY}\r\n")
    monkeypatch.setenv("CLEARLUMEN_SECRET_KEY_FILE", str(tmp_path / "key"))
    home = prepared(tmp_path / "home")
    assert home.secret_key() == KEY
    assert not home.key_file("secret").exists()


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"": "short"}, "at least 32"),
        ({"_FILE": "missing"}, "No such file"),
        ({"_FILE": "empty"}, "is empty"),
        ({"": KEY, "_FILE": "empty"}, "both set"),
    ],
)
def test_a_bad_key_is_refused(tmp_path, monkeypatch, variables, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").touch()
    for ending, value in variables.items():
        monkeypatch.setenv(f"CLEARLUMEN_SECRET_KEY{ending}", value)
    with pytest.raises(SettingError, match=cause):
        prepared(tmp_path / "home")
