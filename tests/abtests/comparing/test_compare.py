import pytest

from alerts.exclusions import set_exclusion
from ingest.models import Point
from tests.support.pulls import compare, push, verdicts
from tests.support.queries import queries
from tests.support.team import levels


def test_large_data_is_ranked_across_all_pages(team):
    flat = levels((100, 100))
    history = {f"b{n}": flat[n % 50 :] + flat[: n % 50] for n in range(3500)}
    history["b3499"][-1] *= 1.1
    team.history(history, branch="quiet")  # It has no alerts, so nothing is analysed.
    answer = compare(team, "c99", "c100", limit=10)
    assert (answer["results"][0]["name"], answer["results"][0]["verdict"]) == ("b3499", "worse")
    assert answer["results"][0]["percent"] == pytest.approx(10, abs=1)
    assert {name: count for name, count in answer["counts"].items() if count} == {"worse": 1, "same": 3499}
    following = team.client.get(answer["next"]).json()["results"]
    percents = [row["percent"] for row in answer["results"] + following]
    assert len(percents) == 20 and percents == sorted(percents, reverse=True)
    assert list(compare(team, "c99", "c100", q="B349 99")["rows"]) == ["b3499"]
    assert list(compare(team, "c99", "c100", verdict="worse")["rows"]) == ["b3499"]


def test_all_reruns_are_used_and_excluded_points_are_not(team, project):
    team.history(levels((6, 100)))
    for run, value in enumerate([100, 104, 98]):
        team.upload(value, "c7", parent="c6", run=f"job-{run}")
    row = compare(team, "c6", "c7")["rows"]["parse"]
    assert (row["new_values"], row["new"]) == ([100, 104, 98], 100)
    assert compare(team, "c7", "c6")["rows"]["parse"]["base_values"] == [100, 104, 98]
    set_exclusion(project, "sheriff", Point.objects.get(value=104), "The machine was busy")
    assert compare(team, "c6", "c7")["rows"]["parse"]["new_values"] == [100, 98]
    assert compare(team, "c7", "c6")["rows"]["parse"]["base_values"] == [100, 98]


def test_missing_and_new_benchmarks_are_listed_and_are_not_zero(team):
    team.history({"a": levels((50, 100)), "c": levels((30, 100)), "d": [None] * 40 + levels((10, 5))})
    answer = compare(team, "c30", "c50")
    assert verdicts(answer) == {"c": "missing", "a": "same", "d": "new"}
    assert (answer["rows"]["c"]["new"], answer["rows"]["c"]["percent"]) == (None, None)
    assert (answer["rows"]["d"]["base"], answer["rows"]["d"]["percent"]) == (None, None)
    assert answer["outcome"] == "cannot_tell"
    assert verdicts(compare(team, "c50", "c30")) == {"d": "missing", "a": "same", "c": "new"}
    later = compare(team, "c45", "c50")
    assert (later["rows"]["c"]["note"], later["outcome"]) == ("the base lacks it too; last measured at c30", "pass")
    team.call("patch", f"series/{later['rows']['c']['series']}/", {"retired": True})
    assert "c" not in compare(team, "c45", "c50")["rows"]


def test_commits_on_different_machine_models_are_not_comparable(team):
    team.history(levels((30, 210)), machine="model-a")
    team.history(levels((20, 243)), first=31, machine="model-b")
    row = compare(team, "c30", "c31")["rows"]["parse"]
    assert (row["verdict"], row["percent"]) == ("incomparable", None)
    assert row["note"] == "measured on model-b, and the base on model-a"
    assert verdicts(compare(team, "c50", "c30")) == {"parse": "incomparable"}
    assert verdicts(compare(team, "c31", "c50")) == {"parse": "same"}


def test_directions_units_and_zeros(team):
    team.history({"encode": levels((30, 5000), (1, 4000))}, unit="ops/s")
    team.history({"allocs": [0] * 30 + [3], "leaks": [0] * 31, "margin": levels((30, -10), (1, -5))}, unit="count")
    team.history({"load": levels((30, 900))}, unit="us")
    push(team, {"load": 1.2})
    answer = compare(team, "c30", "c31")
    assert list(verdicts(answer).items())[:3] == [("allocs", "worse"), ("margin", "worse"), ("encode", "worse")]
    assert (answer["rows"]["allocs"]["percent"], answer["rows"]["leaks"]["verdict"]) == (None, "same")
    assert compare(team, "c30", "#12")["rows"]["load"]["percent"] == pytest.approx(33.3, abs=1)


def test_any_two_branches_and_pull_requests(team):
    team.history(levels((40, 100)))
    team.history(levels((3, 110)), first=31, prefix="r", parent="c30", branch="release/1")
    push(team, 120)
    push(team, 132, "p2", "p1")
    push(team, 60, "q1", number=13)
    for base, new, percent in [("main", "release/1", 10), ("p1", "pull/12", 10), ("#13", "p1", 100), ("r33", "c5", -9)]:
        row = compare(team, base, new)["rows"]["parse"]
        assert row["percent"] == pytest.approx(percent, abs=1)
        assert row["verdict"] == ("worse" if percent > 0 else "better")
    assert compare(team, "", "c40")["base"]["revision"] == "c39"
    assert verdicts(compare(team, "c7", "c7")) == {"parse": "same"}


def test_a_commit_that_a_force_push_dropped_can_still_be_compared(team):
    team.history(levels((30, 100), (5, 120)))
    team.history(levels((10, 100)), first=31, prefix="d", parent="c30")
    assert verdicts(compare(team, "c35", "d40")) == {"parse": "better"}


def test_hashes_may_be_shortened(team):
    first, second = "abcdef01" * 5, "abcdef02" * 5
    team.upload(100, first)
    team.upload(110, second)
    answer = compare(team, "ABCDEF01", second[:12])
    assert (answer["base"]["revision"], answer["new"]["revision"]) == (first, second)
    assert (answer["outcome"], answer["rows"]["parse"]["verdict"]) == ("cannot_tell", "inconclusive")
    refusal = team.call("get", "compare/", {"base": "abcdef", "new": second}, expect=400)
    assert refusal == {"error": "base: several revisions start with 'abcdef'", "field": "base"}
    assert team.call("get", "compare/", {"new": "nowhere"}, expect=400)["field"] == "new"


def test_queries_do_not_grow_with_the_series(team):
    def cost(count, first):
        team.history({f"b{n}": levels((20, 100)) for n in range(count)}, first=first)
        sides = f"c{first + 18}", f"c{first + 19}"
        assert len(compare(team, *sides)["rows"]) == count
        return queries(compare, team, *sides)

    assert cost(2, 1) == cost(60, 21)
