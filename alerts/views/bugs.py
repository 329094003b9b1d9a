from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from alerts.api.bugs import BugChanges, BugFilter, BugLink, CommentBody, NewBug, change_bug, linked_bug, listed_bugs
from alerts.bugs import filing, outbox
from alerts.inbox import ranked
from alerts.mine import open_regressions
from alerts.models import BugResolution
from alerts.trackers import current_tracker
from alerts.views.inbox import ROWS_PER_PAGE, rows_for, with_relations
from alerts.views.triage import SeenForm, report, seen_untriaged
from ingest.access import ProjectRequest, project_page
from ingest.pages import form_action, posted

BUGS_PER_PAGE = COMMENTS_PER_PAGE = 50


class FilingForm(NewBug, BugLink, SeenForm):
    pass


@project_page()
def bug_list(request: ProjectRequest) -> HttpResponse:
    state = request.GET.get("state", "")
    given = {"q": request.GET.get("q", ""), "closed": {"closed": "true", "all": ""}.get(state, "false")}
    bugs = BugFilter(given, listed_bugs(request.project)).qs.defer("description").order_by("-id")
    bugs = bugs.annotate(tracked=Count("summaries", filter=Q(summaries__merged_into=None)))
    context = {
        "page": Paginator(bugs, BUGS_PER_PAGE).get_page(request.GET.get("page")),
        "state": state,
        "tracker": current_tracker(request.project),
    }
    return render(request, "alerts/bugs/list.html", context)


@project_page()
def bug(request: ProjectRequest, id: int) -> HttpResponse:
    project = request.project
    found = get_object_or_404(project.bugs.select_related("tracker", "release"), id=id)
    summaries = with_relations(ranked(project).filter(bug=found, merged_into=None))
    context = {
        "bug": found,
        "summaries": summaries[:BUGS_PER_PAGE],
        "page": Paginator(found.comments.order_by("-id"), COMMENTS_PER_PAGE).get_page(request.GET.get("page")),
        "depends_on": found.depends_on.defer("description").order_by("resolution", "id"),
        "releases": project.releases.filter(bug__depends_on=found).order_by("-id"),
        "resolutions": [each for each in BugResolution if each != BugResolution.DUPLICATE],
        "today": timezone.now().date(),
    }
    return render(request, "alerts/bugs/bug.html", context)


@project_page()
def mine(request: ProjectRequest) -> HttpResponse:
    project, user = request.project, request.user
    ids = open_regressions(ranked(project), user).values_list("id", flat=True) if user.is_authenticated else []
    page = Paginator(ids, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    rows = rows_for(list(with_relations(ranked(project).filter(id__any=list(page)))))
    return render(request, "alerts/bugs/mine.html", {"rows": rows, "page": page, "today": timezone.now().date()})


@form_action()
def file_bug(request: ProjectRequest) -> None:
    given = posted(request, FilingForm)
    filed, action = filing.file_bug(request.project, request.user.username, given["ids"], seen_untriaged(given))
    if action:
        report(request, [action])
    else:
        messages.info(request, f"It already has {filed}.")


@form_action()
def link_bug(request: ProjectRequest) -> None:
    given = posted(request, FilingForm)
    found = linked_bug(request.project, given)
    report(
        request, [filing.link_bug(request.project, request.user.username, given["ids"], found, seen_untriaged(given))]
    )


@form_action()
def unlink_bug(request: ProjectRequest) -> None:
    report(request, [filing.unlink_bug(request.project, request.user.username, posted(request, NewBug)["ids"])])


@form_action()
def resolve_bug(request: ProjectRequest, id: int) -> None:
    change_bug(get_object_or_404(request.project.bugs, id=id), request.user.username, posted(request, BugChanges))


@form_action()
def comment(request: ProjectRequest, id: int) -> None:
    text = posted(request, CommentBody)["text"]
    with request.project.locked():
        outbox.add_comment(get_object_or_404(request.project.bugs, id=id), request.user.username, text)


@form_action()
def retry_bug(request: ProjectRequest, id: int) -> None:
    outbox.retry(get_object_or_404(request.project.bugs, id=id))
    messages.info(request, "Sheriff tries again as soon as the tracker allows.")
