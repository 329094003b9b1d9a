"""A rerun's cost, its progress and its result."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRefresh

from abtests.models import Rerun, Trial
from abtests.reruns import asking, costs, stopping
from abtests.reruns.autopilot import autopilot_of
from abtests.reruns.drafts import NoSuite
from abtests.reruns.showing import MOST_TELLING, runs_by_commit, with_leaders
from alerts.suspects import load_suspects
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Role
from ingest.pages import form_action, posted, validated

RERUNS_PER_PAGE, EVIDENCE_PER_PAGE = 30, 50
LIVE_LOG_LINES = 16  # Few enough to need no scrolling, which each update would undo.
LOG_LINES, TRIALS_SHOWN, SUSPECTS_OFFERED = 200, 200, 100


@project_page()
def rerun_list(request: ProjectRequest) -> HttpResponse:
    project = request.project
    page = Paginator(project.reruns.defer("line").order_by("-id"), RERUNS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "listed": with_leaders(page),
        "autopilot": autopilot_of(project),
        "spent": costs.spent_today(project.id),
        "has_suites": project.suites.exists(),
    }
    return render(request, "abtests/reruns/list.html", context)


@project_page(read=Role.SHERIFF)
def new_rerun(request: ProjectRequest) -> HttpResponse:
    """Shows what a button would do and cost. Nothing starts here."""
    context: dict[str, Any] = {"most_repeats": costs.MOST_REPEATS}
    try:
        given = validated(request, asking.RerunWishes, {name: text for name, text in request.GET.items() if text})
        context |= {"given": given, "kind": Rerun.Kind(given["kind"])}
        drafts = context["drafts"] = asking.drafts_for(request.project, given)
    except InputError as error:
        context |= {"fault": str(error), "needs_suite": isinstance(error, NoSuite)}
    else:
        if alert := drafts[0].questions[0].alert:
            context["summary"] = summary = alert.summary
            if given["kind"] == Rerun.Kind.CONFIRM and "series" not in given:
                context["suspects"] = load_suspects([summary], SUSPECTS_OFFERED)[summary.id]
    return render(request, "abtests/reruns/new.html", context)


@form_action()
def start_rerun(request: ProjectRequest) -> str:
    drafts = asking.drafts_for(request.project, posted(request, asking.RerunWishes))
    reruns = asking.start(request.project, request.user.username, drafts)
    return reruns[0].get_absolute_url() if len(reruns) == 1 else reverse("reruns", args=[request.project.name])


@form_action()
def cancel_rerun(request: ProjectRequest, id: int) -> None:
    stopping.cancel(get_object_or_404(request.project.reruns, id=id), request.user.username)


@project_page()
def rerun(request: ProjectRequest, id: int) -> HttpResponse:
    found = get_object_or_404(request.project.reruns.select_related("suite"), id=id)
    if "live" in request.GET and not found.is_active:
        return HttpResponseClientRefresh()
    evidence = found.evidence.order_by(*MOST_TELLING)
    page: Any = Paginator(evidence.values("id"), EVIDENCE_PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = evidence.filter(id__in=page.object_list).select_related("series", "alert")
    if not page:
        raise Http404("Its series are gone.")
    shown = next((each for each in page if str(each.id) == request.GET.get("show")), page[0])
    context = {
        "rerun": found,
        "page": page,
        "shown": shown,
        "culprit": request.project.revisions.filter(name=shown.culprit).first() if shown.culprit else None,
        "commits": runs_by_commit(found, shown.series),
        "log": found.log.order_by("-id")[: LIVE_LOG_LINES if found.is_active else LOG_LINES],
        "trials": found.trials.defer("log", "readings").order_by("id")[:TRIALS_SHOWN],
    }
    return render(request, "abtests/reruns/rerun.html", context)


@project_page()
def trial_log(request: ProjectRequest, id: int, trial: int) -> HttpResponse:
    if not request.is_member:  # A build can print anything.
        raise PermissionDenied("This is for the project's members.")
    found = get_object_or_404(Trial, rerun__project=request.project, rerun=id, id=trial)
    return render(request, "abtests/reruns/trial.html", {"trial": found})


@project_page()
def summary_reruns(request: ProjectRequest, id: int) -> HttpResponse:
    """The card on a summary's page, which follows its reruns."""
    summary = get_object_or_404(request.project.summaries, id=id)
    return render(request, "alerts/slots/summary.html", {"summary": summary})
