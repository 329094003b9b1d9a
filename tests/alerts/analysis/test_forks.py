"""A release branch's baseline, while its upstream's past changes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from alerts.models import SeriesProfile
from tests.support.team import hour, levels

RELEASE = "release/1"


@pytest.fixture(autouse=True)
def release_follows_main(team):
    team.call("post", "branches/", {"name": RELEASE, "upstream": "main"})


def ranges(team):
    alerts = team.alerts(branch=RELEASE)
    return sorted((alert["previous_revision"], alert["revision"], round(alert["percent"])) for alert in alerts)


def late_baseline(team, last=29):
    assert ranges(team) == []
    for number, value in enumerate(levels((20, 100)), last - 19):
        team.upload(value, f"c{number}")
    return ranges(team)


def force_push(team, onto):
    team.history(levels((10, 50)), first=100, prefix="n", parent=onto)


@pytest.mark.parametrize("onto", ["c0", "c2", "c26", "c29"])
@pytest.mark.parametrize("listed", [0, 1, 6], ids=lambda count: f"{count} of main's commits listed")
def test_a_force_push_past_the_fork_leaves_the_baseline(team, onto, listed):
    team.history(levels((40, 100)))
    for number in range(31 - listed, 31):
        team.call("post", "revisions/", [{"branch": RELEASE, "revision": f"c{number}"}])
    team.history(levels((6, 120)), prefix="r", parent="c30", branch=RELEASE)
    [before] = team.alerts(branch=RELEASE)
    force_push(team, onto)
    team.history(levels((1, 120)), first=7, prefix="r", branch=RELEASE)
    assert [alert["id"] for alert in team.alerts(branch=RELEASE)] == [before["id"]]
    assert ranges(team) == [("c30", "r1", 20)]


def test_a_reset_of_commits_without_parents_leaves_the_baseline(team):
    for number, value in enumerate(levels((32, 100)), 1):
        team.upload(value, f"c{number}")
    team.call("post", "branches/", {"name": RELEASE, "head": "c30"})
    team.call("post", "branches/", {"name": "main", "head": "c27"})
    force_push(team, "c27")
    for number, value in enumerate(levels((6, 120)), 1):
        team.upload(value, f"r{number}", branch=RELEASE)
    assert ranges(team) == [("c30", "r1", 20)]


def test_late_results_before_a_dropped_fork_reach_the_branch(team):
    team.history([None] * 29 + [100])
    team.history(levels((6, 120)), prefix="r", parent="c30", branch=RELEASE)
    force_push(team, "c29")
    assert late_baseline(team) == [("c30", "r1", 20)]


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_late_result_that_brings_the_fork_gives_every_series_its_baseline(team, is_listed):
    team.history({"parse": levels((29, 100)), "paint": levels((29, 100))})
    if is_listed:
        team.call("post", "revisions/", [{"branch": RELEASE, "revision": "c30", "time": hour(30)}])
    team.history({"parse": levels((6, 120)), "paint": levels((6, 130))}, prefix="r", parent="c30", branch=RELEASE)
    assert ranges(team) == []
    team.upload(100, "c30", parent="c29")
    assert ranges(team) == [("c29", "r1", 30), ("c30", "r1", 20)]


def test_a_late_result_that_places_the_fork_gives_every_series_its_baseline(team):
    team.call("post", "revisions/", [{"branch": "main", "revision": "fork", "time": hour(0)}])
    team.history({"parse": levels((29, 100))})
    team.history(levels((6, 120)), prefix="r", parent="fork", branch=RELEASE)
    assert ranges(team) == []
    team.upload({"other": 1}, "fork", parent="c29")
    assert ranges(team) == [("c29", "r1", 20)]


def test_a_late_result_that_adds_an_old_commit_moves_no_range_and_adds_a_suspect(team):
    for number, value in enumerate(levels((30, 100)), 1):
        if number != 28:
            team.upload({"parse" if number < 27 else "other": value}, f"c{number}", time=hour(number))
    team.history(levels((6, 120)), first=41, prefix="r", parent="c30", branch=RELEASE)
    team.upload({"other": 100}, "c28", time=hour(28))
    assert ranges(team) == [("c26", "r41", 20)]
    suspects = team.list(f"summaries/{team.summaries()[0]['id']}/commits/")
    assert [each["revision"] for each in suspects] == ["r41", "c30", "c29", "c28", "c27"]


def test_late_results_on_dropped_commits_reach_the_branch_that_still_has_them(team):
    team.history([None] * 29 + [100])
    team.history(levels((6, 120)), prefix="r", parent="c30", branch=RELEASE)
    force_push(team, "c5")
    assert late_baseline(team) == [("c30", "r1", 20)]


def test_late_results_reach_past_a_dropped_fork_that_arrived_before_its_ancestors(team):
    team.history([100], first=30)
    team.history([None] * 28 + [100])
    team.history(levels((6, 120)), prefix="r", parent="c30", branch=RELEASE)
    force_push(team, "c29")
    assert late_baseline(team, 28) == [("c30", "r1", 20)]


@pytest.mark.parametrize("hindrance", ["alerts off", "paused"])
def test_an_upstream_that_is_not_analysed_still_passes_its_results_on(team, hindrance):
    team.history([None] * 29 + [100])
    team.history(levels((6, 120)), prefix="r", parent="c30", branch=RELEASE)
    if hindrance == "paused":
        SeriesProfile.objects.filter(series__branch__name="main").update(paused_until=timezone.now() + timedelta(1))
    else:
        team.call("post", "branches/", {"name": "main", "alerts": False})
    assert late_baseline(team) == [("c30", "r1", 20)]
    team.history(levels((10, 150)), first=31)
    assert team.alerts(branch="main") == []
