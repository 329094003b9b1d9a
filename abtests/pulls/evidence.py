"""A paired rerun ran both commits in turn on one machine, so where it reached a verdict it outranks CI's runs."""

from dataclasses import replace

from abtests.comparing.model import Report, Row, worst_first
from abtests.models import Evidence, Verdict
from abtests.stats import verdicts
from abtests.stats.against_history import Judgement
from alerts.detection.thresholds import passes
from ingest.display import counted
from ingest.formats import units


def with_reruns(report: Report) -> Report:
    found = Evidence.objects.paired_at(report.new.branch.project, report.new.revision.name)
    if report.base:
        found = found.filter(base=report.base.revision.name)
    newest: dict[int, Evidence] = {}
    for evidence in found.filter(verdict__in=[Verdict.WORSE, Verdict.BETTER, Verdict.SAME, Verdict.CANNOT_TELL]):
        newest.setdefault(evidence.series.key, evidence)
    if not newest:
        return report
    for row in report.rows:
        if row.series.key in newest and row.new_values and row.verdict != "off":
            _apply(row, newest[row.series.key])
    return replace(report, rows=worst_first(report.rows))


def _apply(row: Row, evidence: Evidence) -> None:

    pairs = counted(evidence.pairs, "pair")
    if evidence.verdict == Verdict.CANNOT_TELL or evidence.before is None or evidence.after is None:
        row.note = f"a rerun of {pairs} could not tell"
        return
    if row.verdict == "worse" and evidence.verdict != Verdict.WORSE and not evidence.same_platform:
        row.note = "a rerun on other hardware did not reproduce it"
        return
    factor = units.factor(evidence.series.unit, row.series.unit)
    base = evidence.before * factor
    change, low, high = (
        None if percent is None else abs(base) * percent / 100
        for percent in (evidence.percent, evidence.low, evidence.high)
    )
    new = evidence.after * factor if change is None else base + change
    if row.threshold.source == "noise":  # That is CI's noise, which pairs do not have.
        row.threshold = replace(row.threshold, amount=evidence.threshold, kind="percent", source="default")
    # The rerun knows neither an absolute threshold nor a rule that was set since.
    verdict: verdicts.Verdict = "same"
    if evidence.verdict != Verdict.SAME and passes(row.threshold, base, new):
        verdict = "worse" if (new > base) == row.lower_is_better else "better"
    elif any(passes(row.threshold, base, base + (end or 0)) for end in (low, high)):
        verdict = "inconclusive"
    row.judgement = Judgement(verdict, "", base, new, low, high, evidence.p, None, row.threshold)
    row.verdict, row.base, row.new, row.is_gap, row.rerun_id = verdict, base, new, False, evidence.rerun_id
    row.base_id, row.pairs = None, evidence.pairs
    row.note = f"from a rerun of {pairs}{'' if evidence.same_platform else ' on other hardware'}"
