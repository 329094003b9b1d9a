"""The pages that belong to no project."""

import logging
import sys
from functools import cache
from typing import Any

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import DisallowedHost, PermissionDenied
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.generators import SchemaGenerator

from ingest.access import visible_projects
from ingest.models import Project
from ingest.outages import is_outage

logger = logging.getLogger(__name__)


class ProjectForm(forms.ModelForm):
    class Meta:
        model = Project
        fields = ["name"]
        help_texts = {"name": "Letters, digits, hyphens and underscores."}


def home(request: HttpRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if request.method == "POST":
        if not request.user.is_superuser:
            raise PermissionDenied
        if form.is_valid():
            return redirect(form.save())
    waiting = Count("summaries", filter=Q(summaries__untriaged_regressions__gt=0))
    projects = visible_projects(request.user).annotate(waiting=waiting).order_by("name")
    if len(projects) == 1 and not form.is_bound and "all" not in request.GET:
        return redirect(projects[0])
    public = Project.objects.filter(public=True).exclude(id__in=[project.id for project in projects]).order_by("name")
    return render(request, "sheriff/home.html", {"projects": projects, "public": public, "form": form})


@csrf_exempt
@login_not_required
def no_such_endpoint(request: HttpRequest) -> HttpResponse:
    hint = "" if request.path.endswith("/") else " Paths end with a slash."
    return JsonResponse({"error": f"There is no endpoint {request.path}.{hint}", "field": None}, status=404)


class KeptSchema(SchemaGenerator):
    """The API's description takes 100 ms to make, and is the same for everyone."""

    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        return _schema()


@cache
def _schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, DisallowedHost):
        return defaults.bad_request(request, exception)
    advice = "Its operator can name it in SHERIFF_PUBLIC_URL or SHERIFF_INTERNAL_HOSTS."
    logger.warning("Refused a request for the host %.100r. %s", request.headers.get("Host", ""), advice)
    return HttpResponse(f"Sheriff does not answer to this host name. {advice}\n", "text/plain", status=400)


def server_error(request: HttpRequest) -> HttpResponse:
    """Rendered without the request, whose user would be looked up in the database."""
    if is_outage(sys.exception()):
        return HttpResponse(render_to_string("500.html", {"is_outage": True}), status=503, headers={"Retry-After": "2"})
    return HttpResponse(render_to_string("500.html", {"is_outage": False}), status=500)
