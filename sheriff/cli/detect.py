"""`sheriff detect`: finds the changes in a history file, with no server."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ingest.errors import InputError
from ingest.formats.display import text_table
from sheriff.cli.output import write_file

if TYPE_CHECKING:
    from alerts.detection import Detection, Showing, Threshold
    from alerts.detection.tables import FileSeries

Row = dict[str, Any]
CAUSES = {"machine": "the machine changed", "environment": "no commit changed"}


@click.command("detect")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--format", "format_name", metavar="FORMAT", help="The file's format. By default its content decides.")
@click.option("--detector", type=click.Choice(["default", "ttest"]), default="default", help="ttest is Perfherder's.")
@click.option(
    "--threshold",
    type=click.FloatRange(min=0),
    metavar="PERCENT",
    help="The smallest change to report. By default 2, or more for a noisy series.",
)
@click.option("--replay", is_flag=True, help="Feed the pushes one by one, and say when each alert first showed.")
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT", help="Write a page of graphs.")
def command(
    file: Path,
    format_name: str | None,
    detector: str,
    threshold: float | None,
    replay: bool,
    as_json: bool,
    html: Path | None,
) -> None:
    """Find the regressions and improvements in FILE, a history such as a CSV of revision,benchmark,value."""
    import msgspec

    from alerts import detection
    from alerts.detection.tables import histories_of
    from ingest.formats import read_path
    from ingest.formats.table import Table

    if threshold is not None and not math.isfinite(threshold):
        raise click.BadParameter("give a number of percent, such as 2.", param_hint="--threshold")
    if html and html.exists() and html.samefile(file):
        raise InputError(f"--html would overwrite {file}. Name another file.")
    table = Table.from_report(read_path(file, format_name))
    series = histories_of(table, threshold)
    histories = [each.history for each in series]
    detections = detection.detect(histories, detector)
    if replay:
        showings = detection.replay(histories, detector)
    else:
        showings = [[detection.Showing(change, change.end) for change in each.changes] for each in detections]
    rows = [_rows(each, shown, replay) for each, shown in zip(series, showings, strict=True)]
    labels, summary = _labels(series), _summary(rows, detections)
    if html:
        _write_page(html, file.name, summary, list(zip(labels, series, detections, rows, strict=True)))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode([row for some in rows for row in some])))
    else:
        _print_table([row | {"label": label} for label, some in zip(labels, rows, strict=True) for row in some])
        click.echo(summary)
    for warning in table.warnings:
        click.echo(f"Warning: {warning}", err=True)


def _rows(source: "FileSeries", showings: list["Showing"], replayed: bool) -> list[Row]:
    from alerts.detection import recoveries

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


def _labels(series: list["FileSeries"]) -> list[str]:
    """Names, with whatever else tells the file's series apart."""
    details = [(it.benchmark.metric, it.benchmark.platform, it.benchmark.options, it.branch) for it, *_ in series]
    varies = [len(set(column)) > 1 for column in zip(*details, strict=True)]
    extras = [", ".join(part for part, shown in zip(parts, varies, strict=True) if part and shown) for parts in details]
    names = [each.series.benchmark.name for each in series]
    return [f"{name} ({extra})" if extra else name for name, extra in zip(names, extras, strict=True)]


def _summary(rows: list[list[Row]], detections: list["Detection"]) -> str:
    standing = [row["is_regression"] for some in rows for row in some if not row.get("withdrawn")]
    counts = {"regression": sum(standing), "improvement": len(standing) - sum(standing)}
    text = " and ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())
    text += f" in {len(rows):,} series."
    if short := sum(each.profile.shape == "short" and not each.changes for each in detections):
        text += f" Cannot tell for {short:,} of them: too few runs."
    return text


def _amount(value: float, row: Row) -> str:
    from ingest.formats.units import format_value

    return format_value(value, row["unit"])


def _size(row: Row) -> str:
    if row["percent"] is not None:
        return f"{row['percent']:+.1f}%"
    return ("+" if row["after"] > row["before"] else "") + _amount(row["after"] - row["before"], row)


def _short(revision: str) -> str:
    return revision[:12] if len(revision) in (40, 64) else revision


def _range(row: Row) -> str:
    return "..".join(dict.fromkeys(_short(row[end]) for end in ("previous_revision", "revision")))


def _threshold(threshold: "Threshold", row: Row) -> str:
    amount = f"{threshold.amount:.3g}%" if threshold.kind == "percent" else _amount(threshold.amount, row)
    return f"{'off' if threshold.kind == 'off' else amount} ({threshold.source})"


def _notes(row: Row) -> str:
    notes = [
        row.get("withdrawn") and "withdrawn",
        row["kind"] == "drift" and "gradual",
        CAUSES.get(row["cause"]),
        row["recovered_at"] and f"recovered at {_short(row['recovered_at'])}",
        row["recovers"] and f"undoes {', '.join(map(_short, row['recovers']))}",
    ]
    return "; ".join(filter(None, notes))


def _verdict(row: Row) -> str:
    return "regression" if row["is_regression"] else "improvement"


def _print_table(rows: list[Row]) -> None:
    columns: dict[str, Callable[[Row], str]] = {
        "Benchmark": lambda row: row["label"],
        "Range": _range,
        "Verdict": _verdict,
        "Change": _size,
        "Before": lambda row: _amount(row["before"], row),
        "After": lambda row: _amount(row["after"], row),
        "Noise": lambda row: _amount(row["noise"], row),
        "Threshold": lambda row: _threshold(row["threshold"], row),
        "Raised at": lambda row: _short(row.get("raised_at", "")),
        "Notes": _notes,
    }
    cells = {title: list(map(cell_of, rows)) for title, cell_of in columns.items()}
    if table := text_table(cells, numbers=("Change", "Before", "After", "Noise")):
        click.echo(table + "\n")


def _write_page(
    path: Path, title: str, summary: str, series: list[tuple[str, "FileSeries", "Detection", list[Row]]]
) -> None:
    from alerts.plots.history import history_figure, page

    sections = []
    for label, source, found, rows in sorted(series, key=lambda each: not each[2].changes):
        history, profile, unit = source.history, found.profile, {"unit": source.series.benchmark.unit}
        about = f"Noise {_amount(profile.noise, unit)}, shape: {profile.shape}."
        about += f" Threshold {_threshold(profile.threshold, unit)}."
        if profile.sensitivity:
            about += f" Reveals a regression of {_amount(profile.sensitivity, unit)} or more."
        lines = [
            f"{_range(row)}: {_verdict(row)} of {_size(row)}, "
            f"{_amount(row['before'], row)} → {_amount(row['after'], row)}; {_notes(row)}".removesuffix("; ")
            for row in rows
        ]
        revisions = [source.revisions[push] for push in history.pushes.tolist()]
        sections.append((label, [about, *lines], history_figure(history, found.changes, revisions, unit["unit"])))
    write_file(path, page(f"Changes in {title}", summary, sections))
