"""Settings. Those read from the environment are described in docs/settings.md."""

import os
import re
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from django.utils.functional import SimpleLazyObject

from scattergather.core.installation import load_secret_key
from scattergather.core.mailer_url import parse_mailer_url

env = environ.Env()


def _read_variable(name: str, pattern: str, requirement: str) -> str:
    value = os.environ.get(name, "")
    if not re.fullmatch(pattern, value, re.DOTALL):
        raise ImproperlyConfigured(f"{name} must {requirement}.")
    return value


DATA_DIRECTORY = Path(env.str("SCATTERGATHER_DATA", "") or platformdirs.user_data_dir("scattergather"))
DATA_DIRECTORY = DATA_DIRECTORY.expanduser().resolve()
REDIS_URL = _read_variable("REDIS_URL", "(rediss?://.+)?", "start with redis:// or rediss://")
SCATTER_WORKERS = int(
    _read_variable("SCATTERGATHER_WORKERS", "([1-9][0-9]?)?", "be a number from 1 to 99")
    or max(2, min(4, os.cpu_count() or 1))
)
LOG_LEVEL = (
    _read_variable(
        "SCATTERGATHER_LOG_LEVEL", "(?i)|debug|info|warning|error", "be debug, info, warning or error"
    ).upper()
    or "WARNING"
)

DEBUG = False
# Lazy, so that commands which open no database write nothing to the data directory.
SECRET_KEY: Any = _read_variable(
    "SCATTERGATHER_SECRET_KEY", "(.{50,})?", "be 50 or more random characters"
) or SimpleLazyObject(lambda: load_secret_key(DATA_DIRECTORY))
_other_hosts = _read_variable(
    "SCATTERGATHER_ALLOWED_HOSTS", "[^*/]*", "list host names, with no * and no scheme"
)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *_other_hosts.replace(",", " ").split()]

SITE_URL = _read_variable(
    "SCATTERGATHER_SITE_URL",
    r"((https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d+)?/?)?",
    "be like https://topics.example.org, with no path, and with http only for localhost",
).rstrip("/")
if SITE_URL:
    ALLOWED_HOSTS.append(urlsplit(SITE_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
if SITE_URL.startswith("https"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    SECURE_SSL_HOST = urlsplit(SITE_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Joining the browsers' preload list binds a whole domain for years, so it is its owner's decision.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "scattergather",
    "scattergather.accounts",
    "scattergather.accounts.idempotency",
    "scattergather.classification",
    "scattergather.core.events",
    "scattergather.core.jobs",
    "scattergather.documents",
    "scattergather.embeddings",
    "scattergather.exploration.analyses",
    "scattergather.exploration.annotations",
    "scattergather.exploration.findings",
    "scattergather.exploration.sessions",
    "scattergather.exploration.sharing",
    "scattergather.exploration.steps",
    "scattergather.exploration.visualizations",
    "scattergather.harvesting",
    "scattergather.imports",
    "scattergather.language_models",
    "scattergather.operations",
    "scattergather.publishing",
    "scattergather.topics",
]

MIDDLEWARE = [
    "scattergather.core.web.connections.ReleaseConnectionMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "scattergather.membership.middleware.PageAccessMiddleware",
    "scattergather.publishing.middleware.CustomUriBaseMiddleware",
    "scattergather.accounts.idempotency.middleware.IdempotencyMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "scattergather.urls"

_package = Path(__file__).parent
# A wheel carries templates and static files inside the package, and a checkout beside it.
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "scattergather.core.web.template_filters",
                "scattergather.documents.templatetags.documents",
            ],
            "context_processors": [
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "django.template.context_processors.request",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]

SHARED_STORAGE = _read_variable(
    "SCATTERGATHER_STORAGE", r"(/.+|\w+(\.\w+)+)?", "be an absolute directory path or a storage class"
)
MEDIA_ROOT = Path(SHARED_STORAGE) if SHARED_STORAGE.startswith("/") else DATA_DIRECTORY / "files"
if SHARED_STORAGE and not SHARED_STORAGE.startswith("/"):
    try:
        _options = dict(env.json("SCATTERGATHER_STORAGE_OPTIONS", {}))
    except TypeError, ValueError:
        raise ImproperlyConfigured("SCATTERGATHER_STORAGE_OPTIONS must be a JSON object.") from None
    STORAGES = {**global_settings.STORAGES, "default": {"BACKEND": SHARED_STORAGE, "OPTIONS": _options}}
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
# Each file of a request is held open, so the import page sends a large directory in several requests.
DATA_UPLOAD_MAX_NUMBER_FILES = 200

if _read_variable(
    "DATABASE_URL", "((postgres|postgresql|sqlite)://.+)?", "start with postgres:// or sqlite://"
):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIRECTORY / "scattergather.sqlite3"}
if "sqlite" in _database["ENGINE"]:
    _database["ENGINE"] = "scattergather.core.sqlite"
    _database["OPTIONS"] = {
        # A deferred transaction that later writes fails at once under contention instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
elif not find_spec("psycopg_pool"):
    raise ImproperlyConfigured("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'.")
else:
    _database["OPTIONS"] = {"pool": {"min_size": 1, "max_size": 12}, **_database.get("OPTIONS", {})}
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database}

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 3600
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By username and address together, so that a third party cannot lock a user out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_USERNAME_FORM_FIELD = "username"
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = False
# Browsers share cookies between the ports of localhost, so Django's default names would collide.
SESSION_COOKIE_NAME = "scattergather_session"
CSRF_COOKIE_NAME = "scattergather_csrf"
CSRF_COOKIE_HTTPONLY = True

EMAIL_URL: str = env.str("EMAIL_URL", "")
MAILERS = {"default": parse_mailer_url(EMAIL_URL or "smtp://localhost")}
DEFAULT_FROM_EMAIL: str = env.str("SCATTERGATHER_MAIL_FROM", "scattergather@localhost")

OIDC_ISSUER: str = env.str("SCATTERGATHER_OIDC_ISSUER", "").rstrip("/")
OIDC_NAME: str = env.str("SCATTERGATHER_OIDC_NAME", "your organisation") if OIDC_ISSUER else ""
OIDC_DOMAINS = env.str("SCATTERGATHER_OIDC_DOMAINS", "").lower().replace(",", " ").split()
if OIDC_ISSUER:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    SOCIALACCOUNT_ADAPTER = "scattergather.membership.oidc.OidcAdapter"
    _provider = {
        "provider_id": OIDC_ISSUER,  # So that the users of two providers can never be confused.
        "name": OIDC_NAME,
        "client_id": env.str("SCATTERGATHER_OIDC_CLIENT_ID", ""),
        "secret": env.str("SCATTERGATHER_OIDC_CLIENT_SECRET", ""),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "scattergather.core.web.log_format.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s[%(process)d] %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": LOG_LEVEL},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "celery": {"level": "WARNING"},
        "axes": {"level": "WARNING"},
    },
}
