import pytest

from abtests.models import Rerun, Suite, Trial
from abtests.reruns import stopping
from abtests.reruns.autopilot import configure_autopilot, steer
from tests.support.program import BAD, GOOD
from tests.support.team import levels


@pytest.fixture
def piloted(lab):
    Suite.objects.create(project=lab.project, name="other", repository="/nowhere", command="true")
    configure_autopilot(lab.project, "admin", {"enabled": True, "daily_minutes": 10, "notice_wait_minutes": 60})
    return lab


def test_a_new_regression_is_backfilled_bisected_and_confirmed_once(piloted):
    lab = piloted.load(platform="linux")
    for _ in range(2):
        steer()
        steer()
        lab.work()
    assert Rerun.objects.get().state == "done"
    assert (lab.range(), lab.alert()["rerun_verdict"][:9]) == ((22, 23), "confirmed")
    assert {revision for revision, _ in lab.team.points()} == set(lab.commits)
    bug = lab.team.call("post", "bugs/", {"ids": [lab.alert()["summary"]]})
    assert f"| `{lab.alert()['rerun_verdict']}` |" in bug["description"]


def test_the_notice_waits_for_the_verdict(piloted, subscriber, later):
    lab = piloted.load()
    steer()
    later(30)
    assert subscriber.received == []
    lab.work()
    later(6)
    [notice] = subscriber.received
    assert "Rerun: confirmed, +" in notice["message"] and "1 suspect:" in notice["message"]


def test_the_notice_goes_without_it_at_the_deadline(piloted, subscriber, later):
    piloted.load()
    later(59)
    assert subscriber.received == []
    later(2)
    assert "Rerun:" not in subscriber.received[0]["message"]


def test_a_notice_does_not_wait_for_a_suite_that_cannot_be_rerun(piloted, subscriber, later):
    piloted.load(name="elsewhere")
    later(6)
    assert len(subscriber.received) == 1


def test_release_branches_come_first_and_then_the_largest(piloted, team):
    team.call("post", "branches/", {"name": "release", "alerts": True, "priority": 10})
    team.history({"small": levels((30, 100), (30, 110)), "large": levels((45, 100), (15, 150))}, suite="other")
    team.history({"urgent": levels((30, 100), (15, 105))}, prefix="r", branch="release", suite="other")
    team.history({"faster": levels((20, 100), (40, 50))}, suite="other")
    for _ in range(4):
        steer()
        piloted.work()
    assert [rerun.evidence.get().series.name for rerun in Rerun.objects.order_by("id")] == ["urgent", "large", "small"]


def test_the_days_budget_stops_a_search_and_holds_back_the_next(piloted, team, later):
    lab = piloted.load()
    steer()
    lab.machine.after_each = lambda: Trial.objects.update(seconds=120)
    lab.work()
    [found] = team.list("evidence/")
    assert (found["verdict"], found["reason"]) == ("cannot_tell", "Autopilot's machine time for the day ran out.")
    assert Trial.objects.count() <= 6
    team.history({"next": levels((30, 100), (15, 110))}, prefix="d", parent=lab.commits[-1], suite="other")
    steer()
    assert Rerun.objects.count() == 1
    later(24 * 60)
    steer()
    assert Rerun.objects.count() == 2


def test_a_failed_rerun_is_tried_again_after_a_rest(piloted, subscriber, later):
    lab = piloted.load(build=f"test -e {piloted.folder}/mended")
    steer()
    lab.work()
    (lab.folder / "mended").touch()
    later(6)
    steer()
    assert (Rerun.objects.get().state, len(subscriber.received)) == ("failed", 1)
    later(30)
    steer()
    lab.work()
    assert lab.range() == (22, 23)


@pytest.mark.parametrize(("ending", "tries"), [("failed", 3), ("cancelled", 1)])
def test_it_gives_up_after_three_failures_or_a_cancel(piloted, later, ending, tries):
    piloted.load()
    for _ in range(5):
        steer()
        for rerun in Rerun.objects.exclude(due=None):
            stopping.end(rerun, ending, "", "ended it")
        later(31)
    assert Rerun.objects.count() == tries


def test_failing_to_reproduce_never_closes_an_alert(piloted):
    lab = piloted.load({"parse": {}}, reported={"parse": 1.2})
    steer()
    lab.work()
    assert lab.alert()["rerun_verdict"].startswith("did not reproduce")
    assert (lab.alert()["status"], lab.range()) == ("untriaged", (GOOD, BAD))


def test_it_leaves_alone_older_and_dismissed_alerts_and_pull_requests(lab, team):
    lab.load(name="*")
    configure_autopilot(lab.project, "admin", {"enabled": True})
    team.call("post", "branches/", {"name": "*", "alerts": True})
    team.history({"fork": levels((30, 100), (15, 150))}, prefix="p", branch="pull/3", pull_request=3)
    team.history({"flaky": levels((30, 100), (15, 150))}, prefix="d", parent=lab.commits[-1])
    team.call("patch", f"alerts/{lab.alert('flaky')['id']}/", {"status": "invalid"})
    steer()
    assert not Rerun.objects.exists()


def test_switching_it_off_cancels_its_rerun_unless_a_sheriff_has_asked_too(piloted, administrator):
    piloted.load()
    steer()
    assert piloted.ask("culprit") == Rerun.objects.get().id
    administrator.call("patch", "autopilot/", {"enabled": False})
    assert Rerun.objects.get().state == "waiting"
    Rerun.objects.update(actor="")
    administrator.call("patch", "autopilot/", {"enabled": False})
    assert Rerun.objects.get().state == "cancelled"
