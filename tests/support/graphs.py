"""Histories for the tests of graphs and rules."""

from datetime import UTC, datetime, timedelta

from ingest.models import Revision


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
