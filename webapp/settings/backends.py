"""The database, the object storage and the broker."""

from webapp.config.databases import describe_database
from webapp.config.storage import describe_storage
from webapp.settings.site import ENVIRONMENT, HOME

DATABASES = {"default": describe_database(ENVIRONMENT.database_url, HOME.database)}
MEDIA_ROOT = HOME.objects
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": describe_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

# A message only wakes a worker, so a lost one costs seconds and no result needs a backend.
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object]
if ENVIRONMENT.broker_url:
    CELERY_BROKER_URL = ENVIRONMENT.broker_url
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
    }
else:
    CELERY_BROKER_URL = "embedded"  # never resolved, but kombu warns without a host
    CELERY_BROKER_TRANSPORT = "webapp.jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": HOME.broker}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_HEARTBEAT = 0  # a decoder may hold Python's global lock for longer than one
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
