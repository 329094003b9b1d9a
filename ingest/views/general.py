from django.http import HttpResponse
from django.shortcuts import redirect, render

from ingest.access import ProjectRequest, project_page


@project_page()
def settings(request: ProjectRequest) -> HttpResponse:
    return redirect("settings-general", request.project.name)


@project_page()
def general(request: ProjectRequest) -> HttpResponse:
    return render(request, "ingest/settings_base.html")
