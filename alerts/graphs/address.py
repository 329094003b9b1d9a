"""What a graph's address asks for, and the stretch of commits that answers it."""

from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone
from rest_framework import serializers

from alerts.graphs.timeline import DAY, Timeline
from alerts.models import Alert
from ingest.api import fields
from ingest.lineage import OFF_BRANCH
from ingest.models import Project, Series

RANGES = ("1", "2", "7", "14", "30", "90", "365", "all")
DEFAULT_RANGE = "14"
COMMIT_RANGES = (100, 300, 1000, 3000)  # Offered when commits have no times.
MOST_SERIES = 40
COMMITS_AROUND_ALERT = 1500


class GraphQuery(serializers.Serializer):
    series = serializers.ListField(child=fields.row_id(), max_length=MOST_SERIES, default=list)
    days = serializers.ChoiceField(RANGES, required=False, help_text="14 by default. Widened while it has no points.")
    commits = fields.row_id(required=False, help_text="The latest so many commits, in place of days.")
    alert = fields.row_id(required=False, help_text="Without days or commits, the commits around this alert.")
    zoom = serializers.RegexField(
        r"\A[0-9]{1,9}-[0-9]{1,9}\Z", required=False, help_text="Two commit ids. The range grows to hold them."
    )
    point = serializers.RegexField(
        r"\A[0-9]{1,9}(-[0-9]{1,9}){1,2}\Z",
        required=False,
        help_text="The ids of a series, a commit and, optionally, a run. The range grows to hold it.",
    )


@dataclass(frozen=True)
class View:
    series: list[Series]
    days: str | None = None
    commits: int | None = None
    alert: Alert | None = None
    held: list[int] = field(default_factory=list)  # Revisions that a shared link must still show next year.


@dataclass(frozen=True)
class Window:
    """Places on the timeline."""

    start: int
    stop: int
    days: str | None = None


def ids_in(text: str) -> list[int]:
    return [int(part) for part in text.split("-") if part]


def find_view(project: Project, query: dict[str, Any]) -> View:
    """Takes a valid GraphQuery. An alert's series is shown when no other is named."""
    alert = None
    if "alert" in query:
        alert = Alert.objects.filter(id=query["alert"], series__branch__project=project).first()
    ids = list(dict.fromkeys(query["series"] or ([alert.series_id] if alert else [])))
    found = Series.objects.filter(branch__project=project).select_related("branch__upstream", "profile").in_bulk(ids)
    held = ids_in(query.get("zoom", "")) + ids_in(query.get("point", ""))[1:2]
    return View([found[id] for id in ids if id in found], query.get("days"), query.get("commits"), alert, held)


def first_window(view: View, timeline: Timeline) -> Window:
    if view.commits:
        return Window(max(0, len(timeline) - view.commits), len(timeline))
    if view.alert and not view.days:
        start, end = timeline.places([view.alert.previous_revision_id, view.alert.revision_id]).tolist()
        if end != OFF_BRANCH:
            start = end if start == OFF_BRANCH else start
            return Window(max(0, start - COMMITS_AROUND_ALERT), min(len(timeline), end + COMMITS_AROUND_ALERT))
    return _last_days(timeline, view.days or DEFAULT_RANGE)


def widened(view: View, window: Window, timeline: Timeline, latest_point: int) -> Window:
    """The next range of days that reaches back to the latest point. A number of commits counts back from it."""
    if view.commits:
        return Window(max(0, latest_point + 1 - view.commits), len(timeline))
    wider = (_last_days(timeline, days) for days in RANGES[RANGES.index(window.days or "all") :])
    return next(each for each in wider if each.start <= latest_point)


def holding(window: Window, view: View, timeline: Timeline) -> Window:
    places = [place for place in timeline.places(view.held).tolist() if place != OFF_BRANCH]
    return Window(min([window.start, *places]), max([window.stop - 1, *places]) + 1, window.days)


def _last_days(timeline: Timeline, days: str) -> Window:
    start = 0 if days == "all" else int(timeline.clock.searchsorted(timezone.now().timestamp() - int(days) * DAY))
    return Window(start, len(timeline), days)
