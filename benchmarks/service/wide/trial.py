"""One project of one shape on a service of its own, and what the stages hand on to each other."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

import httpx
import numpy as np

from benchmarks.service.rig import Rig
from benchmarks.service.wide.shapes import Shape
from benchmarks.service.wide.stopwatch import Stopwatch
from tests.support.fakes.identity import IdentityProvider
from tests.support.repositories import Repo

PROJECT = "wide"
PAGES, API = f"/p/{PROJECT}/", f"/api/v1/projects/{PROJECT}/"
Stage = Iterator[None]


class Trial(Stopwatch):
    levels: np.ndarray  # Of each series, at the latest push.
    revisions: list[str]  # Of the trunk, oldest first.
    flood: dict[str, Any]  # A summary with an alert on every series of the trunk.

    def __init__(self, rig: Rig, shape: Shape, provider: IdentityProvider) -> None:
        super().__init__(rig.service)
        self.rig, self.folder, self.shape, self.provider = rig, rig.folder, shape, provider
        self.chance = np.random.default_rng(1)
        self.repository = Repo.create(rig.folder / "repository")
        self.ids: dict[str, int] = {}  # What to read, by the word before it in a route.
        self._clients = ExitStack()
        self.browser = self._clients.enter_context(rig.browser)
        self.client = self.new_client(API)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clients.close()

    def new_client(self, path: str = "") -> httpx.Client:
        return self._clients.enter_context(httpx.Client(base_url=self.service.url + path, timeout=600))

    def api(self, method: str, path: str, case: str = "", /, **body: Any) -> Any:
        response = self.request(self.client, method, path, case, json=body or None)
        self.settle()  # Or the next write would wait for the analysis that this one caused.
        return response.content and response.json()

    def form(self, path: str, case: str = "", status: int = 303, /, **fields: Any) -> httpx.Response:
        response = self.submit(self.browser, PAGES + path, case, status, **fields)
        self.settle()
        return response

    def look(self, path: str, **query: Any) -> Any:
        """Not timed. Of a list, it gives the rows."""
        answer = self.client.get(path, params=query).raise_for_status().json()
        return answer["results"] if answer.keys() == {"results", "next"} else answer

    def newest(self, path: str, **query: Any) -> int:
        return max(row["id"] for row in self.look(path, **query))

    def settle(self) -> None:
        self.rig.settle(self.client)

    @contextmanager
    def until_analysed(self, name: str, case: str) -> Iterator[None]:
        with self.timing(name, f"{case}, analysed"):
            yield
            self.settle()
