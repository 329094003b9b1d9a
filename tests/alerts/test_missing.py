from tests.support.queries import queries
from tests.support.team import levels


def missing(team):
    team.alerts()
    return [(entry["name"], entry["since"]) for entry in team.list("missing/")]


def drop_c(team):
    team.history({"a": levels((50, 100)), "b": levels((50, 100)), "c": levels((30, 100))})


def test_a_benchmark_that_stops_is_listed_once_until_data_returns(team):
    drop_c(team)
    assert missing(team) == [("c", "c31")]
    assert team.alerts() == []
    team.upload({"c": 100}, "c51", parent="c50")
    assert missing(team) == []


def test_retiring_clears_the_notice(team, signed_in):
    drop_c(team)
    assert "1 benchmark stopped" in signed_in.get("/p/web/missing/?notice").text
    signed_in.post("/p/web/missing/retire/", {"ids": team.list("missing/")[0]["series"]})
    assert missing(team) == []


def test_a_suite_that_runs_less_often_is_not_missing(team):
    team.history({"a": levels((50, 100))}, suite="quick")
    team.history({"b": levels((30, 100))}, suite="nightly")
    assert missing(team) == []


def test_branches_that_miss_nothing_cost_no_queries(team):
    drop_c(team)
    few = queries(team.list, "missing/")
    for number in range(3):
        team.call("post", "branches/", {"name": f"release/{number}"})
        team.history({"a": levels((5, 100)), "b": levels((5, 100))}, prefix=f"r{number}-", branch=f"release/{number}")
    assert queries(team.list, "missing/") == few
    assert missing(team) == [("c", "c31")]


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


def test_a_rename_ties_a_regression_to_its_recovery_under_the_new_name(team):
    team.history({"old": levels((60, 100), (200, 120)), "new": [None] * 260 + levels((200, 120), (60, 100), seed=1)})
    team.call("post", "renames/", {"old": "old", "new": "new"})
    assert [summary["recovered"] for summary in team.summaries() if summary["regressions"]] == [True]
