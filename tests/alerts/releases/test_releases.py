from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connections

from alerts.models import Release
from alerts.releases.meta_bugs import update_owed
from alerts.triage.statuses import set_summary_status
from tests.alerts.releases.steps import cut, dependencies, regressions, states, summary_at
from tests.support.desk import file_bug
from tests.support.queries import queries
from tests.support.team import levels


def test_a_cut_makes_a_release_branch_that_alerts_from_its_first_pushes(team):
    team.history(levels((40, 100)))
    release = cut(team, "1.0", "c30", "stable")
    assert cut(team, "1.0", "c30", "stable", expect=200) == release
    assert (release["bug"]["title"], release["bug"]["status"]) == ("[meta] Performance regressions in 1.0", "open")
    branch = next(each for each in team.list("branches/") if each["name"] == "stable")
    assert (branch["alerts"], branch["upstream"], branch["priority"]) == (True, "main", 10)
    for number, value in enumerate(levels((7, 120)), 1):
        team.upload(value, f"r{number}", branch="stable")
    assert [(alert["previous_revision"], alert["revision"]) for alert in team.alerts()] == [("c30", "r1")]
    assert states(team, release) == {"r1": "open"}


@pytest.mark.parametrize("has_parents", [True, False])
def test_a_branch_that_already_has_results_can_be_cut(team, has_parents):
    team.history(levels((20, 100), (20, 120)))
    for number, value in enumerate(levels((8, 100)), 1):
        parent = {"parent": f"r{number - 1}" if number > 1 else "c30"} if has_parents else {}
        team.upload(value, f"r{number}", branch="stable", **parent)
    assert states(team, cut(team, "1.0", "c30", "stable")) == {"c21": "fixed"}


@pytest.mark.parametrize(
    ("wishes", "field"),
    [({"revision": "c99"}, "revision"), ({"branch": "release/*"}, "branch"), ({"name": "1.0"}, "name")],
)
def test_a_bad_cut_names_the_field_and_leaves_nothing(team, wishes, field):
    team.history(levels((10, 100)))
    cut(team, "1.0", "c5")
    good = {"name": "2.0", "branch": "release/2.0", "revision": "c9"}
    assert team.call("post", "releases/", good | wishes, expect=400)["field"] == field
    assert (len(team.list("bugs/")), len(team.list("branches/"))) == (1, 2)


def test_a_fix_on_main_counts_only_once_the_branch_recovers(team):
    team.history(levels((20, 100), (20, 120), (20, 100)))
    release = cut(team, "1.0", "c30")
    team.call("patch", f"summaries/{summary_at(team, 'c21')}/", {"status": "fixed"})
    team.history(levels((10, 120)), prefix="r", first=101, parent="c30", branch="release/1.0")
    [regression] = regressions(team, release).values()
    assert (regression["state"], regression["remark"]) == ("open", "Fixed on main, but not here")
    team.history(levels((10, 100)), prefix="r", first=111, branch="release/1.0")
    assert states(team, release) == {"c21": "fixed"}


def test_open_ones_carry_forward_and_settled_ones_stay_behind(team, later):
    team.history(
        {
            "stays": levels((10, 100), (90, 120)),
            "accepted": levels((20, 100), (80, 120)),
            "fixed early": levels((30, 100), (10, 120), (60, 100)),
            "fixed late": levels((45, 100), (20, 120), (35, 100)),
            "new": levels((80, 100), (20, 120)),
        }
    )
    team.call("patch", f"summaries/{summary_at(team, 'c21')}/", {"status": "wontfix"})
    first, second = cut(team, "1.0", "c55"), cut(team, "2.0", "c95")
    assert states(team, first) == {"c11": "open", "c21": "accepted", "c31": "fixed", "c46": "open"}
    found = {revision: (each["state"], each["is_carried"]) for revision, each in regressions(team, second).items()}
    assert found == {"c11": ("open", True), "c46": ("fixed", True), "c81": ("open", False)}
    team.call("patch", f"summaries/{summary_at(team, 'c11')}/", {"status": "wontfix"})
    later()
    assert states(team, second)["c11"] == "accepted"


def test_a_backout_on_one_release_branch_does_not_fix_the_next(team):
    team.history(levels((20, 100), (40, 120)))
    first = cut(team, "1.0", "c30")
    team.history(levels((10, 100)), prefix="r", first=101, parent="c30", branch="release/1.0")
    patch = cut(team, "1.0.1", "r110")
    assert [states(team, each) for each in (first, patch, cut(team, "2.0", "c60"))] == [
        {"c21": "fixed"},
        {},
        {"c21": "open"},
    ]
    assert team.call("get", f"releases/{patch['id']}/")["previous"] == first["id"]


def test_a_release_keeps_the_regressions_that_a_force_push_takes_off_main(team, later):
    team.history({name: levels((at, 100), (45 - at, 120)) for name, at in (("a", 20), ("b", 24), ("after", 34))})
    bug = file_bug(team, summary_at(team, "c21"))
    release = cut(team, "1.0", "c30")
    team.history(levels((20, 100)), first=100, prefix="n", parent="c18")
    later()
    assert (states(team, release), dependencies(team, release)) == ({"c21": "open", "c25": "open"}, {bug["id"]})
    assert sorted(alert["revision"] for alert in team.alerts()) == ["c21", "c25"]


