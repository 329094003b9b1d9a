"""The settings of suites and of autopilot."""

import json
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from abtests.models import Place, Suite
from abtests.reruns import costs
from abtests.reruns.autopilot import AutopilotSettings, autopilot_of, configure_autopilot
from abtests.reruns.suites import SECRETS, SuiteSettings, delete_suite, load_suites, save_suite
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Role, Series
from ingest.pages import form_action, posted

MOST_SUGGESTIONS = 200


@project_page(read=Role.ADMINISTRATOR)
def suite_list(request: ProjectRequest) -> HttpResponse:
    project = request.project
    context = {
        "suites": load_suites(project),
        "autopilot": autopilot_of(project),
        "spent": costs.spent_today(project.id),
    }
    return render(request, "abtests/suites/list.html", context)


@project_page(read=Role.ADMINISTRATOR, write=Role.ADMINISTRATOR)
def edit_suite(request: ProjectRequest, id: int | None = None) -> HttpResponse:
    """A form that is refused comes back as it was typed."""
    project, fault = request.project, ""
    suite = get_object_or_404(project.suites, id=id) if id else Suite(project=project)
    values: dict[str, Any] = dict(SuiteSettings(suite).data)
    values["coiled_options"] = json.dumps(suite.coiled_options)
    kept = [name for name in SECRETS if getattr(suite, name)]
    if request.method == "POST":
        values |= {name: text for name, text in request.POST.items() if name not in SECRETS}
        try:
            wishes = {
                name: value for name, value in posted(request, SuiteSettings).items() if value or name not in SECRETS
            }
            save_suite(suite, request.user.username, wishes, request.user.is_superuser)
        except InputError as error:
            fault = str(error)
        else:
            messages.success(request, f"Saved the suite {suite}.")
            return HttpResponseRedirect(reverse("suites", args=[project.name]), status=303)
    series = Series.objects.filter(branch__project=project, branch__pull_request=None)
    context = {
        "id": id,
        "values": values,
        "fault": fault,
        "kept": kept,
        "help": {name: field.help_text for name, field in SuiteSettings().fields.items()},
        "places": Place.choices,
        "names": series.exclude(suite="").values_list("suite", flat=True).distinct()[:MOST_SUGGESTIONS],
        "platforms": series.values_list("platform", flat=True).distinct()[:MOST_SUGGESTIONS],
        "runner_bind": settings.RUNNER_BIND,
    }
    return render(request, "abtests/suites/edit.html", context)


@form_action(Role.ADMINISTRATOR)
def remove_suite(request: ProjectRequest, id: int) -> str:
    delete_suite(get_object_or_404(request.project.suites, id=id), request.user.username)
    return reverse("suites", args=[request.project.name])


@form_action(Role.ADMINISTRATOR)
def save_autopilot(request: ProjectRequest) -> None:
    autopilot = configure_autopilot(request.project, request.user.username, posted(request, AutopilotSettings))
    messages.success(request, f"Autopilot is {'on' if autopilot.enabled else 'off'}.")
