import pytest

from alerts.models import Bug
from tests.support.desk import comments, file_bug, regression, summary, three_summaries, undo_last


@pytest.mark.parametrize("resolution", ["fixed", "backedout", "wontfix", "invalid"])
def test_a_resolution_flows_to_the_summary_and_so_does_reopening(team, resolution):
    id = regression(team)
    bug = file_bug(team, id)
    team.call("patch", f"bugs/{bug['id']}/", {"resolution": resolution})
    assert summary(team, id)["status"] == resolution
    team.call("patch", f"bugs/{bug['id']}/", {"resolution": ""})
    assert summary(team, id)["status"] == "investigating"
    assert [text.split()[0] for text in comments(team, bug)] == ["Closed", "Reopened"]


def test_a_resolution_leaves_a_sheriffs_own_verdict(team):
    first, second, _ = three_summaries(team)
    bug = file_bug(team, first, second)
    team.call("patch", f"summaries/{first}/", {"status": "wontfix"})
    team.call("patch", f"bugs/{bug['id']}/", {"resolution": "fixed"})
    assert [summary(team, id)["status"] for id in (first, second)] == ["wontfix", "fixed"]


def test_a_bug_closes_with_its_last_summary_and_an_undo_reopens_it(team):
    first, second, _ = three_summaries(team)
    file_bug(team, first, second)
    team.call("patch", f"summaries/{first}/", {"status": "fixed"})
    assert Bug.objects.get().status == "open"
    team.call("patch", f"summaries/{second}/", {"status": "fixed"})
    assert Bug.objects.get().resolution == "fixed"
    undo_last(team)
    assert Bug.objects.get().status == "open"


def test_a_duplicate_hands_its_summaries_over(team):
    first, second, _ = three_summaries(team)
    original, duplicate = file_bug(team, first), file_bug(team, second)
    team.call("patch", f"bugs/{duplicate['id']}/", {"resolution": "duplicate"}, expect=400)
    team.call("patch", f"bugs/{duplicate['id']}/", {"resolution": "duplicate", "duplicate_of": original["id"]})
    assert (summary(team, second)["status"], summary(team, second)["bug"]["id"]) == ("investigating", original["id"])


def test_a_merge_carries_the_bug(team):
    first, second, _ = three_summaries(team)
    bug = file_bug(team, first)
    team.call("patch", f"summaries/{first}/", {"merge_into": second})
    assert summary(team, second)["bug"]["id"] == bug["id"]
    assert summary(team, second)["bug"]["status"] == "open"
