"""A running `sheriff serve` on a database of its own, and the stopwatch."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import httpx
import psutil
import psycopg2

from tests.support.service import Service, own_database

PASSWORD = "only for this benchmark"


class Rig:
    def __init__(self, service: Service, folder: Path) -> None:
        self.service, self.folder = service, folder
        self.database = "PostgreSQL" if "DATABASE_URL" in service.environment else "SQLite"
        self.browser = httpx.Client(base_url=service.url, timeout=600)

    def sign_in(self) -> None:
        self.evaluate(f"User.objects.create_superuser('admin', password={PASSWORD!r})")
        form = self.browser.get("/accounts/login/").text
        fields = re.findall(r'<input[^>]*? name="(login|username|password)"', form)
        answers = {name: PASSWORD if name == "password" else "admin" for name in fields}
        self.browser.post("/accounts/login/", data=answers | {"csrfmiddlewaretoken": self.browser.cookies["csrftoken"]})

    def evaluate(self, code: str) -> str:
        """Runs Python beside the service, with its models at hand."""
        command = [sys.executable, "manage.py", "shell", "-v0", "-c", code]
        return subprocess.check_output(command, env=self.service.environment, text=True).strip()

    def query(self, sql: str) -> Any:
        """The first value that PostgreSQL answers, if any."""
        with closing(psycopg2.connect(self.service.environment["DATABASE_URL"])) as database:
            database.autocommit = True
            (cursor := database.cursor()).execute(sql)
            return cursor.description and cursor.fetchone()[0]

    def settle(self, client: httpx.Client, pause: float = 0.02) -> None:
        while client.get(f"{self.service.url}/api/v1/status/").json()["pending"]:
            time.sleep(pause)

    def load(self, project: str, csv: Path) -> tuple[float, float]:
        """Imports a history, and returns the seconds and the peak megabytes that the command took."""
        command = [sys.executable, "-m", "sheriff", "import", str(csv), "--project", project]
        start, log = time.perf_counter(), self.folder / "import.log"
        with log.open("w") as output:
            process = subprocess.Popen(command, env=self.service.environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, log.read_text()
        return time.perf_counter() - start, usage.ru_maxrss / 1000

    def memory(self) -> float:
        """Megabytes of all its processes, with shared pages counted once."""
        supervisor = psutil.Process(self.service.process.pid)
        return sum(each.memory_full_info().pss for each in (supervisor, *supervisor.children(recursive=True))) / 1e6


@contextmanager
def installed(**settings: str) -> Iterator[Rig]:
    """A new service, which nobody has set up yet."""
    with tempfile.TemporaryDirectory() as folder, own_database() as database:
        service = Service(Path(folder) / "data", **database, **settings)
        try:
            yield Rig(service.start(), Path(folder))
        finally:
            service.stop()


@contextmanager
def running() -> Iterator[Rig]:
    with installed() as rig:
        rig.sign_in()
        yield rig


def timed(request: Callable[[], Any]) -> float:
    start = time.perf_counter()
    outcome = request()
    seconds = time.perf_counter() - start
    if isinstance(outcome, httpx.Response):
        outcome.raise_for_status()
    return seconds


def median_ms(request: Callable[[], Any], times: int = 15) -> float:
    return 1000 * statistics.median(timed(request) for _ in range(times))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))
