"""A report as JSON. Its rows have the keys of `sheriff ab analyze`, and more."""

from collections.abc import Iterable
from typing import Any

from abtests.comparing import wording
from abtests.comparing.model import VERDICTS, Report, Row
from abtests.comparing.places import Place

MOST_FAILURES_NAMED = 100


def select(report: Report, verdict: str = "", words: str = "") -> list[Row]:
    """The rows that a filter keeps. They were judged and ranked among all."""
    rows = [row for row in report.rows if row.verdict == verdict] if verdict else report.rows
    for word in words.casefold().split()[:10]:
        rows = [row for row in rows if word in f"{row.series} {row.series.variant}".casefold()]
    return rows


def overview(report: Report) -> dict[str, Any]:
    worse = [wording.cells(report, row) for row in report.rows[:MOST_FAILURES_NAMED] if row.verdict == "worse"]
    reasons = [f"{cells.name} is worse: {cells.change}" for cells in worse] + wording.doubts(report)
    return {
        "new": _place(report.new),
        "base": _place(report.base) if report.base else None,
        "outcome": report.outcome,
        "headline": wording.headline(report),
        "basis": wording.basis(report),
        "counts": dict.fromkeys(VERDICTS, 0) | report.counts,
        "gates": [{"name": "regression", "passed": report.outcome == "pass", "reasons": reasons}],
    }


def results(report: Report, rows: Iterable[Row]) -> list[dict[str, Any]]:
    return [_result(report, row) for row in rows]


def _place(place: Place) -> dict[str, str]:
    return {"revision": place.revision.name, "branch": place.branch.name}


def _result(report: Report, row: Row) -> dict[str, Any]:
    series, found = row.series, row.judgement
    scale = 100 / abs(row.base) if row.base and found else None
    return {
        "name": series.name,
        "metric": series.metric,
        "platform": series.platform,
        "options": series.options,
        "unit": series.unit,
        "lower_is_better": row.lower_is_better,
        "verdict": row.verdict,
        "base": row.base,
        "new": row.new,
        "percent": None if row.verdict == "incomparable" else row.percent,
        "low": scale * found.low if scale and found and found.low is not None else None,
        "high": scale * found.high if scale and found and found.high is not None else None,
        "p": found.p if found else None,
        "noise": found.noise if found else None,
        "threshold": row.threshold.amount if found else None,
        "threshold_kind": row.threshold.kind if found else None,
        "threshold_source": row.threshold.source if found else None,
        "base_values": row.base_values,
        "new_values": row.new_values,
        "base_revision": report.base_name(row),
        "machine": row.machine,
        "series": row.new_series_id or series.id,
        "rerun": row.rerun_id,
        "note": wording.note(report, row),
    }
