"""A pull request through the real service: the commands, Celery, a rerun on Dask, and the comment."""

import subprocess
import sys

import pytest

from tests.abtests.reruns.lab import History
from tests.support.fakes.github_pulls import FakePulls
from tests.support.service import wait_for

pytestmark = pytest.mark.slow


def test_a_rerun_settles_a_pull_request_from_other_hardware(service, tmp_path):
    service.environment["SHERIFF_MACHINE_LOCK"] = str(tmp_path / "lock")
    api, history = service.start().client("web"), History(tmp_path, {"parse": {}})
    api.post("revisions/", json=history.described()).raise_for_status()
    job = {"suite": "unit", "platform": "linux"}
    api.post("results/", params=job | {"branch": "main", "machine": "a"}, content=history.results()).raise_for_status()
    base, head = history.commits[-1], history.repo.commit("Slower", {"levels": "parse 110\n"})
    change = job | {"pull_request": 12, "revision": head, "parent": base, "machine": "b"}
    api.post("results/", params=change, content="revision,benchmark,value,unit\nx,parse,243,ms").raise_for_status()
    settings = history.settings()
    service.run("suite", "set", "web", settings.pop("name"), *(f"--{name}={each}" for name, each in settings.items()))
    with FakePulls() as github:
        github.push(12, head)
        choose = f"from alerts.bugs.setup import *; choose_tracker(Project.objects.get(), '', **{github.settings!r})"
        subprocess.run([sys.executable, "manage.py", "shell", "-c", choose], env=service.environment, check=True)
        assert service.run("check", "--project", "web", "--revision", head, check=False).returncode == 3
        wait_for(lambda: "Not comparable" in "".join(github.comments_on(12)))
        wishes = {"kind": "pull_request", "pull_request": 12, "revision": head, "base": base}
        api.post("reruns/", json=wishes).raise_for_status()
        wait_for(lambda: "1 regression" in "".join(github.comments_on(12)), 180)
    assert len(github.comments_on(12)) == 1 and github.states(head) == ["pending", "failure"]
    assert api.get("pulls/12/").json()["results"][0]["percent"] == pytest.approx(10, abs=1)
