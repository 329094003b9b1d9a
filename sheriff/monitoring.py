"""What a load balancer and Prometheus ask."""

import logging
from collections.abc import Iterator
from datetime import datetime

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseFault
from django.db.models import Count, Min, QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from abtests.models import Rerun
from alerts.models import Bug, BugComment, Notice
from ingest.access import find_token, visible_projects
from ingest.api.auth import bearer_secret
from ingest.models import PendingAnalysis, Project

logger = logging.getLogger(__name__)


@login_not_required
@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """The process answers. It asks nothing of the database, whose failure a restart would not mend."""
    return JsonResponse({"ok": True})


@login_not_required
@never_cache
def readiness(request: HttpRequest) -> HttpResponse:
    """Uploads can be stored. That needs the database alone: without the broker, analysis only waits."""
    try:
        Project.objects.exists()
    except DatabaseFault as error:
        logger.error("The database failed: %s", error)
        return JsonResponse({"ok": False, "error": "The database is not available."}, status=503)
    return JsonResponse({"ok": True})


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if (projects := _readable_projects(request)) is None:
        return HttpResponse("This needs a token.\n", "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    registry, labels, now = CollectorRegistry(), ["project", "kind"], timezone.now()
    owed = Gauge("sheriff_work_owed", "Pieces of work that are not done yet.", labels, registry=registry)
    age = Gauge("sheriff_work_oldest_seconds", "The age of the oldest of them.", labels, registry=registry)
    names = dict(projects.values_list("id", "name"))
    for kind, by_project in _owed_work():
        for project_id, name in names.items():
            count, oldest = by_project.get(project_id, (0, now))
            owed.labels(name, kind).set(count)
            age.labels(name, kind).set(max(0, (now - oldest).total_seconds()))
    return HttpResponse(generate_latest(registry), "text/plain; version=0.0.4; charset=utf-8")


def _readable_projects(request: HttpRequest) -> QuerySet[Project] | None:
    if (secret := bearer_secret(request)) is None:
        return visible_projects(request.user) if request.user.is_authenticated else None
    if settings.METRICS_TOKEN and constant_time_compare(secret, settings.METRICS_TOKEN):
        return Project.objects.all()
    return visible_projects(token) if (token := find_token(secret)) else None


def _owed_work() -> Iterator[tuple[str, dict[int, tuple[int, datetime]]]]:
    """For each kind, how much each project is owed and since when."""
    kinds: dict[str, tuple[QuerySet, str, str]] = {
        "analysis": (PendingAnalysis.objects.all(), "branch__project", "since"),
        "bug": (Bug.objects.filter(due__isnull=False, number=None), "project", "created"),
        "comment": (BugComment.objects.filter(bug__due__isnull=False, is_owed=True), "bug__project", "time"),
        "notice": (Notice.objects.filter(due__isnull=False), "subscription__project", "created"),
        "rerun": (Rerun.objects.filter(due__isnull=False), "project", "created"),
    }
    for kind, (rows, project, since) in kinds.items():
        totals = rows.values_list(project).annotate(Count("pk"), Min(since)).order_by()
        yield kind, {project_id: (count, oldest) for project_id, count, oldest in totals}
