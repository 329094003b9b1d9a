"""GitHub and Bugzilla, through the same calls."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection
from django.utils import timezone

from alerts.bugs import exchange, filing
from alerts.models import Bug
from ingest.outbound import calls
from tests.support.desk import file_bug, regression, summary
from tests.support.service import wait_for


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(calls, "TIMEOUT_SECONDS", 0.5)


def test_filing_waits_for_no_tracker_and_then_happens(team, tracker, later):
    id, calls_before = regression(team), len(tracker.requests)
    bug = file_bug(team, id)
    assert (bug["status"], len(tracker.requests)) == ("filing", calls_before)
    later()
    assert bug["description"] in tracker.descriptions()[1]
    linked = summary(team, id)["bug"]
    assert (linked["number"], linked["status"]) == (1, "open")
    assert linked["url"].endswith(("/issues/1", "/show_bug.cgi?id=1"))


FAULTS = [(502, "Bad gateway"), (200, "<html>Sign in</html>"), "drop", "hang"]


@pytest.mark.parametrize("acts", [True, False])
@pytest.mark.parametrize("fault", FAULTS, ids=str)
def test_a_lost_answer_never_files_two(team, tracker, later, impatient, fault, acts):
    id = regression(team)
    bug = file_bug(team, id)
    tracker.fail("POST", fault, acts)
    later()
    assert team.call("get", f"bugs/{bug['id']}/")["error"]
    for _ in range(4):
        file_bug(team, id)
        later(1)
    assert list(tracker.descriptions()) == [1]
    assert (Bug.objects.get().number, Bug.objects.get().error, Bug.objects.get().due) == (1, "", None)


def test_a_request_that_the_tracker_finishes_late_is_not_repeated(team, github, later, impatient):
    bug = file_bug(team, regression(team))
    github.fail("POST", "late")
    later()
    later(1)
    team.call("post", f"bugs/{bug['id']}/retry/")
    later()
    assert github.issues == {}
    github.released.set()
    wait_for(lambda: github.issues)
    later(2)
    assert (list(github.issues), Bug.objects.get().number) == ([1], 1)


def test_a_worker_that_dies_after_filing_files_no_second(team, tracker, later, monkeypatch):
    def die(*_):
        raise SystemExit

    file_bug(team, regression(team))
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(exchange, "_record", die)
        later()
    later()
    assert Bug.objects.get().number is None  # The dead worker's lease still runs.
    later(2)
    assert (list(tracker.descriptions()), Bug.objects.get().number) == ([1], 1)


@pytest.mark.django_db(transaction=True)
def test_many_clicks_and_workers_at_once_file_one(team, project, github):
    def click_and_work(_):
        with closing(connection):
            filing.file_bug(project, "sheriff", [id])
            exchange.exchange_owed()

    id = regression(team)
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(click_and_work, range(6)))
    assert (list(github.issues), Bug.objects.get().number) == ([1], 1)


def test_an_issue_is_found_again_beyond_the_first_page(team, github, later):
    for number in range(230):
        github.add("Something else", **{"pull_request": {}} if number % 2 else {})
    file_bug(team, regression(team))
    github.fail("POST", "drop", acts=True)
    later()
    later(5)
    assert (len(github.issues), Bug.objects.get().number) == (231, 231)


def test_a_bug_that_was_linked_by_number_meanwhile_is_one_bug(team, github, later):
    id = regression(team)
    file_bug(team, id)
    github.fail("POST", "drop", acts=True)
    later()
    team.call("put", f"summaries/{id}/bug/", {"bug": "1"})
    later(5)
    [bug] = team.list("bugs/")
    assert (bug["number"], bug["summaries"], len(github.issues)) == (1, [id], 1)


@pytest.mark.parametrize("redoes", [True, False])
def test_an_undo_in_time_files_nothing_until_it_is_asked_for_again(team, tracker, later, redoes):
    id = regression(team)
    file_bug(team, id)
    undoing = team.call("post", f"actions/{team.list('actions/')[-1]['id']}/undo/")
    later()
    assert (tracker.descriptions(), team.list("bugs/")) == ({}, [])
    if redoes:
        team.call("post", f"actions/{undoing['id']}/undo/")
    else:
        file_bug(team, id)
    later()
    assert list(tracker.descriptions()) == [1]


def test_a_comment_is_sent_once_and_as_text(team, tracker, later):
    bug = file_bug(team, regression(team))
    later()
    team.call("post", f"bugs/{bug['id']}/comments/", {"text": "```\n@everyone"})
    tracker.fail("POST", (504, "Timeout"), acts=True)
    later()
    later(1)
    [comment] = tracker.comments_on(1)
    assert "````\n```\n@everyone\n````" in comment
    assert not team.list(f"bugs/{bug['id']}/comments/")[0]["is_owed"]


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (403, {"Retry-After": 300}, 300),
        (429, {"Retry-After": 300}, 300),
        (403, {"x-ratelimit-remaining": 0}, 1800),
        (403, {}, 60),
    ],
)
def test_a_rate_limit_stops_all_calls_for_as_long_as_it_asks(team, github, later, status, headers, seconds):
    bug = file_bug(team, regression(team))
    headers = headers | {"x-ratelimit-reset": int(time.time()) + 1800}
    github.fail("POST", (status, {"message": "You have exceeded a secondary rate limit."}, headers))
    later()
    calls_before = len(github.requests)
    team.call("post", f"bugs/{bug['id']}/retry/")
    later(seconds / 60 - 0.4)
    assert len(github.requests) == calls_before
    later(0.5)
    assert list(github.issues) == [1]


def test_a_refusal_is_shown_and_retried_with_growing_waits(team, github, later, signed_in):
    bug = file_bug(team, regression(team))
    github.has_issues, waits = False, []
    for _ in range(3):
        later(2)
        waits.append(round((Bug.objects.get().due - timezone.now()).total_seconds() / 15))
    assert waits == [1, 2, 4]
    assert "410: Issues has been disabled" in signed_in.get(f"/p/web/bugs/{bug['id']}/").text
    assert "1 bug waiting for the tracker" in signed_in.get("/p/web/trouble/").text
    github.has_issues = True
    later(2)
    assert Bug.objects.get().number == 1


@pytest.mark.parametrize("resolution", ["fixed", "wontfix"])
def test_a_resolution_flows_back_without_an_echo(team, tracker, later, resolution):
    id = regression(team)
    bug = file_bug(team, id)
    later()
    tracker.resolve(1, resolution)
    later(2)
    assert summary(team, id)["status"] == resolution
    tracker.resolve(1, "")
    later(2)
    assert summary(team, id)["status"] == "investigating"
    assert tracker.comments_on(1) == []
    team.call("patch", f"bugs/{bug['id']}/", {"resolution": "fixed"}, expect=400)


def test_a_sheriffs_verdict_is_told_and_outlasts_polling(team, tracker, later):
    id = regression(team)
    file_bug(team, id)
    team.call("patch", f"summaries/{id}/", {"status": "backedout"})
    later(2)
    later(2)
    [comment] = tracker.comments_on(1)
    assert "backed out" in comment
    assert summary(team, id)["status"] == "backedout"


def test_linking_checks_the_number_and_takes_an_address(team, tracker):
    id = regression(team)
    assert "no bug 7" in team.call("put", f"summaries/{id}/bug/", {"bug": "#7"}, expect=400)["error"]
    tracker.add("Slow")
    url = team.call("put", f"summaries/{id}/bug/", {"bug": "Bug 1"})["url"]
    assert team.call("put", f"summaries/{id}/bug/", {"bug": f"{url}#c3"})["title"] == "Slow"


def test_a_pull_request_is_no_bug(team, github):
    github.add("A fix", pull_request={})
    assert "no bug 1" in team.call("put", f"summaries/{regression(team)}/bug/", {"bug": "1"}, expect=400)["error"]


def test_linking_works_while_the_tracker_is_down(team, tracker, later):
    id = regression(team)
    tracker.add("Slow")
    tracker.fail("GET", (503, "Down"))
    assert team.call("put", f"summaries/{id}/bug/", {"bug": "1"})["title"] == ""
    later()
    assert summary(team, id)["bug"]["title"] == "Slow"


def test_a_bugzilla_duplicate_leads_to_the_original(team, bugzilla, later):
    id, original = regression(team), bugzilla.add("The original")
    file_bug(team, id)
    later()
    bugzilla.resolve(2, "duplicate", original)
    later(2)
    assert summary(team, id)["bug"]["title"] == "The original"
    bugzilla.resolve(original, "invalid")
    bugzilla.most_results = 1
    later(2)
    assert summary(team, id)["status"] == "invalid"


def test_a_bugzilla_without_types_and_with_errors_in_a_200(team, project, bugzilla, later):
    bugzilla.has_types, bugzilla.error_status = False, 200
    project.trackers.update(labels=["nonesuch"])
    file_bug(team, regression(team))
    later()
    assert "no keyword named 'nonesuch'" in Bug.objects.get().error
    project.trackers.update(labels=["perf"])
    later(1)
    assert bugzilla.bugs[1]["keywords"] == ["perf"]
