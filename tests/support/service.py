"""`sheriff serve` as real processes, on a database of its own."""

import os
import queue
import re
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import closing, contextmanager, suppress

import httpx
import psycopg2

from tests.support.processes import kill, tree

SETUP_LINK = r"http://\S+/setup/\S+"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return outcome


@contextmanager
def own_database():
    """The environment for a new PostgreSQL database if DATABASE_URL is set. Otherwise SQLite needs none."""
    server = os.environ.get("DATABASE_URL")
    if not server:
        yield {}
        return
    name = f"sheriff_{uuid.uuid4().hex}"

    def run(sql):
        with closing(psycopg2.connect(server)) as connection:
            connection.autocommit = True
            connection.cursor().execute(sql)

    run(f"CREATE DATABASE {name}")
    try:
        yield {"DATABASE_URL": f"{server.rpartition('/')[0]}/{name}"}
    finally:
        run(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def own_service(data_dir, **environment):
    """On a new database, and not yet started."""
    with own_database() as database, Service(data_dir, **database, **environment) as service:
        yield service


class Service:
    program = (sys.executable, "-m", "sheriff")

    def __init__(self, data_dir, **environment):
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"SHERIFF_DATA_DIR": str(data_dir)} | environment
        self.process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()  # To stop takes three seconds.

    def run(self, *arguments, check=True):
        """Runs a `sheriff` command beside the service."""
        command = [*self.program, *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def start(self, command="serve"):
        self.process = subprocess.Popen(
            [*self.program, command, "--bind", "127.0.0.1:0"],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.lines = queue.SimpleQueue()
        threading.Thread(target=self._read, args=(self.process.stdout, self.lines), daemon=True).start()
        self.first_line = self.printed(r"http://.+")
        self.first_link = self.first_line.split()[0]
        self.url = self.environment["SHERIFF_URL"] = "/".join(self.first_link.split("/")[:3])
        httpx.get(f"{self.url}/healthz", timeout=60).raise_for_status()
        return self

    @staticmethod
    def _read(output, lines):
        with output:
            for line in output:
                lines.put(line)
        lines.put(None)

    def printed(self, pattern):
        """Waits until the service prints something, and returns it."""
        while (line := self.lines.get(timeout=180)) is not None:
            if found := re.search(pattern, line):
                return found[0]
        raise AssertionError(f"the service ended without printing {pattern}")

    def kill(self):
        if self.process:
            kill(tree(self.process))
            self.stop()

    def stop(self):
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process = None

    def client(self, project, role="sheriff", create=True):
        if create:
            self.run("project", "create", project)
        token = self.environment["SHERIFF_TOKEN"] = self.run("token", "create", project, "--role", role).stdout.strip()
        return ProjectClient(self.url, project, token)


class ProjectClient(httpx.Client):
    """A project's API on a running service."""

    def __init__(self, url, name, token):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=f"{url}/api/v1/projects/{name}/", headers=headers, timeout=120)
        self.url, self.name, self.token = url, name, token

    def call(self, method, path, body=None, **options):
        answer = self.request(method, path, json=body, **options)
        assert answer.is_success, answer.text
        return answer.json()

    def list(self, path, **query):
        return self.call("GET", path, params=query)["results"]

    def upload(self, file, **parameters):
        return self.call("POST", "results/", content=file, params={"branch": "main", **parameters})

    def points(self, branch="main"):
        [series] = self.list("series/", branch=branch)
        return self.list(f"series/{series['id']}/points/")

    def settle(self):
        wait_for(lambda: self.call("GET", f"{self.url}/api/v1/status/")["pending"] == 0, seconds=120)

    def alerts(self):
        self.settle()
        return self.list("alerts/")

    def ask(self, kind):
        """Asks for a rerun of the only alert, and returns the rerun's id."""
        [alert] = self.alerts()
        [rerun] = self.call("POST", "reruns/", {"kind": kind, "alert": alert["id"]})["results"]
        return rerun["id"]

    def ended(self, id):
        return wait_for(lambda: (rerun := self.call("GET", f"reruns/{id}/"))["ended"] and rerun, 300)
