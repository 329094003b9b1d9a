from typing import Any

from django.conf import settings
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.api.comparisons import GateBody
from abtests.models import UploadedExperiment
from abtests.reports.data import as_data
from abtests.uploaded import MAX_BYTES, analysis_of, delete_experiment, store_experiment
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.bodies import read_body
from ingest.models import Role


class AlertChoice(serializers.Serializer):
    alert = fields.row_id(required=False)


class ExperimentBody(serializers.ModelSerializer):
    url = serializers.SerializerMethodField()

    class Meta:
        model = UploadedExperiment
        fields = ["id", "title", "tally", "outcome", "alerts", "uploader", "created", "url"]

    def get_url(self, stored: UploadedExperiment) -> str:
        return settings.SITE_URL + stored.get_absolute_url()


class ExperimentReport(ExperimentBody):
    results = serializers.ListField(child=serializers.DictField(), help_text="As `sheriff ab analyze --json` prints.")
    gates = GateBody(many=True)
    warnings = serializers.ListField(child=serializers.CharField())

    class Meta(ExperimentBody.Meta):
        fields = [*ExperimentBody.Meta.fields, "results", "gates", "warnings"]


class Experiments(ProjectView):
    write_role = Role.UPLOAD

    @extend_schema(parameters=[AlertChoice], responses=ExperimentBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The uploaded A/B tests, or those of one alert."""
        found = self.project.experiments.defer("document").prefetch_related("alerts")
        if alert := self.validated(AlertChoice, request.query_params).get("alert"):
            found = found.filter(alerts=alert)
        return self.get_paginated_response(ExperimentBody(self.paginate_queryset(found), many=True).data)

    @extend_schema(
        parameters=[AlertChoice],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={200: ExperimentBody, 201: ExperimentBody},
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Stores the experiment.json of `sheriff ab run`, plain or gzipped. A repeat gives 200."""
        alert = self.validated(AlertChoice, request.query_params).get("alert")
        stored, is_new = store_experiment(self.project, self.actor, read_body(request, MAX_BYTES), alert)
        return Response(ExperimentBody(stored).data, 201 if is_new else 200)


class ExperimentDetail(ProjectView):
    serializer_class = ExperimentReport

    def get(self, request: Request, id: int, **_: Any) -> Response:

        stored = get_object_or_404(self.project.experiments, id=id)
        return Response(ExperimentBody(stored).data | as_data(analysis_of(stored)))

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        delete_experiment(get_object_or_404(self.project.experiments, id=id), self.actor)
        return Response(status=204)
