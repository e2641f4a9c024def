"""The settings."""

import os
from collections.abc import Iterator
from difflib import get_close_matches

from django.conf import settings

from webapp.config.environment import (
    LOOPBACK,
    PREFIX,
    SECRETS,
    Environment,
)
from webapp.peers.variables import credentials
from webapp.server.doctor.findings import Finding, fine, warning
from webapp.server.metrics import metrics_token

SEE_DOCS = "Correct the variable. docs/reference/settings.md lists them all."


def check_settings() -> Iterator[Finding]:
    known = known_variables()
    for name in sorted(each for each in os.environ.keys() - known if each.startswith(PREFIX)):
        [meant] = get_close_matches(name, known, 1, 0)
        yield warning(f"{name} is not a setting.", f"Remove it, or did you mean {meant}?")
    metrics_token()
    credentials().client_context()
    environment = settings.ENVIRONMENT
    if "*" in settings.ALLOWED_HOSTS:
        yield warning("The portal answers to any host name.", "Set CLEARLUMEN_ALLOWED_HOSTS.")
    if environment.bind not in LOOPBACK and not environment.tls_proxy:
        yield warning(
            "A portal started here would speak plain HTTP to the network.",
            "Put a TLS proxy before it, and name that in CLEARLUMEN_TLS_PROXY.",
        )
    yield fine(f"The node is {environment.ae_title}, and the home is {environment.home}.")


def known_variables() -> set[str]:
    names = [name.upper() for name in Environment.model_fields]
    secrets = [name + end for name in SECRETS for end in ("", "_FILE")]
    return {PREFIX + name for name in names + secrets}
