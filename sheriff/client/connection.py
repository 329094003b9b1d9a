"""Requests to a Sheriff server, with retries, and errors that carry their exit status."""

import json
import os
import random
import re
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import URLError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import Request

import click

from ingest.display import visible
from ingest.errors import InputError
from sheriff.cli.exits import CannotTell
from sheriff.client.terminal import warn
from sheriff.client.transport import exchange

RETRIES = 6  # About 20 s in all, which outlasts a restart of the server.
MAX_RETRY_AFTER_SECONDS = 300
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}

Query = Mapping[str, str | int | None]


class Refused(InputError):
    """The server will not take this request, however often it is sent. Exit status 2."""

    def __init__(self, message: str, status: int, field: str | None = None) -> None:
        super().__init__(visible(message))
        self.status = status
        self.field = field


class Unreachable(CannotTell):
    """No usable answer came, after retries. Exit status 3."""


class Reply(NamedTuple):
    status: int
    body: Any


class _PassingFault(Exception):
    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(visible(reason))
        self.retry_after = retry_after


@dataclass(frozen=True)
class Connection:
    """One project on a server. Requests are repeated after a passing fault, so each must be safe to repeat."""

    url: str
    token: str = field(repr=False)
    project: str
    retries: int = RETRIES
    sleep: Callable[[float], object] = time.sleep

    @classmethod
    def from_environment(cls, project: str, retries: int = RETRIES) -> "Connection":
        url, token = (os.environ.get(name, "").strip() for name in ("SHERIFF_URL", "SHERIFF_TOKEN"))
        if not token:
            raise InputError(
                f"SHERIFF_TOKEN is not set{'' if url else ', nor is SHERIFF_URL'}, so nothing was sent. "
                "`sheriff token create PROJECT --role upload` on the server makes a token. "
                "A fork's pull request gets no secrets: save its results as an artifact, "
                "and upload them from a trusted job with --pull-request."
            )
        if not url:
            raise InputError("SHERIFF_URL is not set. It is the server's address, such as https://sheriff.example.com.")
        if not re.fullmatch(r"[!-~]+", token):
            raise InputError("SHERIFF_TOKEN has spaces or other characters that no token has.")
        if not _is_server_address(url):
            raise InputError(
                "SHERIFF_URL must be the server's address, such as https://sheriff.example.com, "
                "with no user name, password or query."
            )
        return cls(url.rstrip("/").removesuffix("/api/v1"), token, project, retries)

    def in_own_project(self) -> "Connection":
        """A token belongs to one project, so that need not be named."""
        return self if self.project else replace(self, project=self.get("")["results"][0]["name"])

    def get(self, path: str, query: Query | None = None) -> Any:
        return self.request("GET", path, query).body

    def post_json(self, path: str, document: object, query: Query | None = None) -> Reply:
        return self.request("POST", path, query, json.dumps(document).encode(), "application/json")

    def request(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: bytes | None = None,
        content_type: str = "application/octet-stream",
    ) -> Reply:
        """`path` is below the project, such as "results/". Empty parameters are left out."""
        given = {name: value for name, value in (query or {}).items() if value not in (None, "")}
        project = quote(self.project, safe="", errors="replace")
        below = f"{project}/{path}" if project else ""  # With no project, it is the list of them.
        address = f"{self.url}/api/v1/projects/{below}?{urlencode(given, errors='replace')}".rstrip("?")
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json", "User-Agent": "sheriff"}
        if body is not None:
            headers["Content-Type"] = content_type
        failures = 0
        while True:
            try:
                return self._send(Request(address, body, headers, method=method))
            except _PassingFault as fault:
                if failures >= self.retries or fault.retry_after > MAX_RETRY_AFTER_SECONDS:
                    asked = f" It asks for a wait of {fault.retry_after:.0f} s." if fault.retry_after else ""
                    raise Unreachable(f"Gave up on {self.url}: {fault}.{asked}") from fault
                # The jitter keeps the shards of one CI run from coming back together.
                wait = max(fault.retry_after, min(2 ** (failures - 1), 8) * random.uniform(0.7, 1))
                warn(f"{self.url}: {fault}. Trying again in {wait:.1f} s.")
                self.sleep(wait)
                failures += 1

    def _send(self, request: Request) -> Reply:
        try:
            status, headers, content = exchange(request)
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise Unreachable(
                    f"Cannot trust {self.url}: {cause.verify_message}. SSL_CERT_FILE can name your own authority."
                ) from error
            raise _PassingFault(getattr(cause, "strerror", None) or str(cause)) from error
        body = None
        with suppress(ValueError):
            body = json.loads(content)
        if status == 204 or (status < 300 and isinstance(body, dict | list)):
            return Reply(status, body)
        details = body if isinstance(body, dict) else {}
        message = str(details.get("error") or "")
        if status in PASSING_STATUSES or status > 505:  # Proxies have statuses of their own for a server that is down.
            raise _PassingFault(f"HTTP {status} {message}".rstrip(". "), _seconds_to_wait(headers["Retry-After"]))
        if 300 <= status < 400:
            target = (headers["Location"] or "").partition("?")[0].partition("/api/v1/")[0]
            raise Refused(f"{self.url} redirects to {target}. Set SHERIFF_URL to the server's own address.", status)
        if status == 413 and not message:
            message = "A proxy in front of the server refused the request as too large (HTTP 413)."
        if not message:
            raise Refused(f"{self.url} does not answer as Sheriff does (HTTP {status}). Check SHERIFF_URL.", status)
        advice = " Check SHERIFF_TOKEN and --project." if status in (401, 403, 404) else ""
        raise Refused(message + advice, status, details.get("field"))


retries_option = click.option(
    "--retries", type=click.IntRange(0, 100), default=RETRIES, show_default=True, help="After a passing fault."
)


def _is_server_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_web and parts.path.isascii() and not re.search(r"[\x00-\x20\x7f@?#]", url)


def _seconds_to_wait(retry_after: str | None) -> float:
    """Retry-After is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        return max(0, float(int(retry_after or "0")))
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(retry_after or "").timestamp() - time.time())
    return 0
