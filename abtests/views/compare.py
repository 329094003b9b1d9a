"""The comparison of two revisions, and of a pull request with its base."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from abtests.comparing import data, wording
from abtests.comparing.asking import CompareQuery, compare_named
from abtests.comparing.model import VERDICTS, Report, Row
from abtests.pulls.checking import pushes, report_of
from abtests.pulls.lookup import check_of, pulls_of
from abtests.pulls.publishing import github_of
from alerts.detection.thresholds import least
from ingest.access import ProjectRequest, project_page
from ingest.errors import InputError
from ingest.models import Project
from ingest.pages import validated

ROWS_PER_PAGE, LISTED = 50, 15
WIDEST_PERCENT = 100  # Of the drawn intervals. One larger change would flatten all the others.


@project_page()
def compare(request: ProjectRequest) -> HttpResponse:
    project, context = request.project, dict[str, Any]()
    if request.GET.get("new"):
        try:
            context = _shown(request, compare_named(project, validated(request, CompareQuery, request.GET)))
        except InputError as error:
            context["fault"] = str(error)
    if "report" not in context:
        context["pulls"] = pulls_of(project)[:LISTED]
        context["experiments"] = project.experiments.defer("document").order_by("-id")[:LISTED]
    return render(request, "abtests/compare/page.html", context | {"suggested": _suggested(project)})


def _suggested(project: Project) -> list[tuple[str, str]]:
    branches = project.branches.order_by("-alerts", "-id").values_list("name", flat=True)[:50]
    commits = project.revisions.order_by("-id").defer("files")[:50]
    return [(name, "branch") for name in branches] + [(str(commit), commit.subject[:60]) for commit in commits]


@project_page()
def pull_list(request: ProjectRequest) -> HttpResponse:
    page = Paginator(pulls_of(request.project), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "abtests/compare/pulls.html", {"pulls": page, "page": page})


@project_page()
def pull_request(request: ProjectRequest, number: int) -> HttpResponse:
    pull = get_object_or_404(pulls_of(request.project), branch__pull_request=number)
    check = check_of(pull, request.GET.get("revision", "").replace("\0", ""))
    reruns = request.project.reruns.filter(pull_request=number).defer("line").order_by("-id")
    context = {
        "pull": pull,
        "check": check,
        "pushes": pushes(pull)[:LISTED],
        "reruns": reruns[:LISTED],
        "has_github": github_of(request.project) is not None,
    }
    return render(request, "abtests/compare/pull.html", context | _shown(request, report_of(check)))


def _shown(request: ProjectRequest, report: Report) -> dict[str, Any]:
    verdict = request.GET.get("verdict", "") if request.GET.get("verdict") in VERDICTS else ""
    page = Paginator(data.select(report, verdict, request.GET.get("q", "")), ROWS_PER_PAGE)
    shown = page.get_page(request.GET.get("page"))
    spans = [_span(row) for row in shown]
    widest = min(WIDEST_PERCENT, max((abs(end) for span in spans for end in span), default=1) or 1)
    return {
        "report": report,
        "headline": wording.headline(report),
        "basis": wording.basis(report),
        "doubts": wording.doubts(report),
        "method": wording.method(report),
        "verdict": verdict,
        "tabs": [(name, VERDICTS[name], count) for name, count in report.counts.items()],
        "page": shown,
        "rows": [
            (row, wording.cells(report, row), [f"{50 + 46 * max(-1, min(1, end / widest)):.1f}" for end in span])
            for row, span in zip(shown, spans, strict=True)
        ],
    }


def _span(row: Row) -> list[float]:
    """In percent, with worse to the right: the threshold's band, the interval and the estimate."""
    found = row.judgement
    if not found or not found.base or found.low is None or found.high is None:
        return []
    scale = (100 if row.lower_is_better else -100) / abs(found.base)
    band = abs(scale) * least(row.threshold, found.base)
    return [-band, band, scale * found.low, scale * found.high, row.worsening]
