from unittest.mock import Mock

import pytest

from alerts.analysis import downstream
from alerts.analysis.downstream import link_downstream
from alerts.graphs.details import point_details
from tests.support.queries import queries
from tests.support.team import levels

RELEASE = "release/1"


@pytest.fixture
def forked(team):
    """main regresses by 10% at c41. The release forks at c30."""
    team.call("post", "branches/", {"name": "release/*", "upstream": "main"})
    team.history(levels((40, 100), (20, 110)))
    return team


def release(team, values, **commit):
    """`commit` describes r11."""
    team.history(values, prefix="r", parent="c30", branch=RELEASE)
    if commit:
        team.call("post", "revisions/", [{"branch": RELEASE, "revision": "r11", **commit}])
    return team.alerts(branch=RELEASE)


def test_a_new_branch_alerts_from_its_first_pushes(forked):
    [alert] = release(forked, levels((6, 120)))
    assert (alert["previous_revision"], alert["revision"], round(alert["percent"])) == ("c30", "r1", 20)
    assert len(forked.points(branch=RELEASE)) == 6


@pytest.mark.parametrize("main_is_late", [False, True])
@pytest.mark.parametrize(
    ("measured", "fork", "before"), [("parse", "r1", "r1"), ("other", "r1", "c30"), ("parse", "c29", "c29")]
)
def test_a_branch_inherits_what_its_upstream_inherited(team, measured, fork, before, main_is_late):
    team.call("post", "branches/", {"name": RELEASE, "upstream": "main"})
    team.call("post", "branches/", {"name": "hotfix", "upstream": RELEASE})
    steps = [
        lambda: team.history(levels((40, 100), (20, 50))),
        lambda: team.history({measured: [100]}, prefix="r", parent="c30", branch=RELEASE),
        lambda: team.history(levels((8, 200)), prefix="h", parent=fork, branch="hotfix"),
    ]
    for step in steps[::-1] if main_is_late else steps:
        step()
    [alert] = team.alerts(branch="hotfix")
    assert (alert["previous_revision"], alert["revision"], round(alert["percent"])) == (before, "h1", 100)
    [drawn] = team.call("get", "graph/", {"series": alert["series"], "days": "all"})["series"]
    assert drawn["inherited"] == len(drawn["values"]) - 8 == {"r1": 31, "c30": 30, "c29": 29}[before]
    details = point_details(team.project, alert["series"], team.project.revisions.get(name="c20").id)
    assert details["series"].branch.name == "main"


def test_patterns_that_make_a_ring_of_upstreams_still_settle(team):
    for name, upstream in ("a*", "b1"), ("b*", "c1"), ("c*", "a1"):
        team.call("post", "branches/", {"name": name, "upstream": upstream})
    for name in ("a1", "b1", "c1"):
        team.history([*[None] * 10, *levels((20, 100), (10, 120))], branch=name)
    assert [alert["revision"] for alert in team.alerts()] == ["c31"] * 3


def test_the_upstream_s_past_may_arrive_after_the_branch(team):
    team.call("post", "branches/", {"name": RELEASE, "upstream": "main"})
    assert release(team, levels((6, 120))) == []
    team.history(levels((40, 100)))
    assert [alert["revision"] for alert in team.alerts()] == ["r1"]


@pytest.mark.parametrize("name", [RELEASE, "release/*"])
@pytest.mark.parametrize("trunk", ["main", "master"])
def test_a_branch_that_is_set_up_before_the_trunk_exists_still_follows_it(team, name, trunk):
    team.call("post", "branches/", {"name": name})
    assert release(team, levels((6, 120))) == []
    team.history(levels((30, 100)), branch=trunk)
    assert [alert["revision"] for alert in team.alerts()] == ["r1"]


def test_a_trunk_that_starts_with_an_upstream_does_not_become_that_branch_s(team):
    team.call("post", "branches/", {"name": "develop"})
    team.call("post", "branches/", {"name": "main", "upstream": "develop"})
    assert {each["name"]: each["upstream"] for each in team.list("branches/")} == {"develop": None, "main": "develop"}


@pytest.mark.parametrize("late", [(RELEASE, "r1", "c31"), ("main", "c31", "c30")], ids=["own", "upstream"])
def test_the_fork_may_be_learnt_after_the_results(team, late):
    team.call("post", "branches/", {"name": RELEASE, "upstream": "main"})
    team.history(levels((30, 100)))
    for number, value in enumerate(levels((6, 120)), 1):
        team.upload(value, f"r{number}", branch=RELEASE)
    for link in sorted([(RELEASE, "r1", "c31"), ("main", "c31", "c30")], key=lambda link: link == late):
        assert team.alerts() == []
        team.call("post", "revisions/", [dict(zip(("branch", "revision", "parent"), link, strict=True))])
    assert [(alert["previous_revision"], alert["revision"]) for alert in team.alerts()] == [("c30", "r1")]


def test_a_new_branch_s_head_says_where_it_forks(team):
    team.history(levels((30, 100), (20, 80)))
    team.call("post", "branches/", {"name": RELEASE, "head": "c30"})
    for number, value in enumerate(levels((6, 120)), 1):
        team.upload(value, f"r{number}", branch=RELEASE)
    [alert] = team.alerts(branch=RELEASE)
    assert (alert["previous_revision"], alert["revision"], round(alert["percent"])) == ("c30", "r1", 20)


