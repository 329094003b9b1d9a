"""Histories for the tests of graphs, rules and suggestions."""

from datetime import UTC, datetime, timedelta

from ingest.models import Revision
from tests.support.team import levels


def series_id(team, name="parse", **query):
    [series] = team.list("series/", name=name, **{"branch": "main", **query})
    return series["id"]


def set_ages(days):
    """Dates commits by name, each so many days ago. None leaves a commit without a time."""
    for name, age in days.items():
        time = None if age is None else datetime.now(UTC) - timedelta(days=age)
        Revision.objects.filter(name=name).update(time=time)


def one_a_day(count, last_age=0.5):
    set_ages({f"c{number}": last_age + count - number for number in range(1, count + 1)})


def fork(team, values, at, name="release/1", **parameters):
    team.call("post", "branches/", {"name": name, "alerts": True, "upstream": "main"})
    team.history(values, first=at + 1, prefix="r", parent=f"c{at}", branch=name, **parameters)


def wobble_then_regress():
    """Four moves of about 4%, then one of 30%."""
    return levels((40, 100), (40, 104), (40, 100), (40, 104), (40, 100), (40, 130))


def judge(team, invalid_below=10):
    """Marks the small alerts invalid and acknowledges the rest. Returns the ids of the invalid ones."""
    verdicts = {each["id"]: abs(each["percent"]) < invalid_below for each in team.alerts()}
    for id, is_invalid in verdicts.items():
        team.call("patch", f"alerts/{id}/", {"status": "invalid" if is_invalid else "acknowledged"})
    return {id for id, is_invalid in verdicts.items() if is_invalid}
