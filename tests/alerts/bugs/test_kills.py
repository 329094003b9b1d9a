"""With real processes, and a kill -9 at the worst moment."""

import subprocess
import sys

import pytest

from tests.support.fakes.github import FakeGitHub
from tests.support.fakes.receivers import Webhook
from tests.support.files import history_csv
from tests.support.service import wait_for
from tests.support.team import levels

END_THE_LEASE = "from alerts.models import Bug; Bug.objects.update(leased_until=None)"


@pytest.mark.slow
def test_a_kill_while_the_tracker_hangs_files_one_bug_and_sends_one_notice(service):
    with FakeGitHub() as github, Webhook() as webhook:
        api = service.start().client("web", "administrator")
        api.call("POST", "trackers/", github.settings | {"tracker": "github"})
        api.call("POST", "subscriptions/", {"name": "Perf", "url": webhook.url, "settle_minutes": 0})
        api.upload(history_csv(levels((30, 100), (15, 120))))
        wait_for(lambda: webhook.received)
        [summary] = api.list("summaries/")
        github.fail("POST", "hang", acts=True)
        api.call("POST", "bugs/", {"ids": [summary["id"]]})
        wait_for(lambda: github.issues)

        service.kill()
        shell = [sys.executable, "-m", "django", "shell", "--settings", "sheriff.settings", "-c", END_THE_LEASE]
        subprocess.run(shell, env=service.environment, check=True)  # Instead of waiting a minute for it.
        api = service.start().client("web", create=False)
        assert api.post("bugs/", json={"ids": [summary["id"]]}).status_code == 200
        assert wait_for(lambda: api.list("bugs/")[0]["number"]) == 1
        assert (len(github.issues), len(webhook.received)) == (1, 1)
