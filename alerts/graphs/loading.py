"""Gathers all that a graph draws. The queries grow only with the number of branches."""

from collections import defaultdict
from typing import Any

import numpy as np
import orjson
from django.db.models import Q
from django.db.models.functions import Left

from alerts.graphs.address import DEFAULT_RANGE, View, Window, first_window, holding, widened
from alerts.graphs.timeline import DAY, Timeline, load_timeline
from alerts.graphs.traces import column, trace
from alerts.models import Alert, CommitNote
from ingest.arrays import Ints
from ingest.display import short_revision, subject_of
from ingest.formats import units
from ingest.histories import Points, load_points
from ingest.lineage import Lineage, load_lineages
from ingest.models import Exclusion, Revision, Series

MOST_COMMITS_WITH_SUBJECTS = 3000  # More would double the answer's size. A point's panel always has the message.
LONGEST_SUBJECT = 100


def load_graph(view: View) -> dict[str, Any]:
    """Needs at least one series. docs/graphs.md describes the answer."""
    lineages = list(load_lineages(dict.fromkeys(each.branch for each in view.series)).values())
    timeline = load_timeline(lineages)
    places = {lineage.branch.id: timeline.places(lineage.revision_ids) for lineage in lineages}
    window, points = _load_window(view, timeline, lineages, places)
    alerts, reasons = _load_marks(view, lineages)
    traces = []
    for each in view.series:
        at = places[each.branch_id][points[each.id].ranks]
        traces.append(trace(each, points[each.id], at, alerts[each.id], reasons[each.id], timeline, window))
    ids = {(each.branch_id, each.key): each.id for each in view.series}
    for each, drawn in zip(view.series, traces, strict=True):
        drawn["twin"] = ids.get((each.branch.upstream_id or 0, each.key))
    _add_common_unit(traces)
    revision_ids = timeline.commits.revision_ids[window.start : window.stop]
    return {
        "days": window.days,
        "widened": window.days not in (None, view.days or DEFAULT_RANGE),
        "dated": timeline.is_dated,
        "spans_days": bool(len(timeline) and timeline.clock[-1] - timeline.clock[0] > DAY),
        "commits": {**_describe(revision_ids), "times": column(timeline.times[window.start : window.stop])},
        "branches": [{"name": each.branch.name, "x": _within(places[each.branch.id], window)} for each in lineages],
        "series": traces,
        "notes": _load_notes(view, timeline, window),
    }


def _within(places: Ints, window: Window) -> orjson.Fragment:
    return column(np.sort(places[(places >= window.start) & (places < window.stop)]) - window.start)


def _load_window(
    view: View, timeline: Timeline, lineages: list[Lineage], places: dict[int, Ints]
) -> tuple[Window, dict[int, Points]]:
    def load(start: int) -> dict[int, Points]:
        points: dict[int, Points] = {}
        for lineage in lineages:
            series = [each for each in view.series if each.branch_id == lineage.branch.id]
            rank = int(np.argmax(np.append(places[lineage.branch.id], start) >= start))
            points |= load_points(lineage, series, {each.id: rank for each in series}, with_excluded=True)
        return points

    def latest(points: dict[int, Points]) -> int:
        ends = (places[each.branch_id][points[each.id].ranks[-1]] for each in view.series if points[each.id])
        return int(max(ends, default=0))

    asked = first_window(view, timeline)
    window = holding(asked, view, timeline)
    points = load(window.start)
    if latest(points) < asked.start:
        points = load(0)
        window = holding(widened(view, asked, timeline, latest(points)), view, timeline)
    return window, points


def _load_marks(view: View, lineages: list[Lineage]) -> tuple[dict[int, list[Alert]], dict[int, dict[int, str]]]:
    """Each series' alerts, and its reasons for exclusion by run. Both include those of its twins upstream."""
    sources, heirs = {each.id: each for each in view.series}, defaultdict(list)
    for each in view.series:
        heirs[each.id].append(each.id)
    above = {lineage.branch.id: {each.branch.id for each in lineage.chain[1:]} for lineage in lineages}
    if upstreams := set().union(*above.values()):
        for twin in Series.objects.filter(branch__any=upstreams, key__any=[each.key for each in view.series]):
            sources[twin.id] = twin
            heirs[twin.id] += [
                it.id for it in view.series if it.key == twin.key and twin.branch_id in above[it.branch_id]
            ]
    alerts, reasons = defaultdict(list), defaultdict[int, dict[int, str]](dict)
    wanted = Q(withdrawn=False) | Q(id=view.alert.id if view.alert else 0)
    for alert in Alert.objects.filter(wanted, series__any=sources):
        alert.series = sources[alert.series_id]
        for heir in heirs[alert.series_id]:
            alerts[heir].append(alert)
    for series_id, run, reason in Exclusion.objects.filter(series__any=sources).values_list("series", "run", "reason"):
        for heir in heirs[series_id]:
            reasons[heir][run] = reason
    return alerts, reasons


def _add_common_unit(traces: list[dict[str, Any]]) -> None:
    """Series can share an axis of values only if all their units convert to the first one's."""
    first = traces[0]
    share = len({units.kind_of(each["unit"]) for each in traces}) == 1
    for each in traces:
        each["to_axis"] = units.factor(each["unit"], first["unit"]) * first["to_handy_unit"] if share else None


def _describe(revision_ids: Ints) -> dict[str, Any]:
    ids = revision_ids.tolist()
    low, high = min(ids, default=0), max(ids, default=0)
    # Reading a dense range of ids, strangers included, is three times as quick as looking up each.
    commits = Revision.objects.filter(Q(id__range=(low, high)) if high - low < 2 * len(ids) else Q(id__any=set(ids)))
    names, messages = dict(commits.values_list("id", "name")), {}
    if len(ids) <= MOST_COMMITS_WITH_SUBJECTS:
        described = commits.filter(id__any=ids).exclude(message="")
        messages = dict(described.values_list("id", Left("message", LONGEST_SUBJECT)))
    return {
        "ids": ids,
        "names": [short_revision(names[id]) for id in ids],
        "subjects": [subject_of(messages.get(id, "")) for id in ids] if messages else [],
    }


def _load_notes(view: View, timeline: Timeline, window: Window) -> list[dict[str, Any]]:
    notes = list(CommitNote.objects.filter(revision__project_id=view.series[0].branch.project_id).order_by("id"))
    places = timeline.places([note.revision_id for note in notes]).tolist()
    return [
        {"x": place - window.start, "text": note.text, "author": note.author}
        for note, place in zip(notes, places, strict=True)
        if window.start <= place < window.stop
    ]
