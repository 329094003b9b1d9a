from typing import Any

import django_filters as filters
import msgspec
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.api.fields import MembersText
from abtests.execution.orders import Report
from abtests.models import Evidence, Job, LogLine, Rerun, Trial
from abtests.reruns import asking, stopping
from abtests.reruns.jobs import take_report
from abtests.reruns.wording import reason_text, verdict_text
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.errors import InputError
from ingest.models import Role


class RerunBody(serializers.ModelSerializer):
    suite = serializers.CharField(source="suite_name")
    error = MembersText()

    class Meta:
        model = Rerun
        fields = [
            *("id", "kind", "suite", "pull_request", "actor", "state", "stage", "error", "outcome", "job_url"),
            *("runs", "expected_runs", "max_runs", "seconds", "created", "ended"),
        ]


class RerunFilter(filters.FilterSet):
    state = filters.ChoiceFilter(choices=Rerun.State.choices)
    kind = filters.ChoiceFilter(choices=Rerun.Kind.choices)
    summary = fields.IdFilter("evidence__alert__summary_id", distinct=True)
    alert = fields.IdFilter("evidence__alert_id", distinct=True)
    pull_request = fields.IdFilter("pull_request")


class Reruns(mixins.ListModelMixin, ProjectView):
    serializer_class, filterset_class, queryset = RerunBody, RerunFilter, Rerun.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.reruns.defer("line")
        return self.list(request)

    @extend_schema(request=asking.RerunWishes, responses={201: RerunBody(many=True)}, filters=False)
    def post(self, request: Request, **_: Any) -> Response:
        """Starts a rerun for each suite. Asking again while one is under way gives that one."""
        drafts = asking.drafts_for(self.project, self.validated(asking.RerunWishes, request.data))
        reruns = asking.start(self.project, self.actor, drafts)
        return Response({"results": self.get_serializer(reruns, many=True).data, "next": None}, 201)


class CostBody(serializers.Serializer):
    suite = serializers.CharField(source="rerun.suite_name")
    series = serializers.IntegerField(source="series_count", help_text="How many it serves.")
    suspects = serializers.IntegerField()
    runs = serializers.IntegerField(source="cost.runs")
    most_runs = serializers.IntegerField(source="cost.most_runs")
    seconds = serializers.FloatField(source="cost.seconds", allow_null=True, help_text="Null until the suite has run.")
    adds_points = serializers.BooleanField()


class Costs(ProjectView):
    read_role = Role.SHERIFF

    @extend_schema(parameters=[asking.RerunWishes], responses=CostBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """What a POST to reruns/ would start."""
        drafts = asking.drafts_for(self.project, self.validated(asking.RerunWishes, request.query_params.dict()))
        return Response({"results": CostBody(drafts, many=True).data, "next": None})


class RerunChanges(serializers.Serializer):
    state = serializers.ChoiceField([Rerun.State.CANCELLED.value])


class RerunDetail(ProjectView):
    serializer_class = RerunBody

    def get(self, request: Request, id: int, **_: Any) -> Response:
        return Response(self.get_serializer(get_object_or_404(self.project.reruns, id=id)).data)

    @extend_schema(request=RerunChanges)
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        """Cancels it, unless it has ended."""
        self.validated(RerunChanges, request.data)
        stopping.cancel(get_object_or_404(self.project.reruns, id=id), self.actor)
        return self.get(request, id)


class LogLineBody(serializers.ModelSerializer):
    class Meta:
        model = LogLine
        fields = ["id", "time", "text"]


class RerunLog(ProjectView):
    members_only = True

    @extend_schema(responses=LogLineBody(many=True))
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """To follow it, pass the last line's id as `cursor`."""
        page = self.paginate_queryset(get_object_or_404(self.project.reruns, id=id).log.all())
        return self.get_paginated_response(LogLineBody(page, many=True).data)


class TrialBody(serializers.ModelSerializer):
    class Meta:
        model = Trial
        fields = ["id", "revision", "machine", "sitting", "paired", "time", "seconds", "readings", "failure", "log"]


class RerunTrials(ProjectView):
    members_only = True

    @extend_schema(responses=TrialBody(many=True))
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """Each run of the command, with its values and the end of its output."""
        page = self.paginate_queryset(get_object_or_404(self.project.reruns, id=id).trials.all())
        return self.get_paginated_response(TrialBody(page, many=True).data)


class EvidenceBody(serializers.ModelSerializer):
    name = serializers.CharField(source="series.name")
    metric = serializers.CharField(source="series.metric")
    unit = serializers.CharField(source="series.unit")
    text = serializers.SerializerMethodField()
    reason = serializers.SerializerMethodField()

    class Meta:
        model = Evidence
        fields = [
            *("id", "rerun", "alert", "series", "name", "metric", "unit", "verdict", "text", "reason", "culprit"),
            *("start", "end", "base", "revision", "pairs", "before", "after", "percent", "low", "high", "p"),
            *("threshold", "confidence", "steps", "same_platform", "is_current"),
        ]

    def get_text(self, evidence: Evidence) -> str:
        return verdict_text(evidence)

    def get_reason(self, evidence: Evidence) -> str:
        return reason_text(evidence.reason, self.context["request"].is_member)


class EvidenceFilter(filters.FilterSet):
    rerun = fields.IdFilter("rerun_id")
    alert = fields.IdFilter("alert_id")
    summary = fields.IdFilter("alert__summary_id")
    series = fields.IdFilter("series_id")
    revision = fields.NameFilter()
    is_current = filters.BooleanFilter()


class EvidenceList(mixins.ListModelMixin, ProjectView):
    serializer_class, filterset_class, queryset = EvidenceBody, EvidenceFilter, Evidence.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        """What reruns have shown, for each series."""
        self.queryset = (
            Evidence.objects.filter(rerun__project=self.project).exclude(verdict="").select_related("series")
        )
        return self.list(request)


class JobReports(ProjectView):
    write_role = Role.UPLOAD

    @extend_schema(request=OpenApiTypes.OBJECT, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, key: str, **_: Any) -> Response:
        """For `sheriff runner --job`, which reports its runs and gets its next order."""
        job = get_object_or_404(Job.objects.select_related("rerun"), rerun__project=self.project, key=key)
        try:
            report = msgspec.convert(request.data, Report)
        except msgspec.ValidationError as error:
            raise InputError(f"The report cannot be read: {error}") from error
        return Response(msgspec.to_builtins(take_report(job, report)))
