"""The words that the page, the API, the comment and the commit status share."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from abtests.comparing.model import VERDICTS, Report, Row
from alerts.wording import signed, threshold_text
from ingest.display import counted, short_revision
from ingest.formats.units import format_value

MOST_BASES_NAMED = 5
MOST_RUNS_SHOWN = 10
DOUBTS = {
    "unknown noise": "its noise is not known yet; run it again",
    "lone run": "single runs of these benchmarks stray this far; run it again",
    "odd base": "the base's run is unlike those on either side of it",
    "rounding": "it differs by no more than its rounding",
}

Quote = Callable[[str], str]  # Sets off text that users wrote.


class Cells(NamedTuple):
    """A row in words. `base` and `new` are empty for a side that has no value."""

    name: str
    variant: str
    base: str
    new: str
    base_runs: str  # Each value, where there are several.
    new_runs: str
    change: str
    interval: str
    threshold: str
    runs: str
    verdict: str
    note: str
    against: str  # Its base, if that is not the report's.


def cells(report: Report, row: Row, quote: Quote = str) -> Cells:
    unit, found = row.series.unit, row.judgement
    change = interval = ""
    if row.base is not None and row.new is not None and row.verdict != "incomparable":
        change = signed(row.new - row.base, row.base, unit)
    if found and found.low is not None and found.high is not None:
        interval = " to ".join(signed(end, found.base, unit) for end in (found.low, found.high))
    is_other_base = row.verdict != "missing" and report.base and row.base_id != report.base.revision.id
    amount = _for_amounts(unit, quote)
    return Cells(
        name=quote(str(row.series)),
        variant=quote(row.series.variant),
        base="" if row.base is None else amount(format_value(row.base, unit)),
        new="" if row.new is None else amount(format_value(row.new, unit)),
        base_runs=amount(_runs(row.base_values, unit)),
        new_runs=amount(_runs(row.new_values, unit)),
        change=amount(change),
        interval=amount(interval),
        threshold=amount(threshold_text(row.threshold, unit).removesuffix(" (the default)")) if found else "",
        runs=counted(row.pairs, "pair") if row.pairs else f"{len(row.base_values)}, {len(row.new_values)}",
        verdict=VERDICTS[row.verdict],
        note=note(report, row, quote),
        against=quote(short_revision(report.base_name(row) or "")) if is_other_base else "",
    )


def _runs(values: Sequence[float], unit: str) -> str:
    shown = [format_value(value, unit) for value in values[:MOST_RUNS_SHOWN]]
    return _listed(shown, len(values)) if len(values) > 1 else ""


def _for_amounts(unit: str, quote: Quote) -> Quote:
    """A unit is its uploader's text, though nearly always a plain one."""
    return str if all(letter.isalnum() or letter in "/% " for letter in unit) else quote


def note(report: Report, row: Row, quote: Quote = str) -> str:
    return "; ".join(filter(None, [_own_note(row, quote), _other_cause(report, row, quote)]))


def _other_cause(report: Report, row: Row, quote: Quote) -> str:
    """A regression against a stand-in may have been there before the change."""
    if row.verdict != "worse" or not report.base or (row.same_job and not row.rerun_id):
        return ""
    used, real = (name or report.base.revision.name for name in (report.base_name(row), report.unmeasured_base))
    if used == real:
        return ""
    used, real = quote(short_revision(used)), quote(short_revision(real))
    return f"the cause may be unmeasured commits of the target, after {used} and up to the base {real}"


def _own_note(row: Row, quote: Quote) -> str:
    found, unit = row.judgement, row.series.unit
    if row.note or not found or row.verdict != "inconclusive":
        return row.note.format(*map(quote, row.named))
    if found.doubt in DOUBTS or found.low is None or found.high is None:
        return DOUBTS.get(found.doubt, "it could hide any change")
    worst = found.high if row.lower_is_better else -found.low
    if worst <= 0:
        return "it may be better"
    return f"it could hide {_for_amounts(unit, quote)(signed(worst, found.base, unit).lstrip('+'))} worse"


