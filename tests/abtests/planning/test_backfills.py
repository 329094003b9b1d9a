from datetime import timedelta

import pytest
from django.db.models import F

from abtests.models import Rerun, Suite
from abtests.planning.backfills import follow_up, try_again
from abtests.reruns.stopping import fail
from tests.support.team import levels


def test_adaptive_pins_a_regression_through_ci(ci, team):
    team.call("patch", "scheduling/", {"strategy": "adaptive(22)"})
    values = levels((42, 100), (18, 110))
    measured = ci.follow(values)
    assert measured[:10] == [1, 2, 3, 4, 5, 6, 28, 50, 49, 48]
    assert len(set(measured)) == len(measured) < 35
    assert [(alert["previous_revision"], alert["revision"]) for alert in team.alerts()] == [("c42", "c43")]


def test_a_backfill_is_offered_until_ci_takes_it(ci, team):
    team.call("patch", "scheduling/", {"strategy": "adaptive(4)"})
    ci.follow(levels((8, 100), (2, 110)), backfills=False)
    wanted = [{"suite": "unit", "revision": "c9", "by": "ci"}]
    assert ci.plan(10)["backfill"] == ci.plan(11, backfill=True)["backfill"] == ci.plan(11)["backfill"] == wanted
    assert [each["revision"] for each in ci.plan(12)["backfill"]] == ["c8"]  # Past one that never reported.


@pytest.mark.parametrize(("platform", "reruns"), [("-", 1), ("other hardware", 0)])
def test_a_suite_that_can_be_rerun_is_backfilled_without_ci(ci, team, project, platform, reruns):
    Suite.objects.create(project=project, name="unit", platform=platform, repository="/repo", command="true")
    team.call("patch", "scheduling/", {"strategy": "adaptive(4)"})
    ci.follow(levels((8, 100), (2, 110)), backfills=False)
    follow_up()
    ci.measure(1, suite="load")
    follow_up()
    assert [(each.kind, each.line) for each in Rerun.objects.all()] == [
        ("backfill", ["c6", "c7", "c8", "c9", "c10"])
    ] * reruns
    owed = [(each["revision"], each["by"]) for each in ci.plan(10)["backfill"]]
    assert owed == ([("c9", "rerun"), ("c8", "rerun"), ("c7", "rerun")] if reruns else [("c9", "ci")])


@pytest.fixture
def failed_backfill(ci, team, project):
    Suite.objects.create(project=project, name="unit", platform="-", repository="/repo", command="true")
    team.call("patch", "scheduling/", {"strategy": "adaptive(4)"})
    ci.follow(levels((8, 100), (2, 110)), backfills=False)
    follow_up()
    fail(Rerun.objects.get(), "No machine came.")


def reruns_after(minutes):
    Rerun.objects.update(ended=F("ended") - timedelta(minutes=minutes))
    try_again()
    return Rerun.objects.count()


def test_a_backfill_that_fails_is_tried_three_times_in_all(failed_backfill):
    for tries in (1, 2):
        assert [reruns_after(29), reruns_after(2), reruns_after(60)] == [tries, tries + 1, tries + 1]
        fail(Rerun.objects.latest("id"), "No machine came.")
    assert reruns_after(31) == 3
    assert [(each.kind, each.line[0], each.line[-1]) for each in Rerun.objects.all()] == [("backfill", "c6", "c10")] * 3


@pytest.mark.parametrize("since", ["switched off", "cancelled", "measured", "force-pushed", "other hardware"])
def test_a_failed_backfill_that_is_no_longer_wanted_is_left(failed_backfill, ci, team, since):
    if since == "switched off":
        team.call("patch", "scheduling/", {"rerun_backfills": False})
    elif since == "cancelled":
        Rerun.objects.update(state="cancelled")
    elif since == "measured":
        for number in (7, 8, 9):
            ci.measure(number)
    elif since == "force-pushed":
        ci.plan(20, parent="c8")
    else:
        Suite.objects.update(platform="other hardware")
    assert reruns_after(31) == 1
