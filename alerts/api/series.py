from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.quick import QuickBody
from alerts.missing import declare_rename, missing_series, retire
from alerts.series_list import SeriesFilter, project_series, states_of
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.models import Series


class SeriesBody(QuickBody):
    id = serializers.IntegerField(source="series.id")
    name = serializers.CharField(source="series.name")
    metric = serializers.CharField(source="series.metric")
    branch = serializers.CharField(source="series.branch.name")
    platform = serializers.CharField(source="series.platform")
    options = serializers.CharField(source="series.options")
    suite = serializers.CharField(source="series.suite")
    unit = serializers.CharField(source="series.unit")
    retired = serializers.BooleanField(source="series.retired")
    lower_is_better = serializers.BooleanField()
    threshold = serializers.FloatField(source="threshold.amount")
    threshold_kind = serializers.CharField(source="threshold.kind")
    threshold_source = serializers.CharField(source="threshold.source")
    level = serializers.FloatField(source="profile.level", allow_null=True)
    noise = serializers.FloatField(source="profile.noise", allow_null=True)
    shape = serializers.CharField(source="profile.shape")
    sensitivity = serializers.FloatField(source="profile.sensitivity", allow_null=True)
    error = serializers.CharField(source="profile.error")


class SeriesChanges(serializers.Serializer):
    retired = serializers.BooleanField()


class SeriesList(ProjectView):
    filterset_class = SeriesFilter
    queryset = Series.objects.none()

    @extend_schema(responses=SeriesBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        page = self.paginate_queryset(self.filter_queryset(project_series(self.project))) or []
        return self.get_paginated_response(SeriesBody(states_of(self.project, page), many=True).data)


class SeriesDetail(ProjectView):
    serializer_class = SeriesBody

    def get(self, request: Request, id: int, **_: Any) -> Response:
        [state] = states_of(self.project, [get_object_or_404(project_series(self.project), id=id)])
        return Response(SeriesBody(state).data)

    @extend_schema(request=SeriesChanges)
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        """Retires a series, so that it is no longer listed as missing."""
        retire(self.project, self.actor, [id], self.validated(SeriesChanges, request.data)["retired"])
        return self.get(request, id)


class MissingBody(QuickBody):
    series = serializers.IntegerField(source="series.id")
    name = serializers.CharField(source="series.name")
    metric = serializers.CharField(source="series.metric")
    branch = serializers.CharField(source="series.branch.name")
    platform = serializers.CharField(source="series.platform")
    since = serializers.CharField(source="since.name")


class MissingSeries(ProjectView):
    pagination_class = Pages

    @extend_schema(responses=MissingBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The series that their suite has stopped reporting."""
        page = self.paginate_queryset(missing_series(self.project))
        return self.get_paginated_response(MissingBody(page, many=True).data)


class NewRename(serializers.Serializer):
    old = fields.benchmark_name()
    new = fields.benchmark_name()


class Renames(ProjectView):
    @extend_schema(
        request=NewRename, responses={201: inline_serializer("Renamed", {"series": serializers.IntegerField()})}
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Declares that a benchmark was renamed, and joins its two histories."""
        given = self.validated(NewRename, request.data)
        return Response({"series": declare_rename(self.project, self.actor, given["old"], given["new"])}, 201)
