from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.comparing import data
from abtests.comparing.asking import CompareQuery, compare_named
from abtests.comparing.model import VERDICTS, Report
from ingest.api.base import ProjectView
from ingest.api.paging import PageQuery, Pages


def _number(help_text: str | None = None) -> serializers.FloatField:
    return serializers.FloatField(allow_null=True, help_text=help_text)


# These describe the answers. Thousands of rows are quicker to build as plain dicts.
class ComparedSeries(serializers.Serializer):
    name = serializers.CharField()
    metric = serializers.CharField()
    platform = serializers.CharField()
    options = serializers.CharField()
    unit = serializers.CharField()
    lower_is_better = serializers.BooleanField()
    verdict = serializers.CharField(help_text=f"One of {', '.join(VERDICTS)}.")
    base = _number("The median of the runs.")
    new = _number()
    percent = _number("Null from zero, and where there is nothing like to compare with.")
    low = _number("The 95% interval, in percent.")
    high = _number()
    p = _number()
    noise = _number("A standard deviation, in the unit.")
    threshold = _number()
    threshold_kind = serializers.CharField(allow_null=True)
    threshold_source = serializers.CharField(allow_null=True)
    base_values = serializers.ListField(child=serializers.FloatField())
    new_values = serializers.ListField(child=serializers.FloatField())
    base_revision = serializers.CharField(allow_null=True)
    machine = serializers.CharField()
    series = serializers.IntegerField(allow_null=True)
    rerun = serializers.IntegerField(allow_null=True, help_text="The paired rerun that decided it.")
    note = serializers.CharField()


class ComparedRevision(serializers.Serializer):
    revision = serializers.CharField()
    branch = serializers.CharField()


class GateBody(serializers.Serializer):
    name = serializers.CharField()
    passed = serializers.BooleanField()
    reasons = serializers.ListField(child=serializers.CharField())


class ReportBody(serializers.Serializer):
    new = ComparedRevision()
    base = ComparedRevision(allow_null=True)
    outcome = serializers.CharField(help_text="pass, fail or cannot_tell.")
    headline = serializers.CharField()
    basis = serializers.CharField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By verdict, over all pages.")
    gates = GateBody(many=True)
    results = ComparedSeries(many=True)


class ReportPage(ReportBody):
    next = serializers.CharField(allow_null=True)


def report_page(request: Request, report: Report, query: dict[str, Any]) -> dict[str, Any]:
    pages = Pages()
    rows = pages.paginate_queryset(data.select(report, query.get("verdict", ""), query.get("q", "")), request)
    return data.overview(report) | {"results": data.results(report, rows), "next": pages.next}


class Compare(ProjectView):
    pagination_class = None

    @extend_schema(operation_id="compare", parameters=[CompareQuery, PageQuery], responses=ReportPage)
    def get(self, request: Request, **_: Any) -> Response:
        """Compares two revisions of any branches. Results come worst first, ranked across all pages."""
        query = self.validated(CompareQuery, request.query_params)
        return Response(report_page(request, compare_named(self.project, query), query))
