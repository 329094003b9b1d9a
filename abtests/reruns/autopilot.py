"""Finds the culprits of new regressions without a click: one at a time, the most important first."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from rest_framework import serializers

from abtests.models import Autopilot, Evidence, Rerun
from abtests.reruns import costs
from abtests.reruns.asking import start
from abtests.reruns.scopes import draft_for_alerts
from abtests.reruns.stopping import cancel
from abtests.reruns.suites import load_suites, suite_for
from alerts.log import log
from alerts.models import Alert, AlertStatus, Cause, Standing, Summary
from ingest.errors import InputError
from ingest.models import PendingAnalysis, Project

STILL_NEW = timedelta(days=7)
LONGEST_ANALYSIS_WAIT = timedelta(minutes=2)
MOST_TRIES, REST_AFTER_FAILURE = 3, timedelta(minutes=30)
SEVERITIES = {"critical": 0, "subcritical": 1}


class AutopilotSettings(serializers.Serializer):
    enabled = serializers.BooleanField(required=False)
    daily_minutes = serializers.IntegerField(
        min_value=1, max_value=1_000_000, required=False, help_text="Machine time for a day, from midnight UTC."
    )
    notice_wait_minutes = serializers.IntegerField(
        min_value=0, max_value=10_080, required=False, help_text="How long a notice may wait for the verdict."
    )


def autopilot_of(project: Project) -> Autopilot:
    return Autopilot.objects.filter(project=project).first() or Autopilot(project=project)


def configure_autopilot(project: Project, actor: str, wishes: Mapping[str, Any]) -> Autopilot:
    with project.locked():
        autopilot = autopilot_of(project)
        if wishes.get("enabled") and not autopilot.enabled:
            if not project.suites.exists():
                raise InputError("enabled: set up a suite first")
            autopilot.since = timezone.now()
        for name, value in wishes.items():
            setattr(autopilot, name, value)
        autopilot.save()
        budget = f"on, for {autopilot.daily_minutes} minutes a day" if autopilot.enabled else "off"
        log(project, actor, f"set autopilot {budget}")
        for rerun in () if autopilot.enabled else _under_way(project):
            cancel(rerun, actor)
    return autopilot


def steer() -> None:
    for autopilot in Autopilot.objects.filter(enabled=True).select_related("project"):
        if not _under_way(autopilot.project).exists():
            _start_next(autopilot)


def _under_way(project: Project) -> QuerySet[Rerun]:
    return project.reruns.filter(actor="").exclude(due=None)


def _candidates(autopilot: Autopilot) -> QuerySet[Alert]:
    searches = Evidence.objects.filter(alert=OuterRef("pk"), rerun__kind=Rerun.Kind.CULPRIT)
    has_rested = Q(rerun__state=Rerun.State.FAILED, rerun__ended__lte=timezone.now() - REST_AFTER_FAILURE)
    answered = Evidence.objects.filter(alert=OuterRef("pk")).exclude(culprit="")
    alerts = Alert.objects.live().filter(
        ~Exists(searches.exclude(has_rested)),
        ~Exists(searches[MOST_TRIES - 1 :]),
        ~Exists(answered),
        summary__project=autopilot.project_id,
        summary__branch__pull_request=None,
        summary__resolution="",
        created__gte=max(autopilot.since, timezone.now() - STILL_NEW),
        status__in=(AlertStatus.UNTRIAGED, AlertStatus.ACKNOWLEDGED),
        standing__in=(Standing.DETECTED, Standing.BY_HAND),
        is_regression=True,
        is_recovery=False,
        recovered_by=None,
        historical=False,
        kind="step",
        cause=Cause.COMMIT,
    )
    return alerts.select_related("series", "summary__branch").defer("sparkline")


def _importance(alert: Alert) -> tuple[int, int, float, int]:
    return -alert.summary.branch.priority, SEVERITIES.get(alert.series.alerting.severity, 2), -alert.size, alert.id


def _start_next(autopilot: Autopilot) -> None:
    project = autopilot.project
    if (left := costs.left_today(project.id)) <= 0:
        return
    suites, groups = load_suites(project), dict[tuple[int, int], list[Alert]]()
    for alert in sorted(_candidates(autopilot), key=_importance):
        if suite := suite_for(alert.series, suites):
            groups.setdefault((alert.summary_id, suite.id), []).append(alert)
    for alerts in groups.values():
        branch = alerts[0].summary.branch
        is_fresh = timezone.now() - min(alert.created for alert in alerts) < LONGEST_ANALYSIS_WAIT
        if is_fresh and PendingAnalysis.objects.filter(branch=branch).exists():
            return  # More alerts of the same upload may be about to come.
        try:
            [draft] = draft_for_alerts(branch, alerts, Rerun.Kind.CULPRIT)
        except InputError:
            continue
        # One that would be cut short waits for tomorrow, unless no day is long enough for it.
        if min(draft.cost.seconds or 0, 60 * autopilot.daily_minutes) <= left:
            start(project, "", [draft])
        return


def verdict_deadline(summary: Summary) -> datetime | None:
    """Until when its notice should wait, if autopilot is at work on it or soon will be."""
    autopilot = Autopilot.objects.filter(project=summary.project_id, enabled=True).first()
    if not autopilot:
        return None
    under_way = Evidence.objects.filter(
        alert__summary=summary, rerun__kind=Rerun.Kind.CULPRIT, rerun__due__isnull=False
    )
    times = list(under_way.values_list("alert__created", flat=True))
    if costs.left_today(summary.project_id) > 0:
        suites = load_suites(summary.project)
        times += [
            each.created for each in _candidates(autopilot).filter(summary=summary) if suite_for(each.series, suites)
        ]
    return min(times) + timedelta(minutes=autopilot.notice_wait_minutes) if times else None
