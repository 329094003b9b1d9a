"""The service's side of a rerun in CI. test_processes.py has a real job."""

import threading

import pytest

from abtests.execution.orders import MachineLost, Order, RerunFailed
from abtests.models import Job, Rerun
from abtests.reruns import jobs
from abtests.reruns.conducting import Clusters, conduct
from ingest.projects import create_project
from tests.support.team import Team

ORDER = Order(id="first", revisions=("a", "b"))


@pytest.fixture
def hooked(lab, webhook):
    lab.load(place="webhook", webhook_url=webhook.url + "/build?job={job}", token="hush", wait_minutes=0.01)
    return Rerun.objects.get(id=lab.ask("confirm"))


def ended(rerun):
    conduct(rerun.id, Clusters(), threading.Event())
    rerun.refresh_from_db()
    return rerun.state, rerun.error


def test_a_job_that_never_reports_times_out(hooked, webhook):
    state, error = ended(hooked)
    assert state == "failed" and error.startswith("Timed out: the CI job did not report")
    [request] = webhook.requests
    assert request.query["job"] == request.body["job"] == f"web.{hooked.job.key}"
    assert request.headers["Authorization"] == "Bearer hush"


def test_a_refusal_is_shown_and_a_passing_fault_is_tried_again(hooked, webhook, monkeypatch):
    monkeypatch.setattr(jobs, "SECONDS_BETWEEN_TRIES", 0)
    hooked.suite.wait_minutes = 5
    hooked.suite.save()
    webhook.fail("POST", (503, {}))
    webhook.fail("POST", (403, {}))
    assert ended(hooked) == ("failed", "The CI job cannot be started. The webhook answered 403: Forbidden")


def test_github_gets_a_workflow_dispatch(lab, webhook):
    github = {"github_url": webhook.url, "github_repository": "team/app", "github_workflow": "rerun.yml"}
    lab.load(place="github", token="hush", wait_minutes=0.01, **github)
    webhook.fail("POST", (204, ""))
    assert "did not report" in ended(Rerun.objects.get(id=lab.ask("confirm")))[1]
    [request] = webhook.requests
    assert request.path == "/repos/team/app/actions/workflows/rerun.yml/dispatches"
    assert request.body == {"ref": "main", "inputs": {"job": f"web.{Job.objects.get().key}"}}


def test_only_the_first_runner_is_heard_and_its_silence_loses_the_job(hooked, project):
    ci, replies = Team(project, "upload"), []

    def report_once():
        if not replies:
            path = f"jobs/{Job.objects.get().key}/"
            replies.extend(ci.call("post", path, {"runner": name}) for name in ("one", "two"))
            ci.call("post", path, {"runner": "one", "events": [{"type": "ran"}]}, expect=400)
            Team(create_project("other"), "upload").call("post", path, {"runner": "one"}, expect=404)

    with pytest.raises(MachineLost):
        jobs.CiMachine(hooked).carry_out(ORDER, lambda event: None, report_once)
    assert (replies[0]["order"]["revisions"], replies[1]["finished"]) == (["a", "b"], True)
    assert not Job.objects.exists()


def test_a_job_is_told_to_finish_once_its_rerun_is_cancelled(hooked, team):
    with pytest.raises(RerunFailed):
        jobs.CiMachine(hooked).carry_out(ORDER, lambda event: None, lambda: None)
    team.call("patch", f"reruns/{hooked.id}/", {"state": "cancelled"})
    assert team.call("post", f"jobs/{Job.objects.get().key}/", {"runner": "one"})["finished"]
