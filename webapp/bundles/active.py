"""The model that scores new studies."""

from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings

from webapp.bundles.registry import remember
from webapp.commands.shared import open_model

if TYPE_CHECKING:
    from ml.runtime.model import Model

_open_once = cache(open_model)


def worker_model() -> "Model":
    model = _open_once(settings.ENVIRONMENT.bundle)
    remember(model.bundle)
    return model
