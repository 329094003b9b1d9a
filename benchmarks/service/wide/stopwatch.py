"""Times requests and commands, and makes sure that they succeed. Each is filed under what it really reached."""

import re
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import httpx

from benchmarks.service.wide import surface
from tests.support.service import Service

# A form that is refused or changes nothing is answered like any other, and the next page says so.
REFUSAL = re.compile(r'class="toast error">\s*<span>[^<]*|role="alert">[^<]*|Nothing changed\.[^<]*')


class Work(NamedTuple):
    name: str  # A method and a route, or a command.
    case: str = ""

    def __str__(self) -> str:
        return f"`{self.name}` {self.case}".strip()


class Figure(NamedTuple):
    milliseconds: float
    queries: int  # Of a request; 0 for a command.


Figures = dict[Work, Figure]


class Stopwatch:
    def __init__(self, service: Service) -> None:
        self.service = service
        self._taken: dict[Work, list[Figure]] = defaultdict(list)

    @property
    def figures(self) -> Figures:
        """Medians, of what was done more than once."""
        return {work: Figure(*map(statistics.median_low, zip(*row, strict=True))) for work, row in self._taken.items()}

    @contextmanager
    def timing(self, name: str, case: str = "") -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._taken[Work(name, case)].append(Figure(1000 * (time.perf_counter() - start), 0))

    def request(
        self, client: httpx.Client, method: str, path: str, case: str = "", status: int = 0, **options: Any
    ) -> httpx.Response:
        """Expects `status`, or else any from 200 to 299."""
        request = client.build_request(method, path, **options)
        start = time.perf_counter()
        response = client.send(request)
        figure = Figure(1000 * (time.perf_counter() - start), int(response.headers.get("Queries", 0)))
        refusal = "html" in response.headers.get("Content-Type", "") and REFUSAL.search(response.text)
        assert not refusal, f"{method} {path}: {refusal[0]}"
        is_right = response.status_code == status if status else response.is_success
        assert is_right, f"{method} {path}: {response.status_code} {response.text[:500]}"
        self._taken[Work(surface.request_name(method, request.url.path), case)].append(figure)
        return response

    def submit(
        self, browser: httpx.Client, path: str, case: str = "", status: int = 303, /, **fields: Any
    ) -> httpx.Response:
        token = {"X-CSRFToken": browser.cookies["csrftoken"]}
        response = self.request(browser, "POST", path, case, status, data=fields, headers=token)
        refusal = REFUSAL.search(browser.get("/accounts/", follow_redirects=True).text)
        assert not refusal, f"POST {path}: {refusal[0]}"
        return response

    def command(
        self, *arguments: object, case: str = "", exits: tuple[int, ...] = (0,), service: Service | None = None
    ) -> str:
        with self.timing(surface.command_name(list(map(str, arguments))), case):
            done = (service or self.service).run(*arguments, check=False)
        assert done.returncode in exits and "Traceback" not in done.stderr, f"{arguments}: {done.stderr}"
        return done.stdout.strip()
