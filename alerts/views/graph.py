"""The graph page, the parts that it fetches, and its forms. Its points come from the API."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from rest_framework import serializers

from alerts.api.notes import NewCommitNote
from alerts.api.points import PointChanges
from alerts.exclusions import set_exclusion
from alerts.graphs.address import COMMIT_RANGES, MOST_SERIES, RANGES, GraphQuery, find_view, ids_in
from alerts.graphs.details import point_details
from alerts.graphs.related import related_series
from alerts.models import CommitNote
from alerts.notes import add_note, delete_note
from alerts.series_list import SeriesFilter, project_series, states_of
from alerts.suggestions import suggestions
from ingest.access import ProjectRequest, project_page
from ingest.api import fields
from ingest.api.errors import first_fault
from ingest.errors import InputError
from ingest.models import Point
from ingest.pages import form_action, posted

MOST_FOUND = 12
# Named in the page, so that the browser fetches them at once and not import by import.
MODULES = [f"alerts/graph/{name}.js" for name in ("address", "chart", "layers", "scales", "steps", "words")]


class ExclusionForm(PointChanges):
    series = fields.row_id()
    run = fields.row_id()


class NoteChoice(serializers.Serializer):
    note = fields.row_id()


def _query(request: ProjectRequest) -> tuple[dict[str, Any], str]:
    """The parts of the address that make sense, and what is wrong with the rest."""
    given = request.GET.copy()
    checked = GraphQuery(data=given)
    if checked.is_valid():
        return checked.validated_data, ""
    for name in checked.errors:
        del given[name]
    rest = GraphQuery(data=given)
    rest.is_valid(raise_exception=True)
    return rest.validated_data, ": ".join(first_fault(checked.errors))


@project_page()
def graph(request: ProjectRequest) -> HttpResponse:
    project, (query, fault) = request.project, _query(request)
    view = find_view(project, query)
    context: dict[str, Any] = {
        "states": states_of(project, view.series),
        "alert": view.alert,
        "fault": fault,
        "modules": MODULES,
        "unknown": len(set(query["series"]) - {each.id for each in view.series}),
        "ranges": RANGES,
        "commit_ranges": COMMIT_RANGES,
        "most_series": MOST_SERIES,
    }
    if view.series:
        asked = urlencode(query | {"series": [each.id for each in view.series]}, doseq=True)
        context["data_url"] = f"{reverse('api-graph', args=[project.name])}?{asked}"
        context["related"] = {
            kind: list(ids.items()) for kind, ids in related_series(project, view.series)._asdict().items()
        }
        context["suggestions"] = suggestions(project, [each.name for each in view.series])
        context["details"] = point_details(project, *ids_in(query["point"])) if "point" in query else None
    return render(request, "alerts/graph/page.html", context)


@project_page()
def point(request: ProjectRequest) -> HttpResponse:
    query, _ = _query(request)
    details = point_details(request.project, *ids_in(query["point"])) if "point" in query else None
    if not details:
        raise Http404("There is no such point.")
    return render(request, "alerts/graph/point.html", {"details": details})


@project_page()
def find_series(request: ProjectRequest) -> HttpResponse:
    found = SeriesFilter(request.GET, project_series(request.project).filter(branch__pull_request=None)).qs
    ids = list(found.order_by("name", "id").values_list("id", flat=True)[: MOST_FOUND + 1])
    shown = project_series(request.project).filter(id__any=ids[:MOST_FOUND]).order_by("name", "id")
    return render(request, "alerts/graph/found.html", {"found": shown, "has_more": len(ids) > MOST_FOUND})


@form_action()
def exclude_point(request: ProjectRequest) -> None:
    given = posted(request, ExclusionForm)
    points = Point.objects.filter(series__branch__project=request.project)
    if not (found := points.filter(series_id=given["series"], run_id=given["run"]).first()):
        raise InputError("There is no such point.")
    set_exclusion(request.project, request.user.username, found, given["excluded"])
    messages.success(request, "The point is left out of detection." if given["excluded"] else "The point counts again.")


@form_action()
def note_commit(request: ProjectRequest) -> None:
    add_note(request.project, request.user.username, **posted(request, NewCommitNote))
    messages.success(request, "Note added.")


@form_action()
def delete_commit_note(request: ProjectRequest) -> None:
    notes = CommitNote.objects.filter(revision__project=request.project)
    if note := notes.filter(id=posted(request, NoteChoice)["note"]).first():
        delete_note(request.project, request.user.username, note)
    messages.success(request, "Note deleted.")
