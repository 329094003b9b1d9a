from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from alerts.api.releases import NewRelease
from alerts.models import Alert
from alerts.releases import cutting
from alerts.releases.ancestry import is_release_branch, load_ancestry
from alerts.releases.net_change import net_change, overall_percent
from alerts.releases.regressions import ACCEPTED, FIXED, OPEN, current_regressions, is_slow_to_find, stored_regressions
from ingest.access import ProjectRequest, project_page
from ingest.branches import trunk
from ingest.errors import InputError
from ingest.models import Position
from ingest.pages import form_action, posted

PER_PAGE = 50
PER_STATE = 20
RECENT_COMMITS = 30
MOST_DIFFERENCES = 15


@project_page()
def releases(request: ProjectRequest) -> HttpResponse:
    project, fault = request.project, ""
    if request.method == "POST":
        try:
            return redirect(cutting.cut_release(project, request.user.username, **posted(request, NewRelease))[0])
        except InputError as error:
            fault = str(error)
    listed = project.releases.select_related("branch", "revision", "bug").defer("bug__description").order_by("-id")
    recent = Position.objects.filter(branch=trunk(project)).exclude(index=None).order_by("-index")
    context = {
        "page": Paginator(listed, PER_PAGE).get_page(request.GET.get("page")),
        "branches": project.branches.filter(pull_request=None).order_by("-id")[:PER_PAGE],
        "commits": [position.revision for position in recent.select_related("revision")[:RECENT_COMMITS]],
        "fault": fault,
    }
    return render(request, "alerts/releases/list.html", context)


@project_page()
def release(request: ProjectRequest, id: int) -> HttpResponse:
    found = get_object_or_404(request.project.releases.select_related("branch", "revision", "bug"), id=id)
    ancestry = load_ancestry(found)
    is_provisional = "current" not in request.GET and is_slow_to_find(ancestry)
    regressions = stored_regressions(found) if is_provisional else current_regressions(ancestry)
    by_state = {state: [each for each in regressions if each.state == state] for state in (OPEN, FIXED, ACCEPTED)}
    shown = {state: listed[: None if "all" in request.GET else PER_STATE] for state, listed in by_state.items()}
    ids = [each.worst_alert_id for listed in shown.values() for each in listed]
    worst = {alert.id: alert for alert in Alert.objects.filter(id__any=ids).select_related("series")}
    context = {
        "release": found,
        "is_provisional": is_provisional,
        "previous": ancestry.previous,
        "has_branch": is_release_branch(found.branch),
        "groups": [
            (state, len(by_state[state]), [(each, worst[each.worst_alert_id]) for each in listed])
            for state, listed in shown.items()
        ],
    }
    return render(request, "alerts/releases/release.html", context)


@project_page()
def changes(request: ProjectRequest, id: int) -> HttpResponse:
    """A part of the release's page that comes after the rest, since it reads every series."""
    differences = net_change(load_ancestry(get_object_or_404(request.project.releases, id=id)))
    worse, better = ([each for each in differences if each.verdict == verdict] for verdict in ("worse", "better"))
    most = None if "all" in request.GET else MOST_DIFFERENCES
    shown = [*worse[:most], *better[::-1][:most]]
    context = {
        "shown": shown,
        "hidden": len(worse) + len(better) - len(shown),
        "counts": Counter(each.verdict for each in differences),
        "overall": overall_percent(differences),
        "total": len(differences),
    }
    return render(request, "alerts/releases/changes.html", context)


@form_action()
def delete_release(request: ProjectRequest, id: int) -> str:
    found = get_object_or_404(request.project.releases, id=id)
    cutting.delete_release(found, request.user.username)
    messages.success(request, f"You deleted the release {found}.")
    return reverse("releases", args=[request.project.name])
