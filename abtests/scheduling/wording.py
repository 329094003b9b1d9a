"""The back-test's table, the same in the terminal and on the page."""

from collections.abc import Mapping, Sequence
from typing import Any

UNKNOWN = "–"


def table(scores: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    """The titles, then a row for each Score, given as a dictionary. Hours are left out where none are known."""
    rows = [
        {
            "Strategy": each["strategy"],
            "Runs": f"{each['runs']:,}",
            "Caught": f"{each['caught']:,}",
            "Missed": f"{each['missed']:,}",
            "Median delay": _number(each["median_delay"], "g"),
            "90% within": _number(each["p90_delay"], "g"),
            "False alerts": f"{each['false_alerts']:,}",
            "Share of runs": f"{each['runs'] / each['possible_runs']:.1%}" if each["possible_runs"] else UNKNOWN,
            "Backfill": f"{each['backfill_runs']:,}",
            "Hours": _number(each["hours"], ",.1f"),
            "Caught per hour": _number(each["regressions_per_hour"], ".3g"),
        }
        for each in scores
    ]
    is_timed = any(each["hours"] is not None for each in scores)
    titles = [title for title in rows[0] if is_timed or "hour" not in title.lower()]
    return [titles, *([row[title] for title in titles] for row in rows)]


def faults(scores: Sequence[Mapping[str, Any]]) -> list[str]:
    return [
        f"{each['strategy']} failed {each['error_count']:,} times, and skipped nothing then. {each['first_error']}"
        for each in scores
        if each["error_count"]
    ]


def _number(value: float | None, form: str) -> str:
    return UNKNOWN if value is None else format(value, form)
