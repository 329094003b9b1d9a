"""Phrases that pages, bugs, notices and the log share."""

from alerts.detection import Threshold
from alerts.models import Alert, Summary
from ingest.display import counted
from ingest.formats.units import format_value

THRESHOLD_SOURCES = {
    "rule": "a sheriff's rule",
    "upload": "the upload's own setting",
    "noise": "raised for noise",
    "default": "the default",
}


def named(summaries: list[Summary]) -> str:
    return str(summaries[0]) if len(summaries) == 1 else f"{len(summaries):,} summaries"


def counts_text(regressions: int, improvements: int, joint: str = ", ") -> str:
    counts = ((regressions, "regression"), (improvements, "improvement"))
    return joint.join(counted(count, noun) for count, noun in counts if count)


def headline(summary: Summary) -> str:
    return counts_text(summary.regressions, summary.improvements) or "No alerts"


def no_blame_text(summary: Summary) -> str:
    """For one that does not blame commits."""
    if summary.kind == "drift":
        return "The change is gradual, so no single commit is blamed."
    return f"{summary.get_cause_display()} here, so no commit is blamed."


def signed(amount: float, base: float, unit: str) -> str:
    """A difference in percent of `base`, or as it is when the base is zero."""
    if not base:
        return ("+" if amount >= 0 else "−") + format_value(abs(amount), unit)
    percent = 100 * amount / abs(base)
    return f"{percent:+,.{0 if abs(percent) >= 100 else 1}f}%".replace("-", "−")


def change_text(alert: Alert) -> str:
    return signed(alert.after - alert.before, alert.before, alert.series.unit)


def interval_text(alert: Alert) -> str:
    return " to ".join(signed(end, alert.before, alert.series.unit) for end in (alert.low, alert.high))


def levels_text(alert: Alert) -> str:
    return " → ".join(format_value(level, alert.series.unit) for level in (alert.before, alert.after))


def threshold_text(threshold: Threshold, unit: str) -> str:
    amounts = {"percent": f"{threshold.amount:.3g}%", "absolute": format_value(threshold.amount, unit), "off": "off"}
    return f"{amounts[threshold.kind]} ({THRESHOLD_SOURCES[threshold.source]})"


def range_text(ranged: Alert | Summary) -> str:
    if ranged.previous_revision_id == ranged.revision_id:
        return str(ranged.revision)
    return f"{ranged.previous_revision}..{ranged.revision}"
