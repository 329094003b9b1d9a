import pytest
from hypothesis import given
from hypothesis import strategies as st

from alerts.models import Alert
from alerts.suggestions import Evidence, choose_percent
from ingest.projects import create_project
from tests.support.graphs import fork, series_id
from tests.support.suggestions import judge, wobble_then_regress
from tests.support.team import Team, levels


def evidence(invalid, real=()):
    sizes = [(size, True) for size in invalid] + [(size, False) for size in real]
    return [Evidence(0, 0, size, 100, 100 + size, bad, not bad, False) for size, bad in sizes]


def detected(team):
    team.alerts()
    return set(Alert.objects.filter(standing="detected").values_list("id", flat=True))


@pytest.mark.parametrize(
    ("invalid", "real", "percent"),
    [
        ([3, 3.5, 4.1], [20], 4.6),
        ([3, 3.5, 4.1], [4.2], 4.15),  # Just under the real one.
        ([3, 3.5, 4.1, 9], [6], 4.6),  # One more invalid alert is not worth a real one.
        ([3, 3.5, 4.1, 300], [], 4.6),
        ([3, 3.5], [], None),
        ([3, 3.5, 4], [10, 11, 12], None),
        ([7, 8, 9], [3, 4], None),
    ],
)
def test_the_threshold_parts_noise_from_regressions(invalid, real, percent):
    assert choose_percent(evidence(invalid, real)) == pytest.approx(percent, abs=0.011)


@given(st.lists(st.floats(0, 1e6), max_size=12), st.lists(st.floats(0, 1e6), max_size=5))
def test_a_suggestion_removes_far_more_invalid_alerts_than_real_ones(invalid, real):
    invalid = [round(size, 6) for size in invalid]
    if percent := choose_percent(evidence(invalid, real)):
        assert sum(size < percent for size in invalid) > 2 * sum(size < percent for size in real)


def test_the_preview_is_what_applying_does_and_deleting_the_rule_takes_it_back(team):
    team.history(wobble_then_regress())
    assert team.list("suggestions/") == []
    invalid, before = judge(team), detected(team)
    [suggestion] = team.list("suggestions/")
    assert {each["id"] for each in suggestion["removed"]} == invalid and len(invalid) == 4
    rule = team.call("post", f"suggestions/{suggestion['series']}/", {"percent": suggestion["percent"]})
    assert team.list("suggestions/") == []
    assert detected(team) == before - invalid != set()
    team.call("delete", f"rules/{rule['id']}/")
    assert detected(team) == before
    assert team.list("suggestions/") == [suggestion]


def test_the_rule_reaches_no_other_benchmark_or_platform(team):
    team.history({"a*b": wobble_then_regress(), "a to b": levels((30, 5))})
    judge(team)
    team.history({"a*b": levels((30, 5))}, platform="macos")
    [suggestion] = team.list("suggestions/")
    team.call("post", f"suggestions/{suggestion['series']}/", {})
    assert [each["id"] for each in team.list("series/") if each["threshold_source"] == "rule"] == [suggestion["series"]]


def test_a_branch_that_was_silenced_stays_silent(team):
    team.history(wobble_then_regress())
    fork(team, [130], at=240)
    team.call("post", "rules/", {"name": "*", "branch": "release/*", "kind": "off"})
    judge(team)
    team.call("post", f"suggestions/{series_id(team)}/", {})
    assert {each["branch"]: each["threshold_kind"] for each in team.list("series/")} == {
        "main": "percent",
        "release/1": "off",
    }


def test_a_threshold_that_is_no_longer_the_suggested_one_is_refused(team):
    team.history(wobble_then_regress())
    judge(team)
    assert team.call("post", f"suggestions/{series_id(team)}/", {"percent": 3}, expect=400)["field"] == "percent"
    Team(create_project("other")).call("post", f"suggestions/{series_id(team)}/", {}, expect=400)
    assert team.list("rules/") == []


def test_a_dismissed_suggestion_returns_only_with_new_evidence(team):
    team.history(wobble_then_regress())
    judge(team)
    team.call("delete", f"suggestions/{series_id(team)}/")
    assert team.list("suggestions/") == []
    team.history(levels((40, 135), (40, 130), (40, 135), seed=1), first=241)
    judge(team)
    assert [each["invalid"] for each in team.list("suggestions/")] == [7]
