import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.graphs import address
from alerts.graphs.timeline import DAY, repair_clock
from ingest.models import Revision
from ingest.projects import create_project
from tests.support.graphs import fork, one_a_day, series_id, set_ages
from tests.support.queries import queries
from tests.support.team import Team, levels


def graph(team, *ids, **query):
    return team.call("get", "graph/", {"series": ids or [series_id(team)], **query})


def names(drawn, index=0):
    return [drawn["commits"]["names"][x] for x in drawn["series"][index]["x"]]


def commits(first, last, prefix="c"):
    return [f"{prefix}{number}" for number in range(first, last + 1)]


def test_each_range_holds_its_days(team):
    team.history(levels((370, 100)))
    one_a_day(370)
    assert names(graph(team)) == commits(357, 370)
    for days in (1, 2, 7, 14, 30, 90, 365, "all"):
        drawn = graph(team, days=days)
        assert names(drawn) == commits(1 if days == "all" else 371 - days, 370)
        assert not drawn["widened"]


def test_an_empty_range_is_widened_to_the_next_with_points(team):
    team.history({"parse": levels((60, 100)), "other": levels((100, 5))})
    one_a_day(100)
    drawn = graph(team)
    assert (drawn["days"], drawn["widened"], names(drawn)) == ("90", True, commits(11, 60))
    zoom = "-".join(str(id) for id in drawn["commits"]["ids"][20:22])
    assert graph(team, zoom=zoom) == drawn
    assert names(graph(team, commits=10)) == commits(51, 60)


@pytest.mark.parametrize(
    "wrong", [{"c5": -3000}, {"c5": 1, "c6": 1, "c7": 1}, {"c25": 9000}, {"c30": 9000}, {"c30": -50}]
)
def test_wrong_clocks_move_no_point_and_no_range(team, wrong):
    team.history(levels((30, 100)))
    one_a_day(30)
    set_ages(wrong)
    assert names(graph(team)) == commits(17, 30)
    whole = graph(team, days="all")
    assert names(whole) == commits(1, 30)
    assert {name for name, time in zip(names(whole), whole["commits"]["times"], strict=True) if not time} == set(wrong)


@given(st.lists(st.floats(-1, 200 * DAY), max_size=30))
def test_the_repaired_clock_never_falls(times):
    _, clock = repair_clock(np.array(times), np.full(len(times), 100.0 * DAY))
    assert np.all(np.diff(clock) >= 0) and np.all(np.isfinite(clock))


def test_a_history_without_times_is_in_commit_order_and_counts_commits(team):
    team.send("revision,benchmark,value\nzz,parse,1\n9,parse,2\n10,parse,3\naa,parse,4\n")
    drawn = graph(team)
    assert (names(drawn), drawn["dated"], drawn["spans_days"]) == (["zz", "9", "10", "aa"], False, False)
    assert names(graph(team, commits=2)) == ["10", "aa"]
    Revision.objects.update(received="2020-01-01T00:00Z")
    assert names(graph(team)) == ["zz", "9", "10", "aa"]


def test_an_alert_opens_the_commits_around_it_however_old(team, monkeypatch):
    monkeypatch.setattr(address, "COMMITS_AROUND_ALERT", 10)
    team.history(levels((40, 100), (100, 120)))
    one_a_day(140)
    [alert] = team.alerts()
    drawn = team.call("get", "graph/", {"alert": alert["id"]})
    assert names(drawn) == commits(30, 50)
    [mark] = drawn["series"][0]["alerts"]
    assert [drawn["commits"]["names"][mark[end]] for end in ("start", "end")] == ["c40", "c41"]
    assert [line[2] for line in drawn["series"][0]["levels"]] == pytest.approx([100, 120], rel=0.005)


def test_a_link_keeps_its_zoom_after_the_range_has_moved_on(team):
    team.history(levels((40, 100)))
    one_a_day(40)
    ids = dict(Revision.objects.values_list("name", "id"))
    assert names(graph(team, zoom=f"{ids['c3']}-{ids['c9']}")) == commits(3, 40)


