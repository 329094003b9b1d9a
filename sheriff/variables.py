"""Checks the environment variables whose mistakes would otherwise show late, or weaken the site unnoticed."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from kombu.transport import TRANSPORT_ALIASES

from abtests.execution.orders import host_and_port
from ingest.errors import InputError

SHORTEST_KEY = 50
ESCAPES = "In a password, write / as %2F, ? as %3F and # as %23."
LOG_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR")


def public_url(given: str) -> str:
    try:
        parts = urlsplit(given.strip().lower().rstrip("/"))
        _ = parts.port  # Reading it checks it.
    except ValueError as error:
        raise ImproperlyConfigured(f"SHERIFF_PUBLIC_URL has a mistaken host or port: {error}.") from None
    origin = f"{parts.scheme}://{parts.netloc}" if given else ""
    if given and not (parts.scheme in ("http", "https") and parts.hostname and parts.geturl() == origin):
        raise ImproperlyConfigured("SHERIFF_PUBLIC_URL must be like https://perf.example.org, with no path.")
    return origin


def given_key(given: str) -> str:
    """Whoever guesses it can sign the link that creates an administrator."""
    if 0 < len(given) < SHORTEST_KEY:
        raise ImproperlyConfigured(
            f"SHERIFF_SECRET_KEY needs {SHORTEST_KEY} or more random characters. `openssl rand -hex 32` makes one."
        )
    return given


def postgresql(url: str) -> dict[str, Any]:
    form = "DATABASE_URL must be like postgres://USER:PASSWORD@HOST/NAME, or unset for SQLite."
    try:
        config = environ.Env.db_url_config(url) if url.startswith(("postgres://", "postgresql://")) else {}
    except ValueError:  # Its message may quote the password.
        raise ImproperlyConfigured(f"{form} {ESCAPES}") from None
    if not config.get("NAME"):
        raise ImproperlyConfigured(form)
    return config


def broker_url(given: str) -> str:
    form = "CELERY_BROKER_URL must be like redis://HOST/0 or amqp://HOST, or unset."
    if given and re.split("[:+]", given)[0] not in TRANSPORT_ALIASES:
        raise ImproperlyConfigured(form)
    try:
        _ = urlsplit(given.partition(";")[0]).port  # Celery takes a list of them.
    except ValueError:
        raise ImproperlyConfigured(f"{form} {ESCAPES}") from None
    return given


def runner_bind(given: str) -> str:
    try:
        host_and_port(given)
    except InputError as error:
        raise ImproperlyConfigured(f"SHERIFF_RUNNER_BIND: {error}") from None
    return given


def log_level(given: str) -> str:
    if given.upper() not in LOG_LEVELS:
        raise ImproperlyConfigured(f"SHERIFF_LOG_LEVEL must be one of {', '.join(LOG_LEVELS)}, not {given!r}.")
    return given.upper()


def whole_number(name: str, default: int, least: int) -> int:
    given = os.environ.get(name, "").strip() or str(default)
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a number from {least} up, in digits alone, not {given!r}.")
    return int(given)
