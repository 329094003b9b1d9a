"""Loads what the pages say of reruns. The queries do not grow with summaries, alerts or runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from django.db.models import Case, Count, F, Max, OuterRef, Subquery, When
from django.db.models.functions import Abs

from abtests.models import Evidence, Rerun, Verdict
from abtests.reruns.readings import Readings
from alerts.models import Summary
from ingest.models import Revision, Series

MOST_COMMITS_SHOWN = 60
# The largest alert first. Without alerts, what got worse, then what got better.
MOST_TELLING = [
    Abs("expected").desc(),  # As in the index. All of a rerun's evidence has an alert's size, or none has.
    Case(When(verdict=Verdict.WORSE, then=0), When(verdict=Verdict.BETTER, then=1), default=2).asc(),
    Abs("percent").desc(nulls_last=True),
    F("id").asc(),
]


@dataclass
class RowNews:
    """What an inbox row says."""

    leader: Evidence | None = None  # Of its largest alert that has any.
    others: list[tuple[int, str]] = field(default_factory=list)  # How many more alerts have each verdict.
    latest: Rerun | None = None


def load_row_news(summary_ids: Sequence[int]) -> dict[int, RowNews]:
    news: dict[int, RowNews] = defaultdict(RowNews)
    about = Evidence.objects.filter(alert__summary__any=summary_ids, alert__withdrawn=False)
    groups = about.values_list("alert__summary", "is_current", "verdict").annotate(Count("id"), Max("rerun"))
    if not (totals := sorted(groups, key=lambda row: row[2])):
        return news
    latest = {row[0]: row[-1] for row in sorted(totals, key=lambda row: row[-1])}
    reruns = Rerun.objects.defer("line").in_bulk(latest.values())
    for summary_id, rerun_id in latest.items():
        news[summary_id].latest = reruns[rerun_id]
    current = Evidence.objects.filter(alert__summary=OuterRef("id"), alert__withdrawn=False, is_current=True)
    first = current.order_by("-alert__is_regression", "-alert__size", "id").values("id")[:1]
    ids = dict(Summary.objects.filter(id__any=latest).values_list(Subquery(first), "id"))
    for id, leader in Evidence.objects.in_bulk(ids).items():
        news[ids[id]].leader = leader
    for summary_id, is_current, verdict, count, _ in totals:
        shown = news[summary_id].leader
        if is_current and (more := count - bool(shown and shown.verdict == verdict)):
            news[summary_id].others.append((more, Verdict(verdict).label.lower()))
    return news


def with_leaders(reruns: Iterable[Rerun]) -> list[tuple[Rerun, Evidence | None]]:
    """Each with the evidence that matters most."""
    listed = list(reruns)
    first = Evidence.objects.filter(rerun=OuterRef("id")).order_by(*MOST_TELLING).values("id")[:1]
    ids = dict(Rerun.objects.filter(id__any=[rerun.id for rerun in listed]).values_list("id", Subquery(first)))
    leaders = Evidence.objects.select_related("series").in_bulk(ids.values())
    return [(rerun, leaders.get(ids[rerun.id])) for rerun in listed]


class CommitRuns(NamedTuple):
    commit: Revision
    values: list[float]
    median: float | None
    places: list[float]  # Of the values, in percent of the way from the lowest of all to the highest.
    failure: str


def runs_by_commit(rerun: Rerun, series: Series) -> list[CommitRuns]:
    """One series' values at the commits that were run, oldest first. A short range also lists the others."""
    renames = dict(rerun.project.renames.values_list("old", "new"))
    values, failures = defaultdict(list), {}
    for trial in rerun.trials.defer("log").order_by("id"):
        if (value := Readings(trial, renames, rerun.suite.options if rerun.suite else "").value(series)) is not None:
            values[trial.revision].append(value)
        failures[trial.revision] = trial.failure
    names = [name for name in rerun.line if name in failures or len(rerun.line) <= MOST_COMMITS_SHOWN]
    known = {commit.name: commit for commit in rerun.project.revisions.filter(name__any=names).defer("files")}
    everything = [value for each in values.values() for value in each]
    low, high = min(everything, default=0), max(everything, default=0)
    return [
        CommitRuns(
            known.get(name) or Revision(name=name),
            values[name],
            median(values[name]) if values[name] else None,
            [round(100 * (value - low) / (high - low), 1) if high > low else 50 for value in values[name]],
            failures.get(name, ""),
        )
        for name in names
    ]
