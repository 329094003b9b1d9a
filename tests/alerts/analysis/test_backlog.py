import pytest

from alerts.analysis import backlog, batches
from alerts.models import Summary
from alerts.summaries import refresh
from ingest.models import Project
from tests.support.team import Team, levels

SERIES = 120


@pytest.fixture
def counted(monkeypatch):
    """Makes a flood of a few series, and notes how many alerts each batch counts."""
    sizes = []

    def measuring(*arguments):
        summaries = refresh(*arguments)
        sizes.append(sum(each.regressions + each.improvements for each in summaries))
        return summaries

    monkeypatch.setattr(backlog, "refresh", measuring)
    monkeypatch.setattr(backlog, "_overdrawn", {})
    monkeypatch.setattr(backlog, "ALERTS_PER_BATCH", 10)
    monkeypatch.setattr(batches, "BATCH_SIZE", 5)
    return sizes


def flood(team, branch="main"):
    team.history(
        {f"s{n}": [*levels((30, 100)), None, None, *levels((10, 110 + n))] for n in range(SERIES)}, branch=branch
    )


def backfill(team):
    """Shows that most series slowed at one of the two commits between, and the rest at the other."""
    team.history({f"s{n}": [100, 110 + n] if n % 4 else [110 + n] * 2 for n in range(SERIES)}, first=31)


def inbox(team):
    shown = ("branch", "previous_revision", "revision", "status", "regressions", "suspect_job")
    return sorted([summary[name] for name in shown] for summary in team.summaries())


def test_a_flood_is_counted_only_a_few_times_over(team, counted):
    flood(team)
    assert [summary["regressions"] for summary in team.summaries()] == [SERIES]
    assert sum(counted) <= 4 * SERIES and len(list(filter(None, counted))) > 3


def test_a_flood_in_many_batches_ends_as_it_does_in_one(team, counted, monkeypatch):
    def story(team):
        team.call("post", "branches/", {"name": "staging", "upstream": "main"})
        flood(team, "staging")
        flood(team)
        first = inbox(team)
        backfill(team)
        return first, inbox(team)

    piecemeal = story(team)
    monkeypatch.setattr(batches, "BATCH_SIZE", SERIES)
    assert piecemeal == story(Team(Project.objects.create(name="other")))
    assert [each[2:5] for each in piecemeal[1] if each[0] == "main"] == [
        ["c31", "untriaged", 30],
        ["c32", "untriaged", 90],
    ]


def test_nothing_is_behind_once_nothing_is_owed(team, counted, monkeypatch):
    monkeypatch.setattr(batches, "branches_behind", list)
    flood(team)
    assert list(Summary.objects.values_list("regressions", "behind")) == [(SERIES, 0)]


def test_a_flood_whose_last_series_fail_is_still_counted(team, counted, fail_detector):
    fail_detector(lambda values: values[-1] > 100 + SERIES - 0.5)
    flood(team)
    assert [summary["regressions"] for summary in team.summaries()] == [len(team.alerts())] != [SERIES]
