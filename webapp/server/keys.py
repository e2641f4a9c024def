"""Processes that share a database must hold the same keys, even if they share no disk."""

import hmac

from webapp.config.environment import SettingError
from webapp.config.home import KEYS, Home, key_variable
from webapp.jobs.models import KeyPrint


def check_keys(home: Home) -> None:
    """The first process to use a database decides."""
    for name in KEYS:
        ours = _fingerprint(home, name)
        agreed, _ = KeyPrint.objects.get_or_create(name=name, defaults={"fingerprint": ours})
        if agreed.fingerprint != ours:
            raise SettingError(
                f"{key_variable(name)}: this database is used with another {name} key. Set the "
                f"variable to that key, which the first home holds in `{home.key_file(name).name}` "
                "if it was generated. To change the key for all, run "
                f"`clearlumen django accept_key {name}` with the new one."
            )


def accept_key(home: Home, name: str) -> None:
    KeyPrint.objects.update_or_create(name=name, defaults={"fingerprint": _fingerprint(home, name)})


def _fingerprint(home: Home, name: str) -> str:
    return hmac.new(home.key(name).encode(), b"clearlumen key print", "sha256").hexdigest()
