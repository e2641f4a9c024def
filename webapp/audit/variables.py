"""Put changes of the CLEARLUMEN_* variables in the trail, without their secrets."""

import os
import re
from collections.abc import Mapping

from django.conf import settings
from django.utils.crypto import salted_hmac

from webapp.audit.actions import Action
from webapp.audit.models import Event
from webapp.audit.trail import SYSTEM, record
from webapp.environment import PREFIX

SECRET_NAME = re.compile("KEY|SECRET|PASS|PWD|TOKEN|CREDENTIAL")
URL = re.compile(r"(?P<scheme>[\w+]+://)(.*@)?(?P<place>[^?#]*)(?P<query>.*)", re.DOTALL)


def record_variables(role: str, variables: Mapping[str, str] = os.environ) -> None:
    """At start-up, if they differ from those that a process of this role last started with."""
    detail = f"Variables of the {role} process."
    earlier = Event.objects.filter(action=Action.SETTING_CHANGED, actor=SYSTEM, detail=detail)
    old = earlier.order_by("-at").values_list("new", flat=True).first()
    new = {
        name: _without_secrets(name, os.fsencode(text).decode(errors="replace"))
        for name, text in variables.items()
        if name.startswith(PREFIX) and text
    }
    if new != (old or {}):
        record(Action.SETTING_CHANGED, SYSTEM, detail=detail, old=old, new=new)


def _without_secrets(name: str, text: str) -> str:
    """A short keyed digest shows that a secret changed, and is no help in guessing it."""
    digest = salted_hmac(name, text, settings.HOME.key("audit"), algorithm="sha256").hexdigest()
    hidden = f"(secret {digest[:6]})"
    if SECRET_NAME.search(name) and not name.endswith("_FILE"):
        return hidden
    if url := URL.fullmatch(text):
        # An @ after a ? may lie inside a password that is given as a parameter.
        place = "" if re.search("[?#].*@", text, re.DOTALL) else url["scheme"] + url["place"]
        return text if place == text else f"{place} {hidden}".strip()
    return hidden if name.endswith("_URL") else text
