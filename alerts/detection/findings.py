"""What `sheriff detect` finds in a history file, as the rows of its JSON."""

from typing import Any, NamedTuple

from alerts.detection.detectors import detect
from alerts.detection.matching import recoveries
from alerts.detection.model import Detection
from alerts.detection.replaying import Showing, replay
from alerts.detection.tables import FileSeries

Row = dict[str, Any]  # A change. docs/detection.md lists the fields.


class Findings(NamedTuple):
    """Of one series."""

    label: str
    source: FileSeries
    detection: Detection
    rows: list[Row]


def examine(series: list[FileSeries], detector: str, replayed: bool) -> list[Findings]:
    histories = [each.history for each in series]
    detections = detect(histories, detector)
    if replayed:
        showings = replay(histories, detector)
    else:
        showings = [[Showing(change, change.end) for change in each.changes] for each in detections]
    rows = [_rows(each, shown, replayed) for each, shown in zip(series, showings, strict=True)]
    return list(map(Findings, _labels(series), series, detections, rows))


def _rows(source: FileSeries, showings: list[Showing], replayed: bool) -> list[Row]:
    benchmark, rows = source.series.benchmark, []
    showings = sorted(showings, key=lambda showing: (showing.change.end, showing.change.start))
    for showing in showings:
        change = showing.change
        revision, previous = source.revision(change.end), source.revision(change.start)
        row: Row = {
            "name": benchmark.name,
            "metric": benchmark.metric,
            "platform": benchmark.platform,
            "options": benchmark.options,
            "branch": source.series.branch or None,
            "revision": revision,
            "previous_revision": previous,
            "likeliest_revision": source.revision(change.likeliest) if change.kind == "step" else None,
            "kind": change.kind,
            "percent": change.percent,
            "is_regression": change.is_regression,
            "before": change.before,
            "after": change.after,
            "interval": [change.low, change.high],
            "noise": change.noise,
            "unit": benchmark.unit,
            "threshold": change.threshold,
            "cause": "machine" if change.by_machine else "environment" if revision == previous else "commit",
            "recovered_at": None,
            "recovers": [],
        }
        if replayed:
            row |= {"raised_at": source.revision(showing.raised_at), "withdrawn": showing.withdrawn}
        rows.append(row)
    standing = [index for index, showing in enumerate(showings) if not showing.withdrawn]
    for regression, improvement in recoveries([showings[index].change for index in standing]).items():
        worse, better = rows[standing[regression]], rows[standing[improvement]]
        worse["recovered_at"] = better["revision"]
        better["recovers"].append(worse["revision"])
    return rows


def _labels(series: list[FileSeries]) -> list[str]:
    """Names, with whatever else tells the file's series apart."""
    details = [(it.benchmark.metric, it.benchmark.platform, it.benchmark.options, it.branch) for it, *_ in series]
    varies = [len(set(column)) > 1 for column in zip(*details, strict=True)]
    extras = [", ".join(part for part, shown in zip(parts, varies, strict=True) if part and shown) for parts in details]
    names = [each.series.benchmark.name for each in series]
    return [f"{name} ({extra})" if extra else name for name, extra in zip(names, extras, strict=True)]