def test_the_upstream_s_own_changes_are_not_raised_again(team):
    team.call("post", "branches/", {"name": "release/*", "upstream": "main"})
    team.history(levels((15, 100), (25, 110)))
    assert release(team, levels((20, 110))) == []


def test_release_branches_come_first_in_the_inbox(forked):
    release(forked, levels((10, 100), (15, 104)))
    assert [summary["branch"] for summary in forked.list("summaries/")] == [RELEASE, "main"]


@pytest.mark.parametrize(
    "route",
    [
        {"message": "Blur shadows\n\n(cherry picked from commit c41)"},
        {"parent": "r10,c45"},
        {"author": "Layout team", "message": "Blur shadows"},
    ],
    ids=["cherry-pick", "merge", "uplift"],
)
def test_a_culprit_that_reaches_the_branch_makes_its_alert_downstream(forked, route):
    described = {"branch": "main", "revision": "c41", "author": "Layout team", "message": "Blur shadows"}
    forked.call("post", "revisions/", [described])
    [alert] = release(forked, levels((10, 100), (15, 110)), **route)
    assert (alert["status"], alert["related_summary"]) == ("downstream", forked.alerts(branch="main")[0]["summary"])
    assert [summary["branch"] for summary in forked.list("summaries/")] == ["main"]


@pytest.mark.parametrize("route", [{"message": "(cherry picked from commit c42)"}, {"parent": "r10,c39"}])
def test_a_lookalike_without_the_culprit_stays_untriaged(forked, route):
    assert [alert["status"] for alert in release(forked, levels((10, 100), (15, 110)), **route)] == ["untriaged"]


def test_an_excess_stays_untriaged(forked):
    [alert] = release(forked, levels((10, 100), (15, 125)), message="(cherry picked from commit c41)")
    assert (alert["status"], round(alert["excess"])) == ("untriaged", 15)


def test_a_sheriff_can_take_downstream_back(forked):
    [alert] = release(forked, levels((10, 100), (15, 110)), message="(cherry picked from commit c41)")
    forked.call("patch", f"alerts/{alert['id']}/", {"status": "untriaged"})
    forked.history(levels((5, 110.5)), first=26, prefix="r", branch=RELEASE)
    assert [alert["status"] for alert in forked.alerts(branch=RELEASE)] == ["untriaged"]


def test_a_branch_cannot_be_its_own_upstream(forked):
    forked.call("post", "branches/", {"name": "beta", "upstream": "main"})
    assert forked.call("post", "branches/", {"name": "main", "upstream": "beta"}, expect=400)["field"] == "upstream"


def test_an_original_that_is_found_later_claims_its_copies_and_lets_them_go_when_invalid(team):
    team.call("post", "branches/", {"name": "release/*", "upstream": "main"})
    team.history([*levels((40, 100)), *[None] * 20])
    assert release(team, levels((10, 100), (15, 110)), message="(cherry picked from commit c41)")[0]["original"] is None
    team.history(levels((20, 110)), first=41)
    assert team.alerts(branch=RELEASE)[0]["status"] == "downstream"
    team.call("patch", f"alerts/{team.alerts(branch='main')[0]['id']}/", {"status": "invalid"})
    assert team.alerts(branch=RELEASE)[0]["status"] == "untriaged"


def test_a_new_regression_leaves_the_copies_of_older_ones_unjudged(team, monkeypatch):
    team.call("post", "branches/", {"name": "staging", "upstream": "main"})
    values = levels((30, 100), (300, 110), (20, 130))
    team.history(values[:330])
    team.history(values[:330], branch="staging")
    monkeypatch.setattr(downstream, "_excess", judged := Mock(return_value=None))
    team.history(values[330:], first=331)
    assert [alert["status"] for alert in team.alerts()] == ["untriaged", "downstream", "untriaged"]
    assert not judged.called


def test_the_queries_of_linking_do_not_grow_with_the_ranges(team):
    team.call("post", "branches/", {"name": "staging", "upstream": "main"})
    steps = {f"s{n}": levels((20 + n, 100), (40 - n, 110)) for n in range(12)}
    team.history(steps)
    team.history(steps, branch="staging")
    assert {alert["status"] for alert in team.alerts(branch="staging")} == {"downstream"}
    alerts = list(team.project.alerts.filter(series__branch__name="main"))
    assert queries(link_downstream, team.project, alerts[:2]) == queries(link_downstream, team.project, alerts)


def test_the_queries_of_linking_do_not_grow_with_the_branches(forked):
    def cost(numbers):
        for number in numbers:
            forked.history(
                levels((10, 100), (15, 110)), prefix="abcdef"[number] * 2, parent="c30", branch=f"release/{number}"
            )
        return queries(link_downstream, forked.project, list(forked.project.alerts.filter(series__branch__name="main")))

    assert cost(range(2)) == cost(range(2, 6))
    assert len(forked.alerts()) == 7


def test_a_patterns_queries_do_not_grow_with_its_branches(team):
    def cost(folder, count):
        for number in range(count):
            team.upload(100, "c1", branch=f"{folder}/{number}")
        return queries(team.call, "post", "branches/", {"name": f"{folder}/*"})

    assert cost("few", 2) == cost("many", 8)
    assert all(branch["alerts"] for branch in team.list("branches/"))
