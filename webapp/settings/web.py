"""Pages, sessions and sign-in."""

from datetime import timedelta
from pathlib import Path

from webapp.accounts.variables import LOOPBACK, Limits, Provider
from webapp.config.environment import read_variables
from webapp.config.home import read_secret
from webapp.settings import site
from webapp.settings.site import ENVIRONMENT, HOME

_PACKAGE = Path(__file__).parents[1]

ROOT_URLCONF = "webapp.server.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "webapp.server.middleware.protect_pages",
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

LIMITS = read_variables(Limits)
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

PROVIDER = read_variables(Provider)
PROVIDER_SECRET = read_secret("CLEARLUMEN_OIDC_CLIENT_SECRET")

# Axes comes first, since it counts a failure before we record it.
INSTALLED_APPS = ["axes", *site.INSTALLED_APPS, "webapp.idempotency"]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AXES_FAILURE_LIMIT = LIMITS.lockout_attempts
AXES_COOLOFF_TIME = timedelta(minutes=LIMITS.lockout_minutes)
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
