import os
from functools import partial

import pytest

from ingest.access import create_token
from tests.support.commands import invoke


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """These tests may themselves run in CI."""
    for name in list(os.environ):
        if name == "CI" or name.startswith(("GITHUB_", "GITLAB_", "CI_", "JENKINS_")):
            monkeypatch.delenv(name)


@pytest.fixture
def run(transactional_db, live_server, project, tmp_path, monkeypatch):
    """Runs a command against a server on loopback, with an upload token, and at first outside any checkout."""
    monkeypatch.chdir(tmp_path)
    return partial(invoke, SHERIFF_URL=live_server.url, SHERIFF_TOKEN=create_token(project, "upload")[1])
