"""One server for all of the manual, on which each test has a project of its own."""

import uuid

import httpx
import pytest

from tests.docs.terminal import Terminal
from tests.support.service import Service, own_database, wait_for
from tests.support.visitors import Visitor


class Project(httpx.Client):
    """Its API, for an administrator."""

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

    def points(self, branch="main"):
        [series] = self.list("series/", branch=branch)
        return self.list(f"series/{series['id']}/points/")

    def alerts(self):
        wait_for(lambda: self.call("GET", f"{self.url}/api/v1/status/")["pending"] == 0)
        return self.list("alerts/")

    def load(self, terminal, **query):
        """Gives it the checkout's history, and returns the alert that this raises."""
        pairs = zip(["", *terminal.commits], terminal.commits, strict=False)
        self.call("POST", "revisions/", [{"branch": "main", "revision": new, "parent": old} for old, new in pairs])
        self.call("POST", "results/", content=terminal.history(), params={"branch": "main", **query})
        [alert] = self.alerts()
        return alert

    def ended(self, rerun):
        return wait_for(lambda: (found := self.call("GET", f"reruns/{rerun['id']}/"))["ended"] and found, 300)


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    with own_database() as database:
        own = {"CELERY_BROKER_URL": "", "SHERIFF_MACHINE_LOCK": str(folder / "lock")}
        service = Service(folder / "data", **database, **own)
        try:
            service.administrator = Visitor(service.start().url)
            service.administrator.register(service.printed(r"http://\S+/setup/\S+"), "admin")
            yield service
        finally:
            service.stop()


@pytest.fixture
def terminal(tmp_path):
    return Terminal(tmp_path)


@pytest.fixture
def web(server, terminal):
    """The project that the manual calls web or P. The terminal gets an upload token for it."""
    name, administrator = f"team-{uuid.uuid4().hex[:8]}", server.administrator
    administrator.submit("/?all", name=name)

    def token(role):
        csrf = {"X-CSRFToken": administrator.cookies["csrftoken"]}
        return administrator.post(f"/api/v1/projects/{name}/tokens/", json={"role": role}, headers=csrf).json()["token"]

    terminal.environment |= {"SHERIFF_URL": server.url, "SHERIFF_TOKEN": token("upload")}
    terminal.placeholders |= {r"(?<=--project )(web|P)\b|(?<=projects/)web|(?<=set )web|(?<=autopilot )web": name}
    terminal.placeholders |= {r"https://sheriff\.example\.com": server.url}
    with Project(server.url, name, token("administrator")) as project:
        yield project


@pytest.fixture
def on_the_server(server, terminal):
    """The terminal has the service's variables."""
    terminal.environment |= {name: server.environment.get(name, "") for name in ("SHERIFF_DATA_DIR", "DATABASE_URL")}
