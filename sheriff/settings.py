"""Django and Celery settings. docs/operating.md lists the environment variables."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE

from sheriff import variables
from sheriff.datadir import data_dir, last_site_url, secret_key, sqlite_file

django_stubs_ext.monkeypatch()  # Lets annotations subscript Django's classes.

env = environ.Env()
PACKAGE_DIR = Path(__file__).parent
DATA_DIR = data_dir()
SECRET_KEY = variables.given_key(env.str("SHERIFF_SECRET_KEY", "")) or secret_key(DATA_DIR)
DEMO = env.bool("SHERIFF_DEMO", False)

# Links that leave the site, in bugs and notices, are built from this and never from a request's Host header.
PUBLIC_URL = variables.public_url(env.str("SHERIFF_PUBLIC_URL", ""))
_bind = env.str("SHERIFF_BIND", "")
SITE_URL = PUBLIC_URL or (f"http://{_bind}" if _bind else last_site_url(DATA_DIR) or "http://127.0.0.1:8000")
_inner_hosts = ["localhost", "127.0.0.1", "[::1]", *env.str("SHERIFF_INTERNAL_HOSTS", "").replace(",", " ").split()]
ALLOWED_HOSTS = [urlsplit(PUBLIC_URL).hostname, *_inner_hosts] if PUBLIC_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, urlsplit(PUBLIC_URL).netloc
    # Probes come past the proxy. And curl takes a redirect for success, so an upload would be lost unnoticed.
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$", r"^api/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Where the scheduler that `sheriff runner` joins listens, while there are reruns for runners.
RUNNER_BIND = variables.runner_bind(env.str("SHERIFF_RUNNER_BIND", "") or "127.0.0.1:8786")
WEB_PROCESSES = variables.whole_number("WEB_CONCURRENCY", 2, least=1)

INSTALLED_APPS = [
    "sheriff",
    "abtests",
    "alerts",
    "ingest",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "ingest.privacy.hide_addresses",
]
ROOT_URLCONF = "sheriff.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
TIME_ZONE = "UTC"
USE_I18N = False

DATABASES: dict[str, dict[str, Any]] = {
    "default": variables.postgresql(url)
    if (url := env.str("DATABASE_URL", ""))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": sqlite_file(DATA_DIR)}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # Writers queue up instead of failing, and an acknowledged upload survives a power cut.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-32000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
PASSWORD_RESET_TIMEOUT = 24 * 3600
ACCOUNT_EMAIL_VERIFICATION = "none"  # An address never signs anyone in.
ACCOUNT_UNIQUE_EMAIL = False
SOCIALACCOUNT_ADAPTER = "sheriff.accounts.providers.Adapter"
SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, object]] = {}
if _client := env.str("SHERIFF_GITHUB_CLIENT_ID", ""):
    SOCIALACCOUNT_PROVIDERS["github"] = {"APP": {"client_id": _client, "secret": env.str("SHERIFF_GITHUB_SECRET")}}
    if _enterprise := env.str("SHERIFF_GITHUB_URL", ""):
        SOCIALACCOUNT_PROVIDERS["github"]["GITHUB_URL"] = _enterprise
if _client := env.str("SHERIFF_OIDC_CLIENT_ID", ""):
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "OAUTH_PKCE_ENABLED": True,
        "APP": {
            "provider_id": "oidc",
            "name": env.str("SHERIFF_OIDC_NAME", "") or "single sign-on",
            "client_id": _client,
            "secret": env.str("SHERIFF_OIDC_SECRET"),
            "settings": {"server_url": env.str("SHERIFF_OIDC_URL").rstrip("/")},
        },
    }
INSTALLED_APPS += [f"allauth.socialaccount.providers.{name}" for name in SOCIALACCOUNT_PROVIDERS]
STRATEGIES = env.str("SHERIFF_STRATEGIES", "")
METRICS_TOKEN = env.str("SHERIFF_METRICS_TOKEN", "")
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # A bulk action names each alert.
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "style-src": [SELF, UNSAFE_INLINE],  # Bokeh styles its figures inline.
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Assets are served straight from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
_bokeh = find_spec("bokeh")  # Importing it would cost each process 40 MB.
assert _bokeh and _bokeh.origin
STATICFILES_DIRS = [("bokeh", Path(_bokeh.origin).parent / "server" / "static" / "js")]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600

# For each caller, in each web process.
REQUESTS_PER_MINUTE = variables.whole_number("SHERIFF_REQUESTS_PER_MINUTE", 20_000, least=1)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "ingest.api.auth.BearerAuthentication",
        "ingest.api.auth.CookieAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["ingest.api.auth.IsKnown"],
    "DEFAULT_THROTTLE_CLASSES": ["ingest.api.throttle.RateLimit"],
    "NUM_PROXIES": variables.whole_number("SHERIFF_PROXIES", 1 if PUBLIC_URL.startswith("https:") else 0, least=0),
    "DEFAULT_PARSER_CLASSES": ["ingest.api.bodies.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["ingest.api.bodies.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "ingest.api.bodies.AlwaysJSON",
    "DEFAULT_METADATA_CLASS": None,  # The schema describes the API, so OPTIONS does not.
    "DEFAULT_PAGINATION_CLASS": "ingest.api.paging.IdPages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "ingest.api.errors.error_response",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Sheriff",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["ingest.api.auth.IsKnown"],
    "SCHEMA_PATH_PREFIX": r"/api/v1(/projects/\{project\})?",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay inline. Named after their fields, such as `status`, they would collide.
}

# The database holds the work that is owed. A message only wakes a worker, so losing one is harmless.
CELERY_BROKER_URL = variables.broker_url(env.str("CELERY_BROKER_URL", "")) or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object] = {
    "socket_timeout": 5,
    "socket_connect_timeout": 1,
    "max_retries": 0,
}
if CELERY_BROKER_URL == "filesystem://localhost":
    CELERY_BROKER_TRANSPORT = "sheriff.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {"data_folder_in": str(DATA_DIR / "queue"), "polling_interval": 0.1}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_DEFAULT_QUEUE = "sheriff"
CELERY_WORKER_POOL = "threads"
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "sheriff.logs.WithoutSecrets"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": variables.log_level(env.str("SHERIFF_LOG_LEVEL", "") or "WARNING")},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # `views.bad_request` says what to do about it.
        # Below this level they write out addresses and payloads, and a webhook's address is its credential.
        **{name: {"level": "WARNING"} for name in ("apprise", "httpcore", "httpx", "urllib3")},
    },
}
