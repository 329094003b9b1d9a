"""One server for all of the manual, on which each test has a project of its own."""

import uuid
from contextlib import closing

import pytest

from tests.docs.administrator import Administrator
from tests.docs.terminal import Terminal
from tests.support.service import SETUP_LINK, own_service


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with own_service(tmp_path_factory.mktemp("manual"), CELERY_BROKER_URL="") as service:
        service.administrator = Administrator(service.start().printed(SETUP_LINK))
        yield service


@pytest.fixture
def terminal(tmp_path):
    return Terminal(tmp_path)


@pytest.fixture
def web(server, terminal):
    """The project that the manual calls web or P. The terminal gets an upload token for it."""
    with closing(server.administrator.create_project(f"team-{uuid.uuid4().hex[:8]}")) as project:
        token = project.call("POST", "tokens/", {"role": "upload"})["token"]
        terminal.environment |= {"SHERIFF_URL": server.url, "SHERIFF_TOKEN": token}
        terminal.placeholders |= {
            r"(?<=--project )(web|P)\b|(?<=projects/)web|(?<=set )web|(?<=autopilot )web": project.name,
            r"https://sheriff\.example\.com": server.url,
        }
        yield project


@pytest.fixture
def on_the_server(server, terminal):
    """The terminal has the service's variables."""
    terminal.environment |= {name: server.environment.get(name, "") for name in ("SHERIFF_DATA_DIR", "DATABASE_URL")}
