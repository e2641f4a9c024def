"""The model that scores new studies."""

from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from webapp.commands.shared import open_model

if TYPE_CHECKING:
    from ml.runtime.model import Model


@cache
def worker_model() -> "Model":
    return open_model(settings.ENVIRONMENT.bundle)
