"""Django and Celery settings, all derived from the environment. Importing them writes nothing."""

import sys
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from tzlocal import get_localzone_name

from webapp.config.databases import describe_database
from webapp.config.environment import LOOPBACK, read_environment
from webapp.config.home import Home, read_secret
from webapp.config.storage import describe_storage

ENVIRONMENT = read_environment()
HOME = Home(ENVIRONMENT.home)
TIME_ZONE = get_localzone_name() or "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "axes",  # first, since it counts a failure before we record it
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "webapp.accounts",
    "webapp.api",
    "webapp.archives",
    "webapp.atna",
    "webapp.audit",
    "webapp.audit_pages",
    "webapp.bundles",
    "webapp.commands",
    "webapp.ehr",
    "webapp.idempotency",
    "webapp.jobs",
    "webapp.labelling",
    "webapp.operations",
    "webapp.peers",
    "webapp.playback",
    "webapp.pulls",
    "webapp.quality",
    "webapp.recalls",
    "webapp.review",
    "webapp.rollout",
    "webapp.server",
    "webapp.studies",
    "webapp.uploads",
    "webapp.worklist",
]

DATABASES = {"default": describe_database(ENVIRONMENT.database_url, HOME.database)}
MEDIA_ROOT = HOME.objects
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": describe_storage(ENVIRONMENT),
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

# However small, an uploaded file is on disk: DICOM and FFmpeg readers take a path.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.TemporaryFileUploadHandler"]

_PACKAGE = Path(__file__).parents[1]

ROOT_URLCONF = "webapp.server.urls"
DESTINATION_TRANSPORT = "webapp.ehr.sending.TRANSPORT"  # for deliveries to a hospital record
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.server.portal.middleware.protect_pages",
    "webapp.idempotency.middleware.ActOnce",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "webapp.accounts.middleware.DenyUnlessAllowed",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "webapp.accounts.navigation.menu",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # serve from the package, so that there is no collectstatic step
WHITENOISE_ALLOW_ALL_ORIGINS = False

SECRET_KEY = HOME.secret_key()
_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
# A portal opened to the network cannot guess its own names, and it builds no link from them.
_ANY_NAME = [] if ENVIRONMENT.bind in LOOPBACK else ["*"]
ALLOWED_HOSTS = _LOOPBACK + (ENVIRONMENT.allowed_hosts or _ANY_NAME)

_HAS_TLS = ENVIRONMENT.tls_proxy is not None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _HAS_TLS
SECURE_REDIRECT_EXEMPT = ["^(healthz|livez|readyz|metrics)$"]  # monitors do not use the proxy
SECURE_HSTS_SECONDS = 365 * 86400 if _HAS_TLS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _HAS_TLS
_COOKIE_PREFIX = "__Host-" if _HAS_TLS else ""  # which no other host of the domain can set

SESSION_ENGINE = "webapp.accounts.sessions"
SESSION_COOKIE_NAME = f"{_COOKIE_PREFIX}clearlumen_session"
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
CSRF_COOKIE_NAME = f"{_COOKIE_PREFIX}clearlumen_csrf"
CSRF_FAILURE_VIEW = "webapp.accounts.middleware.refuse_forgery"
CSRF_COOKIE_HTTPONLY = True
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "study-list"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]

PROVIDER_SECRET = read_secret("CLEARLUMEN_OIDC_CLIENT_SECRET")

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT = ENVIRONMENT.lockout_attempts
AXES_COOLOFF_TIME = timedelta(minutes=ENVIRONMENT.lockout_minutes)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_PARAMETERS = "webapp.accounts.lockout.counted_by"
AXES_USERNAME_CALLABLE = "webapp.accounts.lockout.digest_of_attempt"
AXES_CLIENT_IP_CALLABLE = "webapp.accounts.lockout.no_address"
AXES_LOCKOUT_CALLABLE = "webapp.accounts.lockout.refuse"
# It stores every other field of a refused form.
AXES_SENSITIVE_PARAMETERS = [
    *("username", "next", "csrfmiddlewaretoken"),
    *("old_password", "new_password1", "new_password2"),
]
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

_ROLE = dict(pairwise(sys.argv)).get("--child", "command")
_FORMATTERS: dict[str, dict[str, object]] = {
    "text": {"()": "webapp.config.log_format.TextFormatter"},
    "json": {"()": "webapp.config.log_format.JsonFormatter", "role": _ROLE},
}
_FORMATTER = _FORMATTERS[ENVIRONMENT.log_format]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"ours": _FORMATTER | {"error_text": ENVIRONMENT.log_error_text}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "ours"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "webapp": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        # These quote header values, which may name a patient.
        "pydicom": {"level": "CRITICAL"},
        "highdicom": {"level": "CRITICAL"},
    },
}
