"""Which of a summary's alerts are news, and to whom."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db.models import F, QuerySet
from django.utils import timezone

from alerts.models import Alert, AlertStatus, Standing, Subscription, Summary
from alerts.rules import matcher
from ingest.histories import load_points
from ingest.lineage import load_lineage

# A change is old once its branch has gone on this long, and its series has this many results after it.
OLD_AGE, OLD_POINTS = timedelta(days=14), 30
MOST_OWNERS = 20
ANNOUNCED = (AlertStatus.UNTRIAGED, AlertStatus.ACKNOWLEDGED, AlertStatus.DOWNSTREAM)


def unsettled(summary: Summary, since: datetime) -> QuerySet[Alert]:
    """Its live alerts from that time on that nobody has dismissed or settled."""
    if summary.resolution:
        return Alert.objects.none()
    return summary.alerts.filter(
        created__gte=since,
        withdrawn=False,
        historical=False,
        status__in=ANNOUNCED,
        standing__in=(Standing.DETECTED, Standing.BY_HAND),
        recovered_by=None,
        is_recovery=False,
    )


def newsworthy(summary: Summary, since: datetime) -> list[Alert]:
    """The unsettled alerts whose changes are recent: regressions first, then the largest."""
    alerts = unsettled(summary, since)
    described = alerts.select_related("series").annotate(origin=F("related_summary__branch__name")).defer("sparkline")
    return _without_old(summary, list(described.order_by("-is_regression", "-size", "id")))


def _without_old(summary: Summary, alerts: list[Alert]) -> list[Alert]:
    """A history that is uploaded rather than imported, or a new rule, brings up changes that are long past."""
    commit, branch = summary.revision, summary.branch
    if not alerts or (branch.latest_time or timezone.now()) - (commit.time or commit.received) < OLD_AGE:
        return alerts
    lineage = load_lineage(branch)
    series = [alert.series for alert in alerts]
    since = load_points(lineage, series, {each.id: max(0, lineage.rank(commit.id)) for each in series})
    return [
        alert
        for alert in alerts
        if alert.standing == Standing.BY_HAND or len(set(since[alert.series_id].ranks.tolist())) <= OLD_POINTS
    ]


def audiences(subscription: Subscription, summary: Summary, alerts: Sequence[Alert]) -> dict[str, list[Alert]]:
    """The alerts for the subscription itself, under "", and for each benchmark's owner, under their address."""
    on_branch, is_test, on_platform = map(matcher, (subscription.branch, subscription.test, subscription.platform))
    if not on_branch(summary.branch.name):
        return {}
    wanted = defaultdict(list)
    for alert in alerts:
        series, origin = alert.series, getattr(alert, "origin", None)
        if (
            alert.created >= subscription.created
            and (alert.is_regression or subscription.improvements)
            and alert.size >= subscription.min_percent
            and is_test(series.name)
            and on_platform(series.platform)
            # Only those who do not follow the original's branch need to hear of its copy.
            and (alert.status != AlertStatus.DOWNSTREAM or (origin and not on_branch(origin)))
        ):
            wanted[""].append(alert)
            owners = series.alerting.notify if subscription.owner_domains else ()
            for owner in {address.strip().lower() for address in owners} - {""}:
                wanted[owner].append(alert)
    allowed = [owner for owner in wanted if owner and _is_allowed(owner, subscription.owner_domains)]
    return {recipient: wanted[recipient] for recipient in ["", *sorted(allowed)[:MOST_OWNERS]] if wanted.get(recipient)}


def _is_allowed(address: str, domains: list[str]) -> bool:
    """An upload names the owners, so an administrator says which domains the server may write to."""
    try:
        validate_email(address)
    except ValidationError:
        return False
    name, _, domain = address.rpartition("@")
    return domain in domains and not set(name) & set('"%!')  # With these, a server may relay to another domain.
