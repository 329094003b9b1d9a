import pytest
from django.utils import timezone

from abtests.models import Evidence
from abtests.pulls.publishing import publish_owed
from tests.support.pulls import check, push
from tests.support.team import levels


@pytest.fixture
def rerun(team, project):
    """Ends a rerun of p1 with the given result."""
    team.history(levels((30, 100)), machine="model-a")
    project.suites.create(name="*", platform="-", command="true")

    def conclude(verdict, percent, base="c30", **fields):
        wishes = {"kind": "pull_request", "pull_request": 12, "revision": "p1", "base": base}
        [asked] = team.call("post", "reruns/", wishes)["results"]
        figures = {"before": 50, "after": 50 + percent / 2, "percent": percent, "low": percent - 1, "high": percent + 1}
        Evidence.objects.filter(rerun=asked["id"]).update(verdict=verdict, pairs=6, p=0.01, **figures, **fields)
        project.reruns.update(state="done", ended=timezone.now(), due=None)
        publish_owed()
        return team.call("get", "pulls/12/")

    return conclude


def test_a_paired_rerun_decides_what_ci_could_not(team, rerun):
    push(team, 243, machine="model-b")
    assert check(team)["outcome"] == "cannot_tell"
    publish_owed()
    assert rerun("worse", 8, base="c20")["outcome"] == "cannot_tell"
    [row] = rerun("worse", 8)["results"]
    assert (row["verdict"], row["note"]) == ("worse", "from a rerun of 6 pairs")
    assert (row["low"], row["percent"], row["high"]) == pytest.approx((7, 8, 9))
    assert team.list("pulls/")[0]["outcome"] == "fail"


def test_only_the_same_platform_clears_a_regression(team, rerun):
    push(team, 120, machine="model-a")
    check(team)
    assert rerun("cannot_tell", 3)["outcome"] == "fail"
    assert rerun("same", 0, same_platform=False)["outcome"] == "fail"
    assert rerun("same", 0)["outcome"] == "pass"
