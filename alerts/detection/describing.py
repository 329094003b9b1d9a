"""The findings of `sheriff detect` in words."""

from collections.abc import Callable

from alerts.detection.findings import Findings, Row
from alerts.detection.model import Threshold
from ingest.display import counted, short_revision, text_table
from ingest.formats.units import format_value

CAUSES = {"machine": "the machine changed", "environment": "no commit changed"}


def summary(findings: list[Findings]) -> str:
    standing = [row["is_regression"] for each in findings for row in each.rows if not row.get("withdrawn")]
    counts = {"regression": sum(standing), "improvement": len(standing) - sum(standing)}
    text = " and ".join(counted(count, noun) for noun, count in counts.items())
    text += f" in {len(findings):,} series."
    if short := sum(each.detection.profile.shape == "short" and not each.detection.changes for each in findings):
        text += f" Cannot tell for {short:,} of them: too few runs."
    return text


def table(findings: list[Findings]) -> str:
    """A line for each change. Empty if there is none."""
    columns: dict[str, Callable[[Row], str]] = {
        "Range": _range,
        "Verdict": _verdict,
        "Change": _size,
        "Before": lambda row: _amount(row, "before"),
        "After": lambda row: _amount(row, "after"),
        "Noise": lambda row: _amount(row, "noise"),
        "Threshold": lambda row: _threshold(row["threshold"], row["unit"]),
        "Raised at": lambda row: short_revision(row.get("raised_at", "")),
        "Notes": _notes,
    }
    cells = {"Benchmark": [each.label for each in findings for _ in each.rows]}
    cells |= {title: [cell(row) for each in findings for row in each.rows] for title, cell in columns.items()}
    return text_table(cells, numbers=("Change", "Before", "After", "Noise"))


def captions(findings: Findings) -> list[str]:
    """For a series' graph: its profile, then each change."""
    profile, unit = findings.detection.profile, findings.source.series.benchmark.unit
    about = f"Noise {format_value(profile.noise, unit)}, shape: {profile.shape}."
    about += f" Threshold {_threshold(profile.threshold, unit)}."
    if profile.sensitivity:
        about += f" Reveals a regression of {format_value(profile.sensitivity, unit)} or more."
    return [about] + [
        f"{_range(row)}: {_verdict(row)} of {_size(row)}, "
        f"{_amount(row, 'before')} → {_amount(row, 'after')}; {_notes(row)}".removesuffix("; ")
        for row in findings.rows
    ]


def _amount(row: Row, field: str) -> str:
    return format_value(row[field], row["unit"])


def _size(row: Row) -> str:
    if row["percent"] is not None:
        return f"{row['percent']:+.1f}%"
    return ("+" if row["after"] > row["before"] else "") + format_value(row["after"] - row["before"], row["unit"])


def _range(row: Row) -> str:
    return "..".join(dict.fromkeys(short_revision(row[end]) for end in ("previous_revision", "revision")))


def _threshold(threshold: Threshold, unit: str) -> str:
    amount = f"{threshold.amount:.3g}%" if threshold.kind == "percent" else format_value(threshold.amount, unit)
    return f"{'off' if threshold.kind == 'off' else amount} ({threshold.source})"


def _notes(row: Row) -> str:
    notes = [
        row.get("withdrawn") and "withdrawn",
        row["kind"] == "drift" and "gradual",
        CAUSES.get(row["cause"]),
        row["recovered_at"] and f"recovered at {short_revision(row['recovered_at'])}",
        row["recovers"] and f"undoes {', '.join(map(short_revision, row['recovers']))}",
    ]
    return "; ".join(filter(None, notes))


def _verdict(row: Row) -> str:
    return "regression" if row["is_regression"] else "improvement"
