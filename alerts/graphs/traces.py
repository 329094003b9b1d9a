"""One series as the browser draws it: points, levels and alerts, with places on the timeline for x."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from alerts import wording
from alerts.graphs.address import Window
from alerts.graphs.timeline import Timeline
from alerts.models import Alert, Standing
from alerts.plots.levels import levels_between
from ingest.arrays import Ints
from ingest.formats import units
from ingest.histories import Points
from ingest.lineage import OFF_BRANCH
from ingest.models import Series


def column(numbers: np.ndarray) -> orjson.Fragment:
    """As JSON, without a Python object for each number."""
    return orjson.Fragment(orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY))


def trace(
    series: Series,
    points: Points,
    places: Ints,
    alerts: Sequence[Alert],
    reasons: Mapping[int, str],
    timeline: Timeline,
    window: Window,
) -> dict[str, Any]:
    """`places` has the place of each point. `alerts` and `reasons`, by run, include those of the upstream's twin."""
    shown = np.flatnonzero((places >= window.start) & (places < window.stop))
    shown = shown[np.argsort(places[shown], kind="stable")]
    x, values, runs = places[shown] - window.start, points.values[shown], points.runs[shown]
    is_excluded = np.isin(runs, list(reasons))
    inherited = int((shown < points.inherited).sum())
    last_inherited = x[inherited - 1] if inherited else -1
    marks = [
        mark
        for alert, mark in _marks(alerts, timeline, window)
        if alert.series_id == series.id or mark["end"] <= last_inherited
    ]
    steps = [(mark["start"], mark["end"], mark["kind"] == "drift") for mark in marks if mark["stands"]]
    typical = float(np.median(np.abs(values))) if len(values) else 0.0
    unit = units.format_value(typical, series.unit).partition(" ")[2]
    return {
        "id": series.id,
        "name": str(series),
        "place": f"{series.branch.name} {series.variant}".strip(),
        "branch": series.branch.name,
        "upstream": series.branch.upstream.name if series.branch.upstream else None,
        "unit": series.unit,
        "handy_unit": unit,
        "to_handy_unit": units.factor(series.unit, unit) if unit != series.unit.rstrip() else 1.0,
        "x": column(x),
        "values": column(values),
        "runs": column(runs),
        "inherited": inherited,
        "excluded": [{"index": int(at), "reason": reasons[runs[at]]} for at in np.flatnonzero(is_excluded)],
        "levels": levels_between(x[~is_excluded], values[~is_excluded], steps),
        "alerts": marks,
    }


def _marks(alerts: Sequence[Alert], timeline: Timeline, window: Window) -> list[tuple[Alert, dict[str, Any]]]:
    starts = timeline.places([alert.previous_revision_id for alert in alerts]).tolist()
    ends = timeline.places([alert.revision_id for alert in alerts]).tolist()
    marks = [
        (alert, _mark(alert, (end if start == OFF_BRANCH else start) - window.start, end - window.start))
        for alert, start, end in zip(alerts, starts, ends, strict=True)
        if end >= window.start and start < window.stop
    ]
    return sorted(marks, key=lambda pair: pair[1]["end"])


def _mark(alert: Alert, start: int, end: int) -> dict[str, Any]:
    return {
        "id": alert.id,
        "summary": alert.summary_id,
        "start": start,
        "end": end,
        "kind": alert.kind,
        "rises": alert.after > alert.before,
        "is_regression": alert.is_regression,
        "size": alert.size,
        "change": wording.change_text(alert),
        "levels": wording.levels_text(alert),
        "status": "withdrawn" if alert.withdrawn else alert.status,
        "stands": not alert.withdrawn and alert.standing != Standing.UNDETECTED,
    }