def headline(report: Report) -> str:
    """It holds no text of users. It never claims more than was shown: what is undecided is always counted."""
    if report.outcome == "fail":
        return counted(report.counts["worse"], "regression")
    if report.outcome == "cannot_tell":
        return "Cannot tell"
    if undecided := report.counts.get("inconclusive"):
        suspects = report.suspects
        more = f", of which {suspects:,} look{'s' * (suspects == 1)} worse" if suspects else ""
        return f"No regression found; cannot tell for {undecided:,} of {len(report.rows):,}{more}"
    return "No regression"


def tally(report: Report) -> str:
    return ", ".join(f"{count:,} {VERDICTS[verdict]}" for verdict, count in report.counts.items()) or "no results"


def doubts(report: Report) -> list[str]:
    """Why the evidence is not enough to pass. These hold no text of users."""
    if not any(row.new_values for row in report.rows):
        return ["The revision has no results."]
    if report.is_empty:
        if report.base is None and not any(row.same_job for row in report.rows):
            return ["None of its ancestors is known on another branch. Upload its parents, or name its base."]
        return ["No benchmark has a result on both sides to judge. Do their platforms and options match?"]
    kinds = Counter(row.verdict if row.is_gap else "strict" for row in report.gaps)
    sentences = {
        "incomparable": "The base has no run on the same machine model for {}. Measure it in the same job.",
        "missing": "No result came for {} that the base has.",
        "inconclusive": "There are too few like runs to judge {}.",
        "strict": "The check is strict, and the noise leaves {} undecided.",
    }
    return [text.format(counted(kinds[kind], "benchmark")) for kind, text in sentences.items() if kinds[kind]]


def basis(report: Report, quote: Quote = str) -> str:
    """What was compared with what, and on which machines."""
    compared = [row for row in report.rows if row.base_values and row.new_values and row.verdict != "incomparable"]
    new, base = report.new, report.base
    subject = f"{quote(str(new.revision))} on {quote(new.branch.name)}"
    in_job = sum(row.same_job and not row.rerun_id for row in compared)
    if in_job and in_job == len(compared):
        sentences = [f"{subject} against its base as measured in the same job."]
    elif base:
        used = f"{quote(str(base.revision))} on {quote(base.branch.name)}"
        if real := short_revision(report.unmeasured_base):
            sentences = [f"{subject} against {used}, which stands in for the unmeasured base {quote(real)}."]
        else:
            sentences = [f"{subject} against the base {used}."]
        sentences += [f"The base of {counted(in_job, 'benchmark')} was measured in the same job."] * bool(in_job)
    else:
        sentences = [f"{subject} has no known base."]
    others = Counter(row.base_id for row in compared if row.base_id and base and row.base_id != base.revision.id)
    if others:
        names = [quote(short_revision(report.revisions[id])) for id, _ in others.most_common(MOST_BASES_NAMED)]
        sentences.append(
            f"For {counted(others.total(), 'benchmark')} the base has no like run, so the nearest measured ancestor "
            f"stands in: {_listed(names, len(others))}."
        )
    if machines := sorted({row.machine for row in compared} - {""}):
        names = [quote(machine) for machine in machines[:MOST_BASES_NAMED]]
        sentences.append(f"Machine model{'s' * (len(machines) > 1)}: {_listed(names, len(machines))}.")
    if rerun := sum(row.rerun_id is not None for row in report.rows):
        sentences.append(f"A paired rerun decided {counted(rerun, 'benchmark')}.")
    return " ".join(sentences)


def _listed(names: list[str], total: int) -> str:
    return ", ".join(names) + (f" and {total - len(names):,} more" if total > len(names) else "")


def method(report: Report) -> str:
    judged = sum(row.judgement is not None for row in report.rows)
    allowing = f" Verdicts allow for {judged:,} results." if judged > 1 else ""
    return f"Values are medians of runs. Intervals are at 95%, from each series' own noise.{allowing}"
