"""Derives a summary's state from its alerts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.utils import timezone

from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Summary, SummaryStatus
from alerts.signals import summaries_changed
from ingest import bulk
from ingest.models import Project

NOT_REAL = (AlertStatus.INVALID, AlertStatus.INFRA)


class Facts(NamedTuple):
    """The fields of an alert that its summary's state depends on."""

    id: int
    summary_id: int
    related_summary_id: int | None
    status: str
    is_regression: bool
    size: float
    recovered_by_id: int | None
    historical: bool


def refresh(project: Project, summary_ids: Iterable[int], moved: Collection[int] = ()) -> None:
    """Call it inside the project's lock after changing alerts. In the `moved` summaries, some came, went or moved."""
    if not (ids := set(summary_ids)):
        return
    live = Alert.objects.live().values_list(*Facts._fields)
    own, incoming = defaultdict(list), defaultdict(list)
    for alert in map(Facts._make, live.filter(summary__any=ids)):
        own[alert.summary_id].append(alert)
    for alert in map(Facts._make, live.filter(related_summary__any=ids, status=AlertStatus.REASSIGNED)):
        incoming[alert.related_summary_id].append(alert)
    summaries = list(Summary.objects.filter(id__any=ids))
    news, fields = [], {"changed"}
    for summary in summaries:
        derived = _derive(summary, own[summary.id], incoming[summary.id])
        if derived["recovered"] and not summary.recovered:
            news.append((summary.id, "marked it recovered: its regressions have been undone"))
        for name, value in derived.items():
            setattr(summary, name, value)
        fields |= derived.keys()
        if summary.id in moved:
            summary.changed = timezone.now()
        summary.project = project
    bulk.update(summaries, fields)
    log_by_machine(project, news)
    summaries_changed.send(Summary, project=project, summaries=summaries)


def _derive(summary: Summary, own: list[Facts], incoming: list[Facts]) -> dict[str, Any]:
    regressions = [alert for alert in own if alert.is_regression]
    real = [alert for alert in regressions + incoming if alert.is_regression and alert.status not in NOT_REAL]
    return {
        "status": derive_status(own, incoming, summary.resolution),
        "withdrawn": not own and not incoming,
        "merged_into_id": None if own else summary.merged_into_id,
        "regressions": len(regressions),
        "improvements": len(own) - len(regressions),
        "untriaged_regressions": sum(alert.status == AlertStatus.UNTRIAGED for alert in regressions),
        "size": max((alert.size for alert in real or regressions or own), default=0.0),
        "recovered": bool(real) and all(alert.recovered_by_id for alert in real),
        "historical": all(alert.historical for alert in own) if own else summary.historical,
        "last_alert_id": max((alert.id for alert in own), default=0),
    }


def derive_status(own: list[Facts], incoming: list[Facts], resolution: str) -> str:
    """`incoming` are the alerts that were reassigned to this summary; they count as acknowledged here.

    An untriaged improvement does not hold back a summary whose regressions have all been judged.
    """
    judged = [alert for alert in own if alert.is_regression or alert.status != AlertStatus.UNTRIAGED]
    if not any(alert.is_regression for alert in own + incoming):
        judged = own
    statuses = {alert.status for alert in judged}
    accepted = [alert for alert in own if alert.status == AlertStatus.ACKNOWLEDGED] + incoming
    if AlertStatus.UNTRIAGED in statuses or not (own or incoming):
        return SummaryStatus.UNTRIAGED
    if any(alert.is_regression for alert in accepted):
        return resolution or SummaryStatus.INVESTIGATING
    if accepted:
        return SummaryStatus.IMPROVEMENT
    if AlertStatus.REASSIGNED in statuses:
        return SummaryStatus.REASSIGNED
    if AlertStatus.DOWNSTREAM in statuses:
        return SummaryStatus.DOWNSTREAM
    return SummaryStatus.INVALID if AlertStatus.INVALID in statuses else SummaryStatus.INFRA
