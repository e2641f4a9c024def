"""The settings."""

import os
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module

from django.conf import settings
from pydantic import BaseModel

from webapp.environment import PREFIX, SettingError, read_variables
from webapp.operations.doctor.findings import Finding, fault, fine, warning
from webapp.operations.metrics import metrics_token
from webapp.peers.variables import credentials
from webapp.processes.duties import duties

SEE_DOCS = "Correct the variable. docs/server.md leads to all of them."
SECRETS = (
    *("SECRET_KEY", "AUDIT_KEY", "AUDIT_OLD_KEYS"),
    *("S3_ACCESS_KEY", "S3_SECRET_KEY", "METRICS_TOKEN"),
)


def check_settings() -> Iterator[Finding]:
    duties()  # each app declares its variables in the modules that use them
    import_module(settings.ROOT_URLCONF)
    import_module("webapp.processes.posts")
    known = {PREFIX + name + end for name in SECRETS for end in ("", "_FILE")}
    for model in filter(_declares_variables, BaseModel.__subclasses__()):
        known.update(PREFIX + name.upper() for name in model.model_fields)
        try:
            read_variables(model)
        except SettingError as error:
            yield fault(error, SEE_DOCS)
    for name in sorted(each for each in os.environ.keys() - known if each.startswith(PREFIX)):
        [meant] = get_close_matches(name, known, 1, 0)
        yield warning(f"{name} is not a setting.", f"Remove it, or did you mean {meant}?")
    metrics_token()
    credentials().for_calling()
    environment = settings.ENVIRONMENT
    if environment.bind not in ("localhost", "127.0.0.1", "::1") and "*" in settings.ALLOWED_HOSTS:
        yield warning("The portal answers to any host name.", "Set CLEARLUMEN_ALLOWED_HOSTS.")
    if environment.bind not in ("localhost", "127.0.0.1", "::1") and not (
        settings.SESSION_COOKIE_SECURE
    ):
        yield warning(
            "A portal started here would speak plain HTTP to the network.",
            "Put a TLS proxy before it, and name that in CLEARLUMEN_TLS_PROXY.",
        )
    yield fine(f"The node is {environment.ae_title}, and the home is {environment.home}.")


def _declares_variables(model: type[BaseModel]) -> bool:
    is_named_so = model.__name__.endswith(("Variables", "Environment", "Collector"))
    return is_named_so and model.__module__.startswith("webapp.")
