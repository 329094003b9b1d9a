"""GitHub's REST API for one repository: its pages, rate limits and errors."""

import time
from collections.abc import Iterator
from typing import Any

import httpx

from ingest.outbound.calls import Answer, Caller, CallFailed, Limited, Unanswered

PUBLIC_API = "https://api.github.com"
PER_PAGE = 100
MOST_PAGES = 1000
SECONDARY_LIMIT_SECONDS = 60


class GitHub:
    """Paths follow /repos/OWNER/NAME, as in `call("POST", "/issues", {...})`. Failures raise CallFailed."""

    def __init__(self, repository: str, token: str, url: str = PUBLIC_API) -> None:
        headers = {
            "Accept": "application/vnd.github+json",
            "Authorization": f"Bearer {token}",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self.caller = Caller("GitHub", f"{url.rstrip('/')}/repos/{repository}", token, headers)

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return self._checked(self.caller.call(method, path, body=body)).body

    def each(self, path: str, key: str = "", **query: Any) -> Iterator[Any]:
        """A list's items, a page at a time. `key` names the list where an object wraps it, as in `workflow_runs`."""
        query["per_page"] = PER_PAGE
        for _ in range(MOST_PAGES):
            answer = self._checked(self.caller.call("GET", path, query))
            yield from answer.body[key] if key else answer.body
            if "next" not in answer.response.links:
                return
            # Only the link's query is used, so the token goes to no other address.
            query = dict(httpx.URL(answer.response.links["next"]["url"]).params)
        raise Unanswered(f"GitHub's list has more than {MOST_PAGES:,} pages.")

    def _checked(self, answer: Answer) -> Answer:
        if answer.response.status_code == 204 or (answer.response.is_success and answer.body is not None):
            return answer
        raise self._failure(answer)

    def _failure(self, answer: Answer) -> CallFailed:
        body = answer.body if isinstance(answer.body, dict) else {}
        said = "; ".join(filter(None, [str(body.get("message", "")), *map(_detail, body.get("errors") or ())]))
        failure, headers = self.caller.failure(answer, said), answer.response.headers
        if answer.response.status_code not in (403, 429):
            return failure
        if answer.retry_after is not None:
            return Limited(str(failure), answer.retry_after)
        if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
            return Limited(str(failure), max(1, int(headers["x-ratelimit-reset"]) - time.time()))
        return Limited(str(failure), SECONDARY_LIMIT_SECONDS) if "rate limit" in said.lower() else failure


def _detail(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error)
    return error.get("message") or f"{error.get('field')}: {error.get('code')}"