def test_a_branch_shows_what_it_inherits_with_the_upstreams_marks(team):
    team.history(levels((30, 100), (30, 120), (30, 150)))
    fork(team, levels((5, 120)), at=50)
    main, release = series_id(team), series_id(team, branch="release/1")
    run = team.list(f"series/{main}/points/")[2]["run"]
    team.call("patch", f"series/{main}/points/{run}/", {"excluded": "cold cache"})
    drawn = graph(team, release, days="all")
    [series] = drawn["series"]
    assert names(drawn) == commits(1, 50) + commits(51, 55, "r")
    assert (series["inherited"], series["upstream"]) == (50, "main")
    assert [mark["end"] for mark in series["alerts"]] == [30]
    assert series["excluded"] == [{"index": 2, "reason": "cold cache"}]


@pytest.mark.parametrize("has_times", [True, False])
def test_branches_share_an_axis_and_each_keeps_its_order(team, has_times):
    team.history(levels((20, 100)))
    fork(team, levels((5, 100)), at=10)
    if not has_times:
        Revision.objects.update(time=None)
    drawn = graph(team, series_id(team, branch="release/1"), series_id(team), days="all")
    assert names(drawn, 0) == commits(1, 10) + commits(11, 15, "r")
    assert names(drawn, 1) == commits(1, 20)
    assert len(drawn["commits"]["names"]) == 25
    assert drawn["commits"]["names"][-4:] == commits(17, 20)


def test_series_share_an_axis_only_if_their_units_convert(team):
    team.history({"slow": [1500] * 3}, unit="ms")
    team.history({"quick": [900_000] * 3}, unit="us")
    team.history({"size": [5] * 3}, unit="MB")
    slow, quick, size = (series_id(team, name) for name in ("slow", "quick", "size"))
    times = graph(team, slow, quick)["series"]
    assert [each["values"][0] * each["to_axis"] for each in times] == pytest.approx([1.5, 0.9])
    assert [each["to_axis"] for each in graph(team, slow, size)["series"]] == [None, None]


def test_related_series_are_the_same_benchmark_elsewhere(team):
    for platform in ("linux", "macos"):
        team.history({"parse": [1, 1], "other": [2, 2]}, platform=platform)
    fork(team, [1], at=2, platform="linux")
    team.upload(1, "p1", branch="feature", pull_request=7, platform="linux")
    assert team.call("get", "graph/related/", {"series": series_id(team, platform="linux")}) == {
        "branches": {"release/1": [series_id(team, branch="release/1")]},
        "platforms": {"macos": [series_id(team, platform="macos")]},
    }


def test_notes_are_added_marked_and_deleted(team):
    team.history([1, 1, 1])
    note = team.call("post", "notes/", {"revision": "c2", "text": "new compiler"})
    assert team.list("notes/", revision="c2") == [note]
    assert [(each["x"], each["text"]) for each in graph(team)["notes"]] == [(1, "new compiler")]
    assert team.call("post", "notes/", {"revision": "c9", "text": "x"}, expect=400)["field"] == "revision"
    Team(create_project("other")).call("delete", f"notes/{note['id']}/", expect=404)
    team.call("delete", f"notes/{note['id']}/")
    assert graph(team)["notes"] == []


def test_another_projects_series_and_alerts_are_not_drawn(team, signed_in):
    other = Team(create_project("other"))
    other.history({"secret": levels((30, 100), (30, 120))})
    id, alert, revision = series_id(other, "secret"), other.alerts()[0]["id"], Revision.objects.first().id
    team.call("get", "graph/", {"series": id, "alert": alert}, expect=404)
    page = signed_in.get("/p/web/graph/", {"series": id, "alert": alert}).text
    assert "secret" not in page and "not in this project" in page
    assert signed_in.get("/p/web/graph/point/", {"point": f"{id}-{revision}"}).status_code == 404


@pytest.mark.parametrize("query", ["days=3", "zoom=a-b", "point=1", "alert=99999999999999999999", "commits=0"])
def test_a_damaged_address_names_its_fault_and_still_draws(team, signed_in, query):
    team.history([1, 2])
    query = f"graph/?series={series_id(team)}&{query}"
    page = signed_in.get(f"/p/web/{query}").text
    assert "passed over" in page and 'id="chart"' in page
    assert team.call("get", query, expect=400)["field"] in query


def test_the_queries_do_not_grow_with_the_series(team, signed_in):
    team.history({f"test {number}": levels((30, 100), (30, 120), seed=number) for number in range(7)})
    ids = [each["id"] for each in team.list("series/")]

    for url in ("/p/web/graph/", f"{team.base}graph/"):
        assert signed_in.get(url, {"series": ids}).status_code == 200
        assert queries(signed_in.get, url, {"series": ids}) == queries(signed_in.get, url, {"series": ids[0]}) <= 16
