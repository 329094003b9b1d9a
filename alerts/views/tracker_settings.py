from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from alerts.api.trackers import KINDS, TrackerBody, TrackerChoice
from alerts.bugs.setup import BUILT_IN, choose_tracker, forget_tracker
from alerts.trackers import current_tracker
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Role
from ingest.pages import form_action, posted

MOST_WAITING = 50


@project_page(Role.ADMINISTRATOR, Role.ADMINISTRATOR)
def tracker_settings(request: ProjectRequest) -> HttpResponse:
    project, fault = request.project, ""
    current = current_tracker(project)
    draft = dict(TrackerBody(current).data, labels=", ".join(current.labels)) if current else {"tracker": BUILT_IN}
    if request.method == "POST":
        try:
            choice = posted(request, TrackerChoice)
            if "labels" in choice:  # A label may hold spaces.
                choice["labels"] = [name.strip() for name in request.POST["labels"].split(",") if name.strip()]
            chosen = choose_tracker(project, request.user.username, **choice)
            messages.success(request, f"New bugs go to {chosen or 'the built-in tracker'}.")
            return redirect(request.path)
        except InputError as error:
            fault, draft = str(error), request.POST.dict() | {"key": ""}
    context = {
        "current": current,
        "draft": draft,
        "fault": fault,
        "kinds": KINDS,
        "earlier": project.trackers.filter(is_current=False).annotate(count=Count("bugs")),
        "waiting": project.bugs.exclude(due=None).defer("description").order_by("id")[:MOST_WAITING],
    }
    return render(request, "alerts/settings/tracker.html", context)


@form_action(Role.ADMINISTRATOR)
def erase_key(request: ProjectRequest, id: int) -> None:
    forget_tracker(get_object_or_404(request.project.trackers, id=id), request.user.username)
