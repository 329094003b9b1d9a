from tests.alerts.releases.steps import cut, dependencies, states, summary_at
from tests.support.desk import file_bug
from tests.support.team import levels


def test_the_meta_bug_follows_the_regressions_in_its_ancestry(team, later):
    team.history(
        {"a": levels((20, 100), (60, 120)), "b": levels((35, 100), (45, 120)), "c": levels((65, 100), (15, 120))}
    )
    early = file_bug(team, summary_at(team, "c21"))
    release = cut(team, "1.0", "c50")
    assert (states(team, release), dependencies(team, release)) == ({"c21": "open", "c36": "open"}, {early["id"]})

    late = file_bug(team, summary_at(team, "c36"))
    file_bug(team, summary_at(team, "c66"))
    later()
    assert dependencies(team, release) == {early["id"], late["id"]}

    team.call("patch", f"bugs/{early['id']}/", {"resolution": "wontfix"})
    team.call("patch", f"bugs/{late['id']}/", {"resolution": "invalid"})
    later()
    assert (states(team, release), dependencies(team, release)) == ({"c21": "accepted"}, {early["id"]})


def test_an_uplifted_regression_brings_its_originals_bug(team, later):
    team.history(levels((40, 100), (20, 120)))
    bug, release = file_bug(team, summary_at(team, "c41")), cut(team, "1.0", "c30")
    assert states(team, release) == {}
    team.history(levels((5, 100), (10, 120)), prefix="r", first=101, parent="c30", branch="release/1.0")
    team.call(
        "post",
        "revisions/",
        [{"branch": "release/1.0", "revision": "r106", "message": "cherry picked from commit c41"}],
    )
    later()
    assert (states(team, release), dependencies(team, release)) == ({"c41": "open"}, {bug["id"]})


def test_another_tracker_gets_the_dependencies_of_each_release(team, tracker, later):
    team.history(levels((20, 100), (40, 120)))
    id = summary_at(team, "c21")
    cut(team, "1.0", "c30")
    cut(team, "2.0", "c60")
    file_bug(team, id)
    later()
    later()
    [bug] = team.list("bugs/", is_meta=False)
    metas = [meta["number"] for meta in team.list("bugs/", is_meta=True)]
    assert [tracker.dependencies(number) for number in metas] == [[bug["number"]]] * 2
    calls_before = sum(request.method != "GET" for request in tracker.requests)
    later(120)
    assert sum(request.method != "GET" for request in tracker.requests) == calls_before
    team.call("patch", f"summaries/{id}/", {"status": "invalid"})
    later()
    assert [tracker.dependencies(number) for number in metas] == [[], []]


def test_past_githubs_limit_of_dependencies_the_text_lists_them_all(team, github, later):
    team.history(levels((20, 100), (20, 120), (20, 150)))
    github.most_blockers = 1
    for revision in ("c21", "c41"):
        file_bug(team, summary_at(team, revision))
    later()
    cut(team, "1.0", "c60")
    later()
    assert "[bug 1]" in github.descriptions()[3] and "[bug 2]" in github.descriptions()[3]
    assert [bug["error"] for bug in team.list("bugs/")] == [""] * 3


def test_a_loop_in_bugzilla_spares_the_other_dependencies(team, bugzilla, later):
    team.history(levels((20, 100), (20, 120), (20, 150)))
    for revision in ("c21", "c41"):
        file_bug(team, summary_at(team, revision))
    later()
    bugzilla.bugs[1]["depends_on"] = [3]
    cut(team, "1.0", "c60")
    later()
    assert bugzilla.dependencies(3) == [2]
