"""This installation, and the apps that it runs."""

from tzlocal import get_localzone_name

from webapp.config.environment import read_environment
from webapp.config.home import Home

ENVIRONMENT = read_environment()
HOME = Home(ENVIRONMENT.home)
TIME_ZONE = get_localzone_name() or "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "webapp.accounts",
    "webapp.api",
    "webapp.audit",
    "webapp.bundles",
    "webapp.jobs",
    "webapp.labelling",
    "webapp.operations",
    "webapp.peers",
    "webapp.playback",
    "webapp.server",
    "webapp.pulls",
    "webapp.quality",
    "webapp.review",
    "webapp.studies",
    "webapp.uploads",
    "webapp.worklist",
]
