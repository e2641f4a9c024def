"""The real settings on a temporary home. CLEARLUMEN_DATABASE_URL runs the tests on PostgreSQL."""

from pathlib import Path
from tempfile import TemporaryDirectory

from webapp.config.databases import SQLITE
from webapp.config.home import Home
from webapp.config.settings import *  # noqa: F403
from webapp.config.settings import DATABASES

_folder = TemporaryDirectory(prefix="clearlumen-tests-")
HOME = Home(Path(_folder.name))
HOME.prepare()
SECRET_KEY = HOME.secret_key()
MEDIA_ROOT = HOME.objects
CELERY_BROKER_URL = "embedded"
CELERY_BROKER_TRANSPORT = "webapp.jobs.broker:Transport"
CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": HOME.broker}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # quick
LOGGING_CONFIG = None  # pytest captures the logs
if DATABASES["default"]["ENGINE"] == SQLITE:
    # A file, not memory: the node's threads lock it as they do in use.
    DATABASES["default"] |= {"NAME": HOME.database, "TEST": {"NAME": str(HOME.database)}}
