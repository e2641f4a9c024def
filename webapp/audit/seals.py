"""The keyed digests. Stored trails depend on every byte of these, so they never change."""

import hmac
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from django.conf import settings

from webapp.config.home import read_secret

SEALED = (
    *("id", "at", "action", "actor", "address", "study_id", "study_uid"),
    *("patient_id", "patient_id_issuer", "patient_name", "detail", "old", "new"),
)
PLACE_LENGTH = 32

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str).encode


class Key:
    def __init__(self, secret: str) -> None:
        self._keyed = hmac.new(secret.encode(), digestmod="sha256")

    def seal(self, values: Sequence[Any], blocks: Sequence[tuple[int, int]] = ()) -> str:
        """What an entry says: the values of SEALED, and the studies that it showed."""
        return self._digest(f"seal {_canonical([values, blocks])}")

    def place(self, number: int, seal: str) -> str:
        return self._digest(f"place {number} {seal}")[:PLACE_LENGTH]

    def link(self, number: int, seal: str, previous: str) -> str:
        """It starts with the place, which tells a moved entry from its innocent neighbours."""
        place = self.place(number, seal)
        return place + self._digest(f"link {place} {previous}")[PLACE_LENGTH:]

    def sign_head(self, number: int, link: str) -> str:
        return self._digest(f"head {number} {link}")

    def _digest(self, text: str) -> str:
        digest = self._keyed.copy()
        digest.update(text.encode())
        return digest.hexdigest()


@cache
def current_key() -> Key:
    """Read once, as it was when start-up checked it against the database."""
    return Key(settings.HOME.key("audit"))


def known_keys() -> list[Key]:
    return [current_key(), *map(Key, _old_secrets())]


def known_secrets() -> list[str]:
    return [settings.HOME.key("audit"), *_old_secrets()]


def _old_secrets() -> list[str]:
    """An empty line would be a key that everybody knows."""
    lines = read_secret("CLEARLUMEN_AUDIT_OLD_KEYS").splitlines()
    return [line.strip() for line in lines if line.strip()]
