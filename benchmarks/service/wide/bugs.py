"""Notices, bugs and their trackers, and releases."""

from contextlib import contextmanager

from benchmarks.service.wide.trial import Stage, Trial
from tests.support.fakes.bugzilla import FakeBugzilla
from tests.support.fakes.receivers import Webhook
from tests.support.service import wait_for

# The API does not tell whether a release's check is owed.
AWAIT_CHECKS = """
import time
while Release.objects.exclude(checked__isnull=False, commits_checksum__isnull=False).exists():
    time.sleep(0.1)
"""


@contextmanager
def notices(trial: Trial) -> Stage:
    with Webhook() as hook:
        url = hook.url.replace("http", "json")
        one = trial.ids["notices"] = trial.api("POST", "subscriptions/", name="one", url=url)["id"]
        trial.form("settings/notices/", "", 302, name="two", url=url)
        two = trial.newest("subscriptions/")
        trial.api("PATCH", f"subscriptions/{one}/", min_percent=5)
        trial.form(f"settings/notices/{two}/", "", 302, name="two", min_percent=5)
        for _ in range(2):
            hook.fail("POST", (400, {}))
        trial.api("POST", f"subscriptions/{one}/test/")
        trial.form(f"settings/notices/{two}/test/")
        wait_for(lambda: sum(bool(each["error"]) for each in trial.look("notices/")) == 2)
        first, second = (each["id"] for each in trial.look("notices/") if each["error"])
        trial.api("POST", f"notices/{first}/retry/")
        trial.form(f"settings/notices/sent/{second}/retry/")
        wait_for(lambda: len(hook.received) >= 2)
        yield
        trial.api("DELETE", f"subscriptions/{one}/")
        trial.form(f"settings/notices/{two}/delete/")


@contextmanager
def bugs(trial: Trial) -> Stage:
    flood = trial.flood["id"]
    small = min(trial.look("summaries/", branch="main"), key=lambda each: (each["regressions"], each["id"]))["id"]
    bug = trial.ids["bugs"] = trial.api("POST", "bugs/", "for the flood", ids=[flood])["id"]
    trial.api("POST", f"bugs/{bug}/comments/", text="It is the allocator.")
    trial.form(f"bugs/{bug}/comment/", text="It is not.")
    trial.api("PUT", f"summaries/{small}/bug/", bug_id=bug)
    trial.api("DELETE", f"summaries/{small}/bug/")
    trial.form("bugs/link/", ids=[small], bug_id=bug)
    trial.form("bugs/unlink/", ids=[small])
    yield
    trial.api("PATCH", f"bugs/{bug}/", "resolving the flood's", resolution="wontfix")
    trial.form(f"bugs/{bug}/resolve/", "the flood's", resolution="fixed")
    with FakeBugzilla() as bugzilla:
        _tracker(trial, bugzilla, small)


def _tracker(trial: Trial, bugzilla: FakeBugzilla, summary: int) -> None:
    choice = {"tracker" if name == "kind" else name: value for name, value in bugzilla.settings.items()}
    trial.api("POST", "trackers/", **choice)
    trial.form("bugs/file/", ids=[summary])
    bug, tracker = trial.newest("bugs/"), trial.newest("trackers/")
    wait_for(lambda: trial.look(f"bugs/{bug}/")["number"])
    for _ in range(3):
        bugzilla.fail("POST", bugzilla.error(1, "Not now."))
    trial.client.post(f"bugs/{bug}/comments/", json={"text": "It is refused."}).raise_for_status()
    wait_for(lambda: trial.look(f"bugs/{bug}/")["error"])
    trial.api("POST", f"bugs/{bug}/retry/")
    trial.form(f"bugs/{bug}/retry/")
    trial.client.post("trackers/", json={"tracker": "builtin"}).raise_for_status()
    trial.api("DELETE", f"trackers/{tracker}/key/")
    trial.form("settings/tracker/", "", 302, **choice)
    trial.client.post("trackers/", json={"tracker": "builtin"}).raise_for_status()
    trial.form(f"settings/tracker/{tracker}/erase/")


@contextmanager
def releases(trial: Trial) -> Stage:
    trial.form("releases/", "", 302, name="1", branch="main", revision=trial.revisions[trial.shape.pushes // 2])
    last = trial.api("POST", "releases/", name="2", branch="main", revision=trial.revisions[-1])["id"]
    trial.ids["releases"] = last
    trial.rig.evaluate(AWAIT_CHECKS)
    yield
    trial.api("DELETE", f"releases/{last}/")
    trial.form(f"releases/{last - 1}/delete/")
