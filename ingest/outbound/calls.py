"""One JSON request, bounded in time and size."""

import ssl
import time
from functools import cache
from typing import Any, NamedTuple

import httpx
import orjson

from ingest.display import visible

TIMEOUT_SECONDS = 15.0
LARGEST_ANSWER = 50_000_000
LONGEST_MESSAGE = 300


class CallFailed(Exception):
    """Its message is fit to show: it holds no credential."""


class Refused(CallFailed):
    """The service understood, and did not do it. `code` is the HTTP status, or the service's own number."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Limited(CallFailed):
    """The service did not do it, and wants no call for that many seconds."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Unanswered(CallFailed):
    """No usable answer came, so the service may or may not have done it."""


class Answer(NamedTuple):
    response: httpx.Response
    body: Any  # None unless it is JSON.

    @property
    def retry_after(self) -> float | None:
        seconds = self.response.headers.get("Retry-After", "")
        return float(seconds) if seconds.isdecimal() else None


class Caller:
    """Talks to one address. It follows no redirect, which would carry the key elsewhere or turn a POST into a GET."""

    def __init__(self, name: str, url: str, key: str, headers: dict[str, str]) -> None:
        self.name, self.url, self.key = name, url.rstrip("/"), key
        self.headers = {"User-Agent": "Sheriff", "Accept": "application/json"} | headers

    def call(self, method: str, path: str, query: dict[str, Any] | None = None, body: Any = None) -> Answer:
        deadline, content = time.monotonic() + TIMEOUT_SECONDS, bytearray()
        options: dict[str, Any] = {"headers": self.headers, "timeout": TIMEOUT_SECONDS, "verify": _certificates()}
        try:
            with httpx.stream(method, self.url + path, params=query, json=body, **options) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline or len(content) > LARGEST_ANSWER:
                        raise Unanswered(f"{self.name}'s answer did not end.")
        except httpx.TimeoutException:
            raise Unanswered(f"{self.name} did not answer within {TIMEOUT_SECONDS:g} seconds.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Unanswered(f"{self.name} cannot be reached: {self._showable(error)}") from None
        if 300 <= response.status_code < 400:
            raise Refused(f"{self.name} says that this has moved. Check its address.", response.status_code)
        try:
            return Answer(response, orjson.loads(content))
        except orjson.JSONDecodeError:
            return Answer(response, None)

    def failure(self, answer: Answer, said: object = "", code: int | None = None) -> CallFailed:
        """The error for an answer that is no success, with what the service `said` of it."""
        status = answer.response.status_code
        message = f"{self.name} answered {status}: {self._showable(said or answer.response.reason_phrase)}"
        if status == 429:
            return Limited(message, answer.retry_after or 60)
        if status >= 500 or status == 408:
            return Unanswered(message)
        if status < 300 and code is None:
            return Unanswered(f"{self.name}'s answer is not that of its API. Check its address.")
        return Refused(message, code or status)

    def _showable(self, text: object) -> str:
        return visible(str(text).replace(self.key or "\0", "(hidden)")[:LONGEST_MESSAGE])


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # Loading them takes longer than a call.
