"""Ties alerts to each other: a regression to its recovery, and to its original on another branch."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import prefetch_related_objects

from alerts.analysis.downstream import link_downstream
from alerts.detection import recoveries
from alerts.models import Alert, AlertStatus, Standing
from alerts.models.alerts import INFRA_CAUSES
from ingest import bulk
from ingest.models import Position, Project, Series

FIELDS = ("recovered_by_id", "is_recovery", "status", "related_summary_id")


def retie(project: Project, series_ids: Collection[int], only_changed: Collection[int] | None = None) -> set[int]:
    """Ties these series' alerts afresh, and sets the statuses that follow. Returns the summaries affected.

    Where no alert has left its range, naming those that changed spares the copies of the others.
    """
    if not series_ids:
        return set()
    branch_ids = dict(Series.objects.filter(id__any=series_ids).values_list("id", "branch_id"))
    alerts = list(Alert.objects.filter(series__any=series_ids).without_display())
    prefetch_related_objects([alert for alert in alerts if alert.original_id], "original")
    positions = Position.objects.filter(revision__any={alert.found_end_id for alert in alerts}).exclude(index=None)
    indexes = {(row[0], row[1]): row[2] for row in positions.values_list("branch_id", "revision_id", "index")}
    real = defaultdict(list)
    for alert in sorted(alerts, key=lambda a: (indexes.get((branch_ids[a.series_id], a.found_end_id), -1), a.id)):
        if _is_real(alert):
            real[alert.series_id].append(alert)
    undone_by = {undone: by for changes in real.values() for undone, by in _undone_by(changes).items()}
    recovering, edited, affected = set(undone_by.values()), [], set()
    for alert in alerts:
        old = [getattr(alert, name) for name in FIELDS]
        alert.recovered_by_id, alert.is_recovery = undone_by.get(alert.id), alert.id in recovering
        alert.choose_status()
        if old != [getattr(alert, name) for name in FIELDS]:
            edited.append(alert)
            affected |= {alert.summary_id, old[-1], alert.related_summary_id}
    bulk.update(edited, FIELDS)
    changed = [alert for alert in alerts if only_changed is None or alert.id in only_changed]
    return set(filter(None, affected)) | link_downstream(project, changed + edited)


def _undone_by(changes: list[Alert]) -> dict[int, int]:
    """By id. A faster machine can undo a slower one, but it fixes no commit's regression."""

    def pairs(some: list[Alert]) -> dict[int, int]:
        return {some[regression].id: some[improvement].id for regression, improvement in recoveries(some).items()}

    by_infra = pairs([alert for alert in changes if _is_infra(alert)])
    rest = [alert for alert in changes if alert.id not in by_infra and (alert.is_regression or not _is_infra(alert))]
    return by_infra | pairs(rest)


def _is_infra(alert: Alert) -> bool:
    return alert.status == AlertStatus.INFRA if alert.decided else alert.cause in INFRA_CAUSES


def _is_real(alert: Alert) -> bool:
    is_current = alert.standing in (Standing.DETECTED, Standing.BY_HAND) and not alert.withdrawn
    return is_current and alert.status != AlertStatus.INVALID
