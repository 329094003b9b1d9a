from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from ingest.access import ProjectRequest, project_page
from ingest.api.projects import ProjectSettings
from ingest.models import Project, Role
from ingest.pages import form_action, posted
from ingest.projects import configure_project


@project_page()
def settings(request: ProjectRequest) -> HttpResponse:
    return redirect("settings-general", request.project.name)


@project_page()
def general(request: ProjectRequest) -> HttpResponse:
    return render(request, "ingest/settings/general.html", {"detectors": Project._meta.get_field("detector").choices})


@form_action()
def save(request: ProjectRequest) -> None:
    wishes = posted(request, ProjectSettings)
    wishes.pop("public", None)
    configure_project(request.project, **wishes)
    messages.success(request, "Saved.")


@form_action(Role.ADMINISTRATOR)
def publish(request: ProjectRequest) -> None:
    configure_project(request.project, public=posted(request, ProjectSettings).get("public", False))
    messages.success(request, f"{request.project} is now {'public' if request.project.public else 'private'}.")