def test_a_release_tagged_on_main_ends_at_its_revision(team):
    team.history({"a": levels((20, 100), (20, 120), (20, 100)), "b": levels((50, 100), (10, 120))})
    release = cut(team, "1.0", "c30", "main")
    assert {revision: each["remark"] for revision, each in regressions(team, release).items()} == {
        "c21": "Fixed after this release"
    }
    assert [(each["priority"], each["upstream"]) for each in team.list("branches/")] == [(0, None)]


def test_a_range_across_the_cut_is_shown_until_the_branch_can_tell(team):
    team.history([*levels((20, 100)), *[None] * 10, *levels((20, 120))])
    at_its_start, release = cut(team, "0.9", "c20"), cut(team, "1.0", "c25")
    assert states(team, at_its_start) == {}
    assert regressions(team, release)["c31"]["remark"] == "It may have landed after the cut"
    team.history(levels((8, 100)), prefix="r", first=101, parent="c25", branch="release/1.0")
    assert states(team, release) == {}


def test_the_net_change_shows_creep_and_leaves_out_what_was_undone(team):
    team.history(
        {
            "creep": levels((30, 100), (30, 101.6)),
            "better": levels((40, 100), (20, 80)),
            "undone": levels((35, 100), (10, 150), (15, 100)),
            "dropped": levels((20, 100)),
        }
    )
    first, second = cut(team, "1.0", "c25"), cut(team, "2.0", "c60")
    assert team.call("get", f"releases/{first['id']}/changes/") == {"percent_worse": None, "series": []}
    change = team.call("get", f"releases/{second['id']}/changes/")
    verdicts = {each["name"]: each["verdict"] for each in change["series"]}
    assert verdicts == {"creep": "worse", "undone": "same", "dropped": "unmeasured", "better": "better"}
    assert change["percent_worse"] == pytest.approx(100 * ((1.016 * 0.8) ** (1 / 3) - 1), abs=0.2)


def test_a_deleted_release_frees_its_name(team):
    team.history(levels((10, 100)))
    team.call("delete", f"releases/{cut(team, '1.0', 'c5', 'main')['id']}/")
    cut(team, "1.0", "c6", "main")
    assert [bug["status"] for bug in team.list("bugs/")] == ["closed", "open"]


def test_a_release_shows_what_was_stored_only_while_nothing_has_changed(team, later, monkeypatch):
    team.history({"a": levels((20, 100), (40, 120)), "b": levels((35, 100), (25, 120))})
    release = cut(team, "1.0", "c50")
    found = regressions(team, release)
    later()
    with monkeypatch.context() as patch:
        patch.delattr("alerts.releases.regressions.find_regressions")
        assert regressions(team, release) == found
    team.call("patch", f"summaries/{summary_at(team, 'c21')}/", {"status": "wontfix"})
    assert states(team, release) == {"c21": "accepted", "c36": "open"}
    later()
    team.call("post", "revisions/", [{"branch": "release/1.0", "revision": "r1", "parent": "c50"}])
    with monkeypatch.context() as patch:
        patch.setattr("alerts.releases.regressions.find_regressions", lambda ancestry: [])
        assert states(team, release) == {}


def test_the_queries_of_a_cut_do_not_grow_with_its_regressions(team):
    def cost(branch, places):
        team.history({f"b{at}": levels((at, 100), (90 - at, 120)) for at in places}, prefix=branch, branch=branch)
        for summary in team.summaries(branch=branch):
            file_bug(team, summary["id"])
        return queries(cut, team, branch, f"{branch}90", branch)

    few = cost("main", [20])
    Release.objects.all().delete()
    assert cost("master", [30, 40, 50, 60]) == few


def test_results_that_come_after_their_commits_settle_a_range_across_the_cut(team):
    team.history([*levels((20, 100)), *[None] * 10, *levels((20, 120))])
    release = cut(team, "1.0", "c25")
    team.call("post", "revisions/", [{"branch": "release/1.0", "revision": "r1", "parent": "c25"}])
    Release.objects.update(checked=None)
    update_owed()
    assert states(team, release) == {"c31": "open"}
    for value in levels((8, 100)):
        team.upload(value, "r1", branch="release/1.0")
    assert states(team, release) == {}


@pytest.mark.servers
@pytest.mark.django_db(transaction=True)
def test_a_check_that_starts_during_a_change_does_not_store_the_old_state(team, project):
    team.history(levels((20, 100), (20, 120)))
    release = cut(team, "1.0", "c30")
    Release.objects.update(checked=None)
    with ThreadPoolExecutor(1) as pool:
        with project.locked():
            set_summary_status(project, "sheriff", [project.summaries.get().id], "wontfix")
            check = pool.submit(update_owed)
            wait([check], timeout=0.5)
        check.result()
        pool.submit(connections.close_all).result()
    assert states(team, release) == {"c21": "accepted"}
