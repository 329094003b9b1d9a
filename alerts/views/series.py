"""The list of series."""

from django.core.paginator import Paginator
from django.db.models import F
from django.db.models.functions import Abs, NullIf
from django.http import HttpResponse
from django.shortcuts import render

from alerts.series_list import KINDS, SeriesFilter, SeriesState, project_series, states_of
from alerts.wording import threshold_text
from ingest.access import ProjectRequest, project_page
from ingest.formats.units import format_value

PER_PAGE = 50
ORDERS = {"name": "By name", "noise": "Noisiest first", "sensitivity": "Least sensitive first"}


@project_page()
def series_list(request: ProjectRequest) -> HttpResponse:
    project, order = request.project, request.GET.get("order")
    series = project_series(project)
    if not request.GET.get("branch"):
        series = series.filter(branch__pull_request=None)
    filters = SeriesFilter(request.GET, series)
    ordering: list = ["name", "metric", "platform", "id"]
    if order in ("noise", "sensitivity"):
        ordering = [(F(f"profile__{order}") / NullIf(Abs("profile__level"), 0.0)).desc(nulls_last=True), "id"]
    ids = filters.qs.order_by(*ordering).values_list("id", flat=True)
    page = Paginator(ids, PER_PAGE).get_page(request.GET.get("page"))
    shown = project_series(project).filter(id__any=list(page)).order_by(*ordering)
    context = {
        "rows": [_row(state) for state in states_of(project, shown)],
        "page": page,
        "given": filters.form.cleaned_data,
        "order": order,
        "orders": ORDERS.items(),
        "kinds": KINDS,
        "branches": project.branches.filter(pull_request=None)
        .order_by("-priority", "name")
        .values_list("name", flat=True),
    }
    return render(request, "alerts/series/list.html", context)


def _row(state: SeriesState) -> dict[str, str]:
    series, profile = state.series, state.profile

    def share(amount: float | None) -> str:
        if amount is None:
            return ""
        return f"{100 * amount / abs(profile.level):,.1f}%" if profile.level else format_value(amount, series.unit)

    remarks = [series.variant, "" if state.lower_is_better else "higher is better", "retired" if series.retired else ""]
    unanalysed = "not analysed yet" if series.branch.alerts else "branch has no alerts"
    return {
        "id": str(series.id),
        "name": str(series),
        "remarks": " · ".join(filter(None, remarks)),
        "branch": series.branch.name,
        "level": "" if profile.level is None else format_value(profile.level, series.unit),
        "noise": share(profile.noise),
        "shape": profile.shape if profile.pk else unanalysed,
        "threshold": threshold_text(state.threshold, series.unit),
        "sensitivity": share(profile.sensitivity),
        "error": profile.error,
    }
