"""Put changes of the CLEARLUMEN_* variables in the trail, without their secrets."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.utils.crypto import salted_hmac

from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.audit.trail import SYSTEM, record
from webapp.common.lock_files import HOST
from webapp.config.environment import PREFIX

SECRET_NAME = re.compile("KEY|SECRET|PASS|PWD|TOKEN|CREDENTIAL")
URL = re.compile(r"(?P<scheme>[\w+]+://)(.*@)?(?P<place>[^?#]*)(?P<query>.*)", re.DOTALL)


def record_variables(
    role: str, variables: Mapping[str, str] = os.environ, host: str = HOST
) -> None:
    """At start-up, if they differ from those that this role last started with on this host.

    A host without an entry, such as a new container, is compared with the role's last anywhere.
    """
    start = f"Variables of the {role} process"
    detail = f"{start} on {host}."
    changes = Event.objects.filter(action=Action.SETTING_CHANGED, actor=SYSTEM).order_by("-at")
    last = changes.filter(detail=detail).first() or changes.filter(detail__startswith=start).first()
    old = last.new if last else None
    new = {
        name: _without_secrets(name, os.fsencode(text).decode(errors="replace"))
        for name, text in variables.items()
        if name.startswith(PREFIX) and text
    }
    if new != (old or {}):
        record(Action.SETTING_CHANGED, SYSTEM, detail=detail, old=old, new=new)


def _without_secrets(name: str, text: str) -> str:
    if name.endswith("_FILE"):
        with suppress(OSError):
            return f"{text} (content {_digest(name, Path(text).read_bytes())})"
    hidden = f"(secret {_digest(name, text)})"
    if SECRET_NAME.search(name):
        return hidden
    if url := URL.fullmatch(text):
        # An @ after a ? may lie inside a password that is given as a parameter.
        place = "" if re.search("[?#].*@", text, re.DOTALL) else url["scheme"] + url["place"]
        return text if place == text else f"{place} {hidden}".strip()
    return hidden if name.endswith("_URL") else text


def _digest(name: str, value: str | bytes) -> str:
    """Short and keyed: it shows that a secret changed, and is no help in guessing it."""
    return salted_hmac(name, value, settings.HOME.key("audit"), algorithm="sha256").hexdigest()[:6]
