"""Derives a summary's state from its alerts."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Max, Q
from django.utils import timezone

from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Summary, SummaryStatus
from alerts.signals import summaries_changed
from ingest import bulk
from ingest.models import Project

NOT_REAL = (AlertStatus.INVALID, AlertStatus.INFRA)


class Alike(NamedTuple):
    """Alerts that agree in all that their summary's state depends on. A flood is only a few of these."""

    summary_id: int
    related_summary_id: int | None
    status: str
    is_regression: bool
    historical: bool
    previous_revision_id: int
    revision_id: int
    alerts: int
    recovered_alerts: int
    largest: float
    last_id: int


TOTALS = {
    "alerts": Count("id"),
    "recovered_alerts": Count("recovered_by"),
    "largest": Max("size"),
    "last_id": Max("id"),
}


def refresh(project: Project, summary_ids: Iterable[int], moved: Collection[int] = ()) -> list[Summary]:
    """Call it inside the project's lock after changing alerts. In the `moved` summaries, some came, went or moved."""
    if not (ids := set(summary_ids)):
        return []
    live, own, incoming, leading = Alert.objects.live(), defaultdict(list), defaultdict(list), defaultdict(list)
    concerned = live.filter(Q(summary__any=ids) | Q(related_summary__any=ids, status=AlertStatus.REASSIGNED))
    for row in concerned.values(*(name for name in Alike._fields if name not in TOTALS)).annotate(**TOTALS):
        alike = Alike(**row)
        own[alike.summary_id].append(alike)
        if alike.status == AlertStatus.REASSIGNED:
            incoming[alike.related_summary_id].append(alike)
    for summary_id, alert_id in live.filter(summary__any=ids).leading().values_list("summary_id", "id"):
        leading[summary_id].append(alert_id)
    summaries = list(Summary.objects.filter(id__any=ids))
    news, fields = [], {"changed"}
    for summary in summaries:
        derived = _derive(summary, own[summary.id], incoming[summary.id]) | {"leading_alert_ids": leading[summary.id]}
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
    return summaries


def _derive(summary: Summary, own: list[Alike], incoming: list[Alike]) -> dict[str, Any]:
    regressions = [each for each in own if each.is_regression]
    real = [each for each in regressions + incoming if each.is_regression and each.status not in NOT_REAL]
    return {
        "status": _derive_status(own, incoming, summary.resolution),
        "withdrawn": not own and not incoming,
        "merged_into_id": None if own else summary.merged_into_id,
        "regressions": sum(each.alerts for each in regressions),
        "improvements": sum(each.alerts for each in own if not each.is_regression),
        "untriaged_regressions": sum(each.alerts for each in regressions if each.status == AlertStatus.UNTRIAGED),
        "size": max((each.largest for each in real or regressions or own), default=0.0),
        "recovered": bool(real) and all(each.recovered_alerts == each.alerts for each in real),
        "historical": all(each.historical for each in own) if own else summary.historical,
        "last_alert_id": max((each.last_id for each in own), default=0),
        "ranges": sorted({(each.previous_revision_id, each.revision_id) for each in regressions or own}),
    }


def _derive_status(own: list[Alike], incoming: list[Alike], resolution: str) -> str:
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
