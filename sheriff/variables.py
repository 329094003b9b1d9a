"""Checks the environment variables whose mistakes would otherwise show late, or weaken the site unnoticed."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

SHORTEST_KEY = 50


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
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must be like postgres://USER:PASSWORD@HOST/NAME, or unset for SQLite.")
    return environ.Env.db_url_config(url)
