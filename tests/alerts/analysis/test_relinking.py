"""A downstream alert keeps up with what happens to its original, and with what is learnt of its commits."""

import pytest

from alerts.analysis.routes import Routes
from tests.support.team import hour, levels

RELEASE = "release/1"


@pytest.fixture(autouse=True)
def release_follows_main(team):
    team.call("post", "branches/", {"name": RELEASE, "upstream": "main"})


def pick(team, culprit):
    """The release's `parse` regresses at r11, which is a copy of the culprit."""
    team.history(levels((10, 100), (15, 110)), prefix="r", parent="c30", branch=RELEASE)
    message = f"(cherry picked from commit {culprit})"
    team.call("post", "revisions/", [{"branch": RELEASE, "revision": "r11", "message": message}])


def link(team):
    [alert] = team.alerts(branch=RELEASE)
    return alert["status"], alert["related_summary"]


def original(team):
    [alert] = team.alerts(branch="main", name="parse")
    return "downstream", alert["summary"]


def test_it_follows_an_original_that_other_alerts_push_out_of_its_summary(team):
    gap = [*levels((40, 100)), None, None, *levels((20, 110))]
    team.history({"parse": levels((40, 100), (22, 110)), "a": gap, "b": gap})
    pick(team, "c41")
    assert link(team) == (before := original(team))
    team.history({"a": [100, 110], "b": [100, 110]}, first=41)
    assert link(team) == original(team) != before


@pytest.mark.parametrize("branch", ["main", RELEASE])
def test_an_improvement_is_no_original_and_has_none(team, branch):
    team.history(levels((40, 100), (20, 110)))
    pick(team, "c41")
    rule = team.call("post", "rules/", {"name": "parse", "branch": branch, "lower_is_better": False})
    assert link(team) == ("untriaged", None)
    team.call("delete", f"rules/{rule['id']}/")
    assert link(team) == original(team)


def test_another_series_late_result_may_bring_the_merge(team):
    team.history(levels((40, 100), (20, 110)))
    team.history(levels((10, 100)), prefix="r", parent="c30", branch=RELEASE)
    team.history(levels((15, 110)), first=12, prefix="r", branch=RELEASE)
    assert link(team) == ("untriaged", None)
    team.upload({"other": 1}, "r11", parent="r10,c45", time=hour(11), branch=RELEASE)
    assert link(team) == original(team)


def test_it_is_judged_again_when_its_branch_gets_another_upstream(team):
    team.history(levels((40, 100), (20, 110)), branch=(other := "release/2"))
    team.call("post", "branches/", {"name": other, "upstream": "main"})
    team.history(levels((40, 100), (20, 110)), branch=RELEASE)
    assert link(team) == ("untriaged", None)
    team.call("post", "branches/", {"name": RELEASE, "upstream": other})
    assert link(team) == ("downstream", team.alerts(branch=other)[0]["summary"])


def test_another_series_late_result_may_bring_the_message(team):
    team.history(levels((40, 100), (20, 110)))
    team.history(levels((10, 100), (15, 110)), prefix="r", parent="c30", branch=RELEASE)
    assert link(team) == ("untriaged", None)
    team.send("revision,benchmark,value,message\nr11,other,1,(cherry picked from commit c41)\n", branch=RELEASE)
    assert link(team) == original(team)


@pytest.mark.parametrize("picked_first", [True, False])
def test_an_original_still_counts_when_its_branch_s_alerts_are_turned_off(team, picked_first):
    team.history(levels((40, 100), (20, 110)))
    if picked_first:
        pick(team, "c41")
    team.call("post", "branches/", {"name": "main", "alerts": False})
    if not picked_first:
        pick(team, "c41")
    team.history(levels((5, 110.5)), first=26, prefix="r", branch=RELEASE)
    assert link(team) == original(team)


def test_the_copies_on_branches_that_stop_alerting_stay_as_they_are(team):
    team.call("post", "branches/", {"name": "lts/*"})
    for branch in ("main", "lts/1", "lts/2"):
        team.history(levels((40, 100), (20, 110)), branch=branch)
    before = team.alerts()
    team.call("delete", "branches/?name=lts/*")
    assert team.alerts() == before
    assert [alert["original"] for alert in before] == [None, before[0]["id"], before[0]["id"]]
    linked = {branch.name for branch in Routes(team.project).branches.values()}
    assert linked == {"main", RELEASE}  # With no upstream, the others would each be held against all.
