from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.exclusions import set_exclusion
from ingest.api.base import ProjectView
from ingest.api.paging import LARGEST_PAGE, Pages
from ingest.histories import load_points
from ingest.lineage import load_lineage
from ingest.models import Run, Series


class PointBody(serializers.Serializer):
    revision = serializers.CharField()
    value = serializers.FloatField()
    run = serializers.IntegerField()
    job_url = serializers.CharField()
    machine = serializers.CharField()
    excluded = serializers.CharField(allow_null=True, help_text="Why it is left out of detection.")


class PointDetailBody(PointBody):
    samples = serializers.ListField(child=serializers.FloatField())
    tools = serializers.DictField(child=serializers.CharField())


class PointChanges(serializers.Serializer):
    excluded = serializers.CharField(allow_null=True, max_length=1000, help_text="A reason, or null to take it back.")


class LongPages(Pages):
    default_limit = LARGEST_PAGE


class PointView(ProjectView):
    pagination_class = LongPages

    def series(self, id: int) -> Series:
        return get_object_or_404(Series.objects.select_related("branch"), branch__project=self.project, id=id)


class Points(PointView):
    @extend_schema(responses=PointBody(many=True))
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """One per run, oldest push first."""
        series = self.series(id)
        points = load_points(load_lineage(series.branch), [series], with_excluded=True, with_upstream=False)[id]
        at = self.paginate_queryset(range(len(points))) or []
        values = dict(zip(points.runs[at].tolist(), points.values[at].tolist(), strict=True))
        rows = Run.objects.filter(id__any=values).values_list("id", "revision__name", "job_url", "machine")
        runs, reasons = {row[0]: row for row in rows}, dict(series.exclusions.values_list("run_id", "reason"))
        # PointBody, by hand: an object for each of 10,000 points would double the time.
        return self.get_paginated_response(
            [
                {
                    "revision": runs[run][1],
                    "value": value,
                    "run": run,
                    "job_url": runs[run][2],
                    "machine": runs[run][3],
                    "excluded": reasons.get(run),
                }
                for run, value in values.items()
            ]
        )


class PointDetail(PointView):
    serializer_class = PointDetailBody

    def get(self, request: Request, id: int, run: int, **_: Any) -> Response:
        series = self.series(id)
        point = get_object_or_404(series.points.select_related("run", "revision"), run_id=run)
        body = {"revision": point.revision.name, "value": point.value, "run": run, "samples": point.samples}
        body |= {name: getattr(point.run, name) for name in ("job_url", "machine", "tools")}
        return Response(
            body | {"excluded": series.exclusions.filter(run_id=run).values_list("reason", flat=True).first()}
        )

    @extend_schema(request=PointChanges)
    def patch(self, request: Request, id: int, run: int, **_: Any) -> Response:
        """Leaves a point out of detection, or takes it back in."""
        point = get_object_or_404(self.series(id).points, run_id=run)
        set_exclusion(self.project, self.actor, point, self.validated(PointChanges, request.data)["excluded"])
        return self.get(request, id, run)
