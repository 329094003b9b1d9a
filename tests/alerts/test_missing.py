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
