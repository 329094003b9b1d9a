"""Decides, once a summary has settled, who is owed an announcement or a withdrawal."""

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cache

from django.db.models import Q
from django.utils import timezone

from alerts.models import Alert, AlertStatus, Notice, PendingNotice, Standing, Subscription, Summary
from alerts.notices import messages
from alerts.notices.audience import audiences, newsworthy, unsettled
from alerts.proofs import verdict_awaited_until
from alerts.rules import matcher
from alerts.summaries import NOT_REAL
from ingest import bulk
from ingest.models import PendingAnalysis, Project

logger = logging.getLogger(__name__)

WAIT_AFTER_FAULT = timedelta(minutes=1)
LONGEST_SETTLING = 6  # Times the subscription's own, since a drift's end moves with every push.
ANALYSIS_WAIT, LONGEST_ANALYSIS_WAIT = timedelta(seconds=5), timedelta(minutes=10)
VERDICT_WAIT = timedelta(minutes=1)  # Between looks, since autopilot may also give up on a summary.
STANDS = Q(withdrawn=False, standing__in=(Standing.DETECTED, Standing.BY_HAND)) & ~Q(status__in=NOT_REAL)
Told = Notice.alerts.through


def note_changes(project: Project, summaries: Sequence[Summary]) -> bool:
    """Call it inside the project's lock. Returns whether there is anything to look at."""
    ids = [summary.id for summary in summaries]
    if not ids or not project.subscriptions.exists():
        return False
    now = timezone.now()
    rows = [PendingNotice(summary_id=id, since=now, stirred=now, due=now) for id in ids]
    PendingNotice.objects.bulk_create(
        rows, update_conflicts=True, update_fields=["stirred", "due"], unique_fields=["summary"]
    )
    return True


def announce_owed() -> None:
    owed = PendingNotice.objects.filter(due__lte=timezone.now())
    for project in Project.objects.filter(id__in=owed.values("summary__project")):
        for summary_id in list(owed.filter(summary__project=project).order_by("pk").values_list("pk", flat=True)):
            try:
                with project.locked():  # The notices and the end of the debt are stored together.
                    if pending := owed.filter(pk=summary_id).select_related("summary__branch").first():
                        _review(project, pending)
            except Exception:  # One summary must not stall the others. It stays owed.
                logger.exception("The notices of summary %s could not be written", summary_id)
                owed.filter(pk=summary_id).update(due=timezone.now() + WAIT_AFTER_FAULT)


def _review(project: Project, pending: PendingNotice) -> None:
    """A flood's alerts take a second to load, inside the lock, so that waits until they may be announced."""
    summary, now, waits = pending.summary, timezone.now(), []
    summary.project = project
    subscriptions, earlier = list(project.subscriptions.all()), _announcements(summary)
    since = min((subscription.created for subscription in subscriptions), default=now)
    has_alerts, alerts = unsettled(summary, since).exists(), cache(lambda: newsworthy(summary, since))
    for subscription in subscriptions:
        own = [notice for notice in earlier if notice.subscription_id == subscription.id]
        lapsed = [notice for notice in own if not _stands(notice)]
        standing = [notice for notice in own if notice not in lapsed]
        if not lapsed and not (has_alerts and _may_have_news(subscription, summary, standing)):
            continue
        # A verdict also gets time to be undone before it withdraws anything.
        ready = ready_at(subscription, pending, pending.stirred if lapsed else summary.changed)
        news = {
            recipient: wanted
            for recipient, wanted in audiences(subscription, summary, alerts() if ready <= now else []).items()
            if _is_news(summary, wanted, [notice for notice in standing if notice.recipient == recipient])
        }
        if news and ready <= now:
            ready = min(verdict_awaited_until(summary) or now, now + VERDICT_WAIT)
        if ready > now:
            waits.append(ready)
            continue
        for notice in lapsed:
            _withdraw(notice)
        for recipient, wanted in news.items():
            _announce(subscription, recipient, summary, wanted)
    if waits:
        PendingNotice.objects.filter(pk=pending.pk).update(due=min(waits))
    else:
        pending.delete()


