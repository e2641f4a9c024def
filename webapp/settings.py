"""Django and Celery settings, all derived from the environment. Importing them writes nothing."""

from pathlib import Path

from tzlocal import get_localzone_name

from webapp.databases import describe_database
from webapp.environment import read_environment
from webapp.home import Home

ENVIRONMENT = read_environment()
HOME = Home(ENVIRONMENT.home)
_PACKAGE = Path(__file__).parent

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "webapp.accounts",
    "webapp.audit",
    "webapp.peers",
    "webapp.processes",
    "webapp.studies",
]
DATABASES = {"default": describe_database(ENVIRONMENT.database_url, HOME.database)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = HOME.objects
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": {"BACKEND": "webapp.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
TIME_ZONE = get_localzone_name() or "UTC"
USE_I18N = False

ROOT_URLCONF = "webapp.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.middleware.protect_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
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
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # serve from the package, so that there is no collectstatic step

SECRET_KEY = HOME.secret_key()
_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"]
# A portal opened to the network cannot guess its own names, and it builds no link from them.
_ANY_NAME = [] if ENVIRONMENT.bind in ("localhost", "127.0.0.1", "::1") else ["*"]
ALLOWED_HOSTS = _LOOPBACK + (ENVIRONMENT.allowed_hosts or _ANY_NAME)
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = ENVIRONMENT.tls_proxy is not None
SESSION_COOKIE_NAME = "clearlumen_session"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
CSRF_COOKIE_NAME = "clearlumen_csrf"
CSRF_COOKIE_HTTPONLY = True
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
    CELERY_BROKER_TRANSPORT = "webapp.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"folder": HOME.broker}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_BROKER_HEARTBEAT = 0  # a worker that is busy with a video could not answer one
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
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
