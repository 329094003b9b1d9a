from tests.support.queries import queries
from tests.support.team import levels


def test_a_rename_joins_the_history_and_keeps_its_triage(team):
    team.history({"io/read": levels((20, 80), (30, 100))})
    [old] = team.alerts()
    team.call("patch", f"alerts/{old['id']}/", {"status": "acknowledged"})
    team.history({"storage/read": levels((20, 110_000))}, first=51, unit="us")
    team.call("post", "renames/", {"old": "io/read", "new": "storage/read"}, expect=201)
    assert len(team.points("storage/read")) == 70
    assert [(a["id"] == old["id"], a["revision"], round(a["percent"]), a["status"]) for a in team.alerts()] == [
        (True, "c21", 25, "acknowledged"),
        (False, "c51", 10, "untriaged"),
    ]
    team.upload({"io/read": 110}, "c71", parent="c70")
    assert [series["name"] for series in team.list("series/")] == ["storage/read"]


def test_a_run_that_reported_both_names_keeps_both_values(team):
    team.upload({"old": 1, "new": 1}, "c1")
    team.call("post", "renames/", {"old": "old", "new": "new"})
    assert team.points("new") == [("c1", 1), ("c1", 1)]


def test_queries_do_not_grow_with_the_runs_that_reported_both_names(team):
    def cost(old, new, pushes):
        team.history({old: levels((pushes, 100)), new: levels((pushes, 100))}, prefix=old)
        return queries(team.call, "post", "renames/", {"old": old, "new": new})

    assert cost("a", "b", 3) == cost("c", "d", 30)
    assert len(team.points("d")) == 60


def test_a_rename_ties_a_regression_to_its_recovery_under_the_new_name(team):
    team.history({"old": levels((60, 100), (200, 120)), "new": [None] * 260 + levels((200, 120), (60, 100), seed=1)})
    team.call("post", "renames/", {"old": "old", "new": "new"})
    assert [summary["recovered"] for summary in team.summaries() if summary["regressions"]] == [True]


def test_two_benchmarks_that_run_side_by_side_are_not_joined(team):
    team.history({"parse": [10, 10], "parse_big": [500, 500]})
    refusal = team.call("post", "renames/", {"old": "parse", "new": "parse_big"}, expect=400)
    assert "10 ms and 500 ms" in refusal["error"]
    team.upload({"parse": 10}, "c3")
    assert (len(team.points("parse")), len(team.points("parse_big"))) == (3, 2)
