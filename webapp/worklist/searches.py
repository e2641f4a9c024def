"""The text of a search stays in the session. Logs and browser histories see only a random key."""

import secrets

from django.contrib.sessions.backends.base import SessionBase

KEPT = 50


def remember(session: SessionBase, text: str) -> str:
    keys = {known: key for key, known in session.get("searches", [])}
    keys[text] = keys.pop(text, None) or secrets.token_hex(4)
    session["searches"] = [[key, known] for known, key in keys.items()][-KEPT:]
    return keys[text]


def recall(session: SessionBase, key: str) -> str | None:
    return dict(session.get("searches", [])).get(key)
