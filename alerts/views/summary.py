from typing import Any
from unicodedata import normalize

from django.core.paginator import Paginator
from django.db.models import Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from alerts.models import Alert, Summary
from alerts.suspects import load_suspects
from alerts.triage.labels import assignable
from alerts.views.inbox import with_relations
from ingest.access import ProjectRequest, project_page

ALERTS_PER_PAGE, ALERTS_IN_PANEL = 50, 12
SUSPECTS_PER_PAGE, SUSPECTS_IN_PANEL = 200, 8
ACTIONS_PER_PAGE, LINKS_PER_ACTION = 100, 5
DIRECTIONS = {"regressions": Q(is_regression=True), "improvements": Q(is_regression=False)}


@project_page()
def summary(request: ProjectRequest, id: int) -> HttpResponse:
    found = get_object_or_404(with_relations(request.project.summaries.all()), id=id)
    if found.merged_into_id:
        return redirect("summary", request.project.name, found.merged_into_id)
    most_suspects = None if "all_commits" in request.GET else SUSPECTS_PER_PAGE
    related = found.related_alerts.filter(withdrawn=False).select_related("series__branch")
    context = _details(request, found, ALERTS_PER_PAGE, most_suspects) | {
        "related": related.most_telling_first()[:ALERTS_PER_PAGE],
        "people": assignable(request.project).values_list("username", flat=True),
        "today": timezone.now().date(),
    }
    return render(request, "alerts/summary.html", context)


@project_page()
def panel(request: ProjectRequest, id: int) -> HttpResponse:
    """What opens under a row of the inbox."""
    found = get_object_or_404(request.project.summaries.select_related("branch"), id=id)
    return render(request, "alerts/parts/panel.html", _details(request, found, ALERTS_IN_PANEL, SUSPECTS_IN_PANEL))


def _details(request: ProjectRequest, summary: Summary, most_alerts: int, most_suspects: int | None) -> dict[str, Any]:
    alerts = summary.alerts.filter(DIRECTIONS.get(request.GET.get("show", ""), Q()), withdrawn=summary.withdrawn)
    if test := request.GET.get("test", "").replace("\0", ""):
        alerts = alerts.filter(series__name__icontains=normalize("NFC", test))
    # A flood is sorted by its ids alone, and only the page's alerts are loaded.
    page: Any = Paginator(alerts.most_telling_first().values("id"), most_alerts).get_page(request.GET.get("page"))
    shown = Alert.objects.filter(id__in=page.object_list).most_telling_first().select_related("series")
    page.object_list = shown.prefetch_related("revision", "previous_revision", "recovered_by", "recovers", "original")
    history = [summary.id, *request.project.summaries.filter(merged_into=summary).values_list("id", flat=True)]
    actions = request.project.actions.filter(summaries__any=history).distinct().defer("edits").order_by("-id")
    return {
        "summary": summary,
        "page": page,
        "suspects": load_suspects([summary], most_suspects)[summary.id],
        "actions": actions[:ACTIONS_PER_PAGE],
    }


@project_page()
def find_alert(request: ProjectRequest, id: int) -> HttpResponse:
    """An alert's lasting address, since its summary can change."""
    alert = get_object_or_404(Alert, project=request.project, id=id)
    return redirect(f"{alert.summary.get_absolute_url()}#alert-{id}")


@project_page()
def project_log(request: ProjectRequest) -> HttpResponse:
    linked = Prefetch("summaries", Summary.objects.only("id").order_by("id")[:LINKS_PER_ACTION], "linked")
    actions = request.project.actions.defer("edits").prefetch_related(linked).order_by("-id")
    page = Paginator(actions, ACTIONS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "alerts/log.html", {"page": page})
