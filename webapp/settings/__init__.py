"""Django and Celery settings, all derived from the environment. Importing them writes nothing."""

from webapp.settings.api import *  # noqa: F403
from webapp.settings.backends import *  # noqa: F403
from webapp.settings.logs import *  # noqa: F403
from webapp.settings.site import *  # noqa: F403
from webapp.settings.web import *  # noqa: F403
