"""An uploaded A/B test. Its figures come in a request of their own, so the table does not wait for Bokeh."""

from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from abtests.reports import wording
from abtests.uploaded import analysis_of, delete_experiment
from ingest.access import ProjectRequest, project_page
from ingest.pages import form_action

ROWS_PER_PAGE, TESTS_PER_PAGE, MOST_GATES, MOST_WARNINGS = 100, 50, 20, 50


@project_page()
def experiment_list(request: ProjectRequest) -> HttpResponse:
    found = request.project.experiments.defer("document").order_by("-id")
    page = Paginator(found, TESTS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "abtests/experiments/list.html", {"experiments": page, "page": page})


@project_page()
def experiment(request: ProjectRequest, id: int) -> HttpResponse:

    stored = get_object_or_404(request.project.experiments, id=id)
    analysis = analysis_of(stored)
    table = wording.results_table(analysis)
    page = Paginator(table.rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    gates = sorted(analysis.gates, key=lambda gate: (not gate.failures, gate.passed))
    context = {
        "experiment": stored,
        "analysis": analysis,
        "method": wording.method(analysis),
        "gates": [(gate.name, gate.outcome, wording.reasons(gate)) for gate in gates[:MOST_GATES]],
        "more_gates": len(gates[MOST_GATES:]),
        "warnings": analysis.warnings[:MOST_WARNINGS],
        "more_warnings": len(analysis.warnings[MOST_WARNINGS:]),
        "alerts": stored.alerts.select_related("series"),
        "headings": zip(table.headings, table.numeric, strict=True),
        "rows": [zip(row, table.headings, table.numeric, strict=True) for row in page],
        "page": page,
    }
    return render(request, "abtests/experiments/page.html", context)


@project_page()
def figures(request: ProjectRequest, id: int) -> HttpResponse:
    from bokeh.embed import json_item

    from abtests.reports.figures import LONGEST_LABEL, sections

    analysis = analysis_of(get_object_or_404(request.project.experiments, id=id))
    parts = sections(analysis)
    letters = max(min(len(item.name), LONGEST_LABEL) + len(item.arm) for item in analysis.comparisons)
    described = [{"title": part.title, "caption": part.caption, "figure": json_item(part.figure)} for part in parts]
    return JsonResponse({"sections": described, "letters": letters})


@form_action()
def delete(request: ProjectRequest, id: int) -> str:
    delete_experiment(get_object_or_404(request.project.experiments, id=id), request.user.username)
    return reverse("experiments", args=[request.project.name])