def ready_at(subscription: Subscription, pending: PendingNotice, changed: datetime) -> datetime:
    """When a summary counts as settled: it has been still for a while, and its branch has been analysed."""
    quiet, now = timedelta(minutes=subscription.settle_minutes), timezone.now()
    latest = pending.since + LONGEST_SETTLING * quiet
    ready = min(changed + quiet, latest)
    if (
        ready <= now < latest + LONGEST_ANALYSIS_WAIT
        and PendingAnalysis.objects.filter(branch=pending.summary.branch).exists()
    ):
        return now + ANALYSIS_WAIT
    return ready


def _announcements(summary: Summary) -> list[Notice]:
    """Those not withdrawn that were about this summary, or about alerts that have since come to it."""
    about = Q(summary=summary) | Q(id__in=Told.objects.filter(alert__summary=summary).values("notice"))
    found = Notice.objects.filter(about, kind=Notice.Kind.ANNOUNCEMENT, withdrawal=None)
    return list(found.select_related("summary").order_by("id"))


def _may_have_news(subscription: Subscription, summary: Summary, announcements: list[Notice]) -> bool:
    """Once its regressions have been announced, only the owner of another benchmark can still be told."""
    is_told = any(each.summary == summary and each.of_regressions and not each.recipient for each in announcements)
    return bool(matcher(subscription.branch)(summary.branch.name) and (not is_told or subscription.owner_domains))


def _is_news(summary: Summary, alerts: list[Alert], announcements: list[Notice]) -> bool:
    """A summary is announced once, also under a new number. But a regression is news after improvements alone."""
    relevant = [notice for notice in announcements if notice.of_regressions or not alerts[0].is_regression]
    if any(notice.summary and (notice.summary == summary or notice.summary.withdrawn) for notice in relevant):
        return False
    told = set(Told.objects.filter(notice__in=relevant).values_list("alert", flat=True))
    return any(alert.id not in told for alert in alerts if alert.is_regression == alerts[0].is_regression)


def _stands(notice: Notice) -> bool:
    """Whether any alert that it named still stands, or another has taken their place in the summary."""
    standing = Alert.objects.filter(STANDS, is_regression=notice.of_regressions)
    if standing.filter(notices=notice).exists():
        return True
    assert notice.summary
    successors = newsworthy(notice.summary, notice.subscription.created)
    wanted = audiences(notice.subscription, notice.summary, successors).get(notice.recipient, [])
    return any(alert.is_regression == notice.of_regressions for alert in wanted)


def _announce(subscription: Subscription, recipient: str, summary: Summary, alerts: list[Alert]) -> None:
    title, body = messages.announcement(summary, alerts)
    notice = subscription.notices.create(
        kind=Notice.Kind.ANNOUNCEMENT,
        recipient=recipient,
        summary=summary,
        of_regressions=alerts[0].is_regression,
        title=title,
        body=body,
        due=timezone.now(),
    )
    bulk.insert(Told, len(alerts), notice_id=notice.id, alert_id=[alert.id for alert in alerts])


def _withdraw(announced: Notice) -> None:
    facts = set(announced.alerts.values_list("status", "standing").distinct())
    if any(status == AlertStatus.INVALID for status, _ in facts):
        reason = "a sheriff found it invalid"
    elif any(status == AlertStatus.INFRA for status, _ in facts):
        reason = "it was put down to the infrastructure"
    elif any(standing == Standing.OFF_BRANCH for _, standing in facts):
        reason = "its commits are no longer on the branch"
    else:
        reason = "it is no longer detected"
    title, body = messages.withdrawal(announced, reason)
    announced.subscription.notices.create(
        kind=Notice.Kind.WITHDRAWAL,
        recipient=announced.recipient,
        summary=announced.summary,
        withdraws=announced,
        title=title,
        body=body,
        due=timezone.now(),
    )
