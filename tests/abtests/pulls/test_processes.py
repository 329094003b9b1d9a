"""A pull request through the real service: the commands, Celery, a rerun on Dask, and the comment."""

import pytest

from tests.support.fakes.github_pulls import FakePulls
from tests.support.files import history_csv
from tests.support.program import Program
from tests.support.service import wait_for

pytestmark = pytest.mark.slow


def test_a_rerun_settles_a_pull_request_from_other_hardware(service, tmp_path):
    api, program = service.start().client("web", "administrator"), Program(tmp_path, {"parse": {}})
    program.report_to(api, machine="a")
    base, head = program.commits[-1], program.repo.commit("Slower", {"levels": "parse 110\n"})
    api.upload(history_csv([243]), suite="unit", pull_request=12, revision=head, parent=base, machine="b")
    service.run("suite", "set", "web", *program.suite_options())
    with FakePulls() as github:
        github.push(12, head)
        api.call("POST", "trackers/", github.settings | {"tracker": "github"})
        assert service.run("check", "--project", "web", "--revision", head, check=False).returncode == 3
        wait_for(lambda: "Not comparable" in "".join(github.comments_on(12)))
        api.call("POST", "reruns/", {"kind": "pull_request", "pull_request": 12, "revision": head, "base": base})
        wait_for(lambda: "1 regression" in "".join(github.comments_on(12)), 180)
    assert len(github.comments_on(12)) == 1 and github.states(head) == ["pending", "failure"]
    assert api.list("pulls/12/")[0]["percent"] == pytest.approx(10, abs=1)
