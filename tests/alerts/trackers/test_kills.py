"""With real processes, and a kill -9 at the worst moment."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.fakes.github import FakeGitHub
from tests.support.fakes.receivers import Webhook
from tests.support.service import wait_for
from tests.support.team import levels

SET_UP = """
from alerts.bugs.setup import choose_tracker
from alerts.models import Subscription
from alerts.notices.subscriptions import save_subscription
from ingest.models import Project
project = Project.objects.get()
choose_tracker(project, "admin", **{tracker!r})
save_subscription(Subscription(project=project), "admin", {hook!r}, name="Perf", settle_minutes=0)
"""
END_THE_LEASE = "from alerts.models import Bug; Bug.objects.update(leased_until=None)"


def shell(service, code):
    command = [sys.executable, "-m", "django", "shell", "--settings", "sheriff.settings", "-c", code]
    subprocess.run(command, env=service.environment, check=True, capture_output=True)


@pytest.mark.slow
def test_a_kill_while_the_tracker_hangs_files_one_bug_and_sends_one_notice(service):
    with FakeGitHub() as github, Webhook() as webhook, service.start().client("web") as api:
        shell(service, SET_UP.format(tracker=github.settings, hook=webhook.url))
        rows = "".join(f"c{n},parse,{value}\n" for n, value in enumerate(levels((30, 100), (15, 120)), 1))
        api.post("results/?branch=main", content="revision,benchmark,value\n" + rows).raise_for_status()
        wait_for(lambda: webhook.received)
        [summary] = api.get("summaries/").json()["results"]
        github.fail("POST", "hang", acts=True)
        api.post("bugs/", json={"ids": [summary["id"]]}).raise_for_status()
        wait_for(lambda: github.issues)

        os.killpg(service.process.pid, signal.SIGKILL)
        service.process.wait()
        shell(service, END_THE_LEASE)  # Instead of waiting a minute for it.
        with service.start().client("web", create=False) as api:
            assert api.post("bugs/", json={"ids": [summary["id"]]}).status_code == 200
            assert wait_for(lambda: api.get("bugs/").json()["results"][0]["number"]) == 1
        assert (len(github.issues), len(webhook.received)) == (1, 1)
