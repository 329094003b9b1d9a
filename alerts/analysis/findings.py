"""Turns a detector's changes, which index arrays, into the facts that an alert stores."""

from dataclasses import dataclass
from typing import Any

from alerts.analysis.stretches import Stretch
from alerts.detection import Change, Span
from alerts.models import Cause
from alerts.models.alerts import SIZE_FROM_ZERO
from alerts.models.series import threshold_columns
from alerts.sparklines import draw
from ingest.histories import Points
from ingest.lineage import Lineage
from ingest.models import Series

WITNESSES = 4  # Runs on each side whose machine, tools and members are compared.


@dataclass
class Finding:
    series: Series
    span: Span
    facts: dict[str, Any]  # Values for an alert's fields.
    runs_before: list[int]
    runs_after: list[int]


def describe_changes(lineage: Lineage, stretch: Stretch) -> list[Finding]:
    points, findings = stretch.points, []
    for change in stretch.changes:
        start, end = (stretch.push_number(points.ranks[run]) for run in (change.start, change.end))
        findings.append(
            Finding(
                stretch.series,
                Span(start, end, change.after > change.before),
                facts_of(lineage, points, change),
                points.runs[max(0, change.start + 1 - WITNESSES) : change.start + 1].tolist(),
                points.runs[change.end : change.end + WITNESSES].tolist(),
            )
        )
    return findings


def facts_of(lineage: Lineage, points: Points, change: Change) -> dict[str, Any]:
    start, end, likeliest = lineage.revision_ids[points.ranks[[change.start, change.end, change.likeliest]]].tolist()
    percent = None if change.percent is None else float(change.percent)
    return {
        "found_start_id": start,
        "found_end_id": end,
        "likeliest_id": likeliest,
        "kind": change.kind,
        "cause": Cause.MACHINE if change.by_machine else Cause.NO_COMMIT if start == end else Cause.COMMIT,
        "differences": [],
        **{name: float(getattr(change, name)) for name in ("before", "after", "low", "high", "noise")},
        "percent": percent,
        "size": SIZE_FROM_ZERO if percent is None else abs(percent),
        "is_regression": bool(change.is_regression),
        "sparkline": draw(points.values, change),
        **threshold_columns(change.threshold),
    }
