"""The words and cells that the terminal, Markdown and dashboard reports share."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from abtests.experiments.analysis import Analysis
from abtests.experiments.model import NULL_ARM
from abtests.stats.comparisons import Comparison
from abtests.stats.gates import Gate
from ingest.formats.units import format_value

TEST_NAMES = {
    "log-t": "Paired Student t on log ratios",
    "t": "Paired Student t on percent changes",
    "wilcoxon": "Wilcoxon signed-rank test on log ratios",
}
MOST_PAIRS_WORTH_NAMING = 1000
MOST_REASONS_SHOWN = 20


class Table(NamedTuple):
    headings: list[str]
    numeric: list[bool]
    rows: list[tuple[str, ...]]


def results_table(analysis: Analysis) -> Table:
    """A row per comparison, without the columns that would be empty."""
    count = "Pairs" if analysis.paired else "Runs"
    numbers = ["Baseline", "New", "Change", "95% interval", "p", count]
    headings = ["Arm", "Benchmark", "Metric", *numbers, "Verdict", "Note"]
    shared = shared_folder(analysis.comparisons)
    columns = zip(*(_cells(item, analysis.paired, shared) for item in analysis.comparisons), strict=True)
    kept = {heading: cells for heading, cells in zip(headings, columns, strict=False) if any(cells)}
    return Table(list(kept), [heading in numbers for heading in kept], list(zip(*kept.values(), strict=True)))


def shared_folder(items: Sequence[Comparison]) -> str:
    """The folder that all the names start with, if they are pytest ids. It would only widen a table."""
    folders = {item.name[: item.name.partition("::")[0].rfind("/") + 1] if "::" in item.name else "" for item in items}
    return folders.pop() if len(folders) == 1 else ""


def _cells(item: Comparison, paired: bool, shared: str) -> tuple[str, ...]:
    change = item.change
    return (
        item.arm if paired else "",
        item.name.removeprefix(shared),
        item.metric,
        amount(item.base_median, item.unit),
        amount(item.new_median, item.unit),
        percent(change.percent),
        interval(item),
        "–" if change.p is None else f"{change.p:.2g}",
        str(change.pairs) if paired else f"{len(item.base)}, {len(item.new)}",
        change.verdict,
        note(item, paired),
    )


def amount(value: float | None, unit: str) -> str:
    return "–" if value is None else format_value(value, unit)


def percent(value: float | None) -> str:
    return "–" if value is None else f"{value:+.2f}%"


def interval(item: Comparison) -> str:
    low, high = item.change.low, item.change.high
    return "–" if low is None or high is None else f"[{percent(low)}, {percent(high)}]"


def note(item: Comparison, paired: bool = True) -> str:
    """For an inconclusive result: what it could hide, and what would settle it."""
    if item.change.verdict != "inconclusive":
        return ""
    runs, hidden, needed = "pairs" if paired else "runs a side", item.could_hide, item.change.pairs_needed
    if hidden is None:
        risk = "could hide any change"
    elif hidden > 0:
        risk = f"could hide {hidden:.1f}% worse"
    else:
        risk = f"could be up to {max(abs(item.change.low or 0), abs(item.change.high or 0)):.1f}% better"
    if needed is None:
        return f"{risk}; needs 2 or more {runs}" if item.change.pairs < 2 else risk
    if needed > MOST_PAIRS_WORTH_NAMING:
        return f"{risk}; over {MOST_PAIRS_WORTH_NAMING} {runs} would settle it"
    return f"{risk}; about {needed} {runs} would settle it"


def method(analysis: Analysis) -> str:
    test = TEST_NAMES[analysis.settings.test] if analysis.paired else "Welch's t on logarithms, unpaired"
    results = len(_judged(analysis))
    allowances = [f"{results} results"] * (results > 1) + [f"{analysis.looks} looks"] * (analysis.looks > 1)
    allowing = f" Verdicts allow for {' and '.join(allowances)}." if allowances else ""
    return f"{test}, with a threshold of {analysis.settings.threshold:g}%. Values are medians.{allowing}"


def tally(analysis: Analysis) -> str:
    counts = Counter(item.change.verdict for item in _judged(analysis))
    text = ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "No results"
    # A gate that passes says nothing about these.
    undecided = [item.could_hide or 0 for item in _judged(analysis) if item.change.verdict == "inconclusive"]
    if (hidden := max(undecided, default=0)) > analysis.settings.threshold:
        text += f". The inconclusive could hide up to {hidden:.1f}% worse"
    null = [item.change.verdict for item in analysis.comparisons if item.arm == NULL_ARM and item.change.pairs > 1]
    if not null:
        return f"{text}."
    differing = null.count("better") + null.count("worse")
    return f"{text}. The null arm differs from the baseline in {differing or 'none'} of {len(null)}."


def outcome(gate: Gate) -> str:
    return gate.outcome.replace("_", " ").upper()


def reasons(gate: Gate) -> list[str]:
    more = len(gate.reasons) - MOST_REASONS_SHOWN
    return [*gate.reasons[:MOST_REASONS_SHOWN], *[f"and {more} more"] * (more > 0)]


def _judged(analysis: Analysis) -> list[Comparison]:
    return [item for item in analysis.comparisons if item.arm != NULL_ARM] or list(analysis.comparisons)
