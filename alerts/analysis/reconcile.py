"""Brings stored alerts in line with what the detector found, and never undoes what a person decided."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from alerts.analysis.backlog import Backlog
from alerts.analysis.findings import Finding
from alerts.analysis.grouping import regroup
from alerts.analysis.stretches import Stretch
from alerts.analysis.ties import retie
from alerts.detection import Span, match
from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Standing
from alerts.releases.ancestry import load_ancestry
from ingest import bulk
from ingest.display import counted
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage

GROUPING_FIELDS = {"previous_revision_id", "revision_id", "kind", "cause", "withdrawn", "standing"}


def reconcile(lineage: Lineage, stretches: Sequence[Stretch], findings: Mapping[int, list[Finding]]) -> None:
    """Call it inside the project's lock."""
    stored = _load_open_to_change(lineage, stretches)
    as_loaded = {alert.id: vars(alert).copy() for alert in stored}
    _spare_the_released(lineage, stored)
    by_series = defaultdict(list)
    for alert in stored:
        by_series[alert.series_id].append(alert)
    new = []
    for stretch in stretches:
        new += _follow(lineage, stretch, by_series[stretch.series.id], findings[stretch.series.id])

    def edits(alert: Alert) -> set[str]:
        return {name for name, old in as_loaded[alert.id].items() if getattr(alert, name) != old}

    edited = {alert.id: edits(alert) for alert in stored if vars(alert) != as_loaded[alert.id]}
    moved = [alert for alert in stored if not GROUPING_FIELDS.isdisjoint(edited.get(alert.id, ()))]
    bulk.update([alert for alert in stored if alert.id in edited], set().union(*edited.values()))
    backlog, stirred = Backlog(lineage.branch), {alert.summary_id for alert in moved}
    unsorted = backlog.to_sort_out(stirred)
    # Another worker may have made summaries of commits that came while this batch was being detected.
    regrouped = stirred | (regroup(load_lineage(lineage.branch), new, unsorted) if new or unsorted else set())
    changed = [*new, *(alert for alert in stored if alert.id in edited)]
    affected = regrouped | {alert.summary_id for alert in changed}
    reassigned = (alert for alert in changed if alert.status == AlertStatus.REASSIGNED)
    affected |= {alert.related_summary_id for alert in reassigned if alert.related_summary_id}
    only_changed = None if moved else {alert.id for alert in changed}
    affected |= retie(lineage.branch.project, {alert.series_id for alert in changed}, only_changed)
    _log_departures(lineage, [alert for alert in moved if "standing" in edited[alert.id]])
    backlog.refresh(affected, moved=regrouped)


def _load_open_to_change(lineage: Lineage, stretches: Sequence[Stretch]) -> list[Alert]:
    """The alerts in the stretches or off the branch, oldest first. A long history's others cost no model."""
    by_series = {stretch.series.id: stretch for stretch in stretches}
    places = Alert.objects.filter(series__any=by_series).values_list("id", "series_id", "found_end_id")
    ranked = ((id, by_series[series_id], lineage.rank(end)) for id, series_id, end in places)
    ids = [id for id, stretch, rank in ranked if rank == OFF_BRANCH or stretch.is_trusted(rank)]
    return list(Alert.objects.filter(id__any=ids).order_by("id")) if ids else []


def _spare_the_released(lineage: Lineage, alerts: list[Alert]) -> None:
    """Where a release still has a commit that a force push has dropped, its alerts are marked and not withdrawn."""
    standing = (alert for alert in alerts if not alert.withdrawn and alert.standing != Standing.OFF_BRANCH)
    if dropped := [alert for alert in standing if lineage.rank(alert.found_end_id) == OFF_BRANCH]:
        for ancestry in map(load_ancestry, lineage.branch.project.releases.all()):
            for alert in dropped if lineage.branch in ancestry.branches else ():
                if ancestry.lineage.rank(alert.found_end_id) != OFF_BRANCH:
                    alert.standing = Standing.OFF_BRANCH


def _follow(lineage: Lineage, stretch: Stretch, alerts: list[Alert], findings: list[Finding]) -> list[Alert]:
    """Updates one series' alerts in memory, and returns the new ones."""
    candidates, spans = [], []
    for alert in alerts:
        start, end = lineage.rank(alert.found_start_id), lineage.rank(alert.found_end_id)
        if end == OFF_BRANCH:
            _lose(alert, Standing.OFF_BRANCH)
        else:
            candidates.append(alert)
            last = stretch.push_number(end)
            first = last - 1 if start == OFF_BRANCH else stretch.push_number(start)
            spans.append(Span(first, last, alert.after > alert.before))
    pairs = match(spans, [finding.span for finding in findings])
    matched = set(pairs.values())
    for index, alert in enumerate(candidates):
        if index not in matched and alert.standing != Standing.BY_HAND:
            _lose(alert, Standing.UNDETECTED)
    raised = []
    for index, finding in enumerate(findings):
        if index in pairs:
            _update(candidates[pairs[index]], finding)
        else:
            raised.append(Alert(series=stretch.series, historical=finding.facts["historical"]))
            _update(raised[-1], finding)
    return raised


def _lose(alert: Alert, standing: Standing) -> None:
    if alert.standing != standing:
        alert.pinned |= alert.standing == Standing.BY_HAND  # So that it still stays if its commit comes back.
        alert.withdrawn = alert.withdrawn or not alert.is_kept_by_hand
        alert.standing = standing


def _update(alert: Alert, finding: Finding) -> None:
    settled = ("historical", "kind", "cause") if alert.pinned else ("historical",)
    for name, value in finding.facts.items():
        if name not in settled:
            setattr(alert, name, value)
    if not alert.pinned:
        alert.previous_revision_id, alert.revision_id = alert.found_start_id, alert.found_end_id
    alert.standing = Standing.BY_HAND if alert.standing == Standing.BY_HAND else Standing.DETECTED
    alert.withdrawn = False


def _log_departures(lineage: Lineage, alerts: list[Alert]) -> None:
    counts = Counter((alert.summary_id, alert.standing, alert.withdrawn) for alert in alerts)
    entries = []
    for (summary_id, standing, withdrawn), count in counts.items():
        if standing == Standing.DETECTED:
            entries.append((summary_id, f"detected {counted(count, 'alert')} again"))
        else:
            reason = Standing(standing).label.lower()
            entries.append((summary_id, f"{'withdrew' if withdrawn else 'marked'} {counted(count, 'alert')}: {reason}"))
    log_by_machine(lineage.branch.project, entries)
