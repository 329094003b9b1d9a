from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from ingest.access import ProjectRequest, project_page
from ingest.api.branches import BranchQuery, BranchWishes
from ingest.branches import configure, deletable, delete, is_pattern
from ingest.pages import form_action, posted

ROWS_PER_PAGE = 50


@project_page()
def branches(request: ProjectRequest) -> HttpResponse:
    project = request.project
    named = project.branches.filter(pull_request=None).select_related("upstream")
    named = named.annotate(can_delete=Exists(deletable(project).filter(id=OuterRef("id"))))
    patterns = project.branch_patterns.select_related("upstream").order_by("-id")
    name = request.GET.get("edit", "").replace("\0", "")
    context = {
        "patterns": patterns,
        "page": Paginator(named.order_by("-alerts", "-priority", "name"), ROWS_PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "edited": name and (patterns if is_pattern(name) else named).filter(name=name).first(),
        "edits_pattern": is_pattern(name),
    }
    return render(request, "ingest/settings/branches.html", context)


@form_action()
def save(request: ProjectRequest) -> str:
    saved = configure(request.project, **posted(request, BranchWishes))
    messages.success(request, f"{saved} {'raises' if saved.alerts else 'raises no'} alerts.")
    return reverse("settings-branches", args=[request.project.name])


@form_action()
def remove(request: ProjectRequest) -> None:
    if not delete(request.project, name := posted(request, BranchQuery)["name"]):
        raise Http404
    messages.success(request, f"Deleted {name}.")
