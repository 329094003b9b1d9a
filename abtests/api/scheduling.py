from typing import Any

import django_filters
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.models import Backtest, PushPlan, SuiteSchedule
from abtests.planning import backtests, schedules
from abtests.planning.plans import plan
from abtests.planning.schedules import Expression, Minutes, ScheduleSettings, SuiteScheduleSettings
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.models import Role

MOST_SUITES, MOST_FILES = 10_000, 100_000


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class PlanRequest(serializers.Serializer):
    revision = fields.label()
    branch = fields.optional_label(help_text="Unless it is given, the one that has the commit, or else the trunk.")
    pull_request = fields.pull_request()
    parent = fields.Parents()  # type: ignore[assignment]
    time = fields.Time()
    files = serializers.ListField(
        child=fields.benchmark_name(),
        max_length=MOST_FILES,
        required=False,
        allow_null=True,
        help_text="Changed since `parent`. Not needed if the commits have been posted to revisions/.",
    )
    suites = serializers.ListField(
        child=fields.benchmark_name(),
        max_length=MOST_SUITES,
        required=False,
        help_text="By default all that are known.",
    )
    minutes = serializers.DictField(child=Minutes(), required=False, help_text="How long a run takes, by suite.")
    backfill = serializers.BooleanField(required=False, help_text="The caller will measure the backfills for CI.")

    def validate_minutes(self, minutes: dict[str, float]) -> dict[str, float]:
        if len(minutes) > MOST_SUITES:
            raise serializers.ValidationError(f"At most {MOST_SUITES:,} suites.")
        return {fields.benchmark_name().run_validation(name): each for name, each in minutes.items()}


class PlannedSuite(serializers.Serializer):
    name = serializers.CharField()
    run = serializers.BooleanField()
    strategy = serializers.CharField()
    reason = serializers.CharField()


class PlannedBackfill(serializers.Serializer):
    suite = serializers.CharField()
    revision = serializers.CharField()
    by = serializers.ChoiceField(["ci", "rerun"])


class PlanBody(serializers.Serializer):
    branch = serializers.CharField()
    revision = serializers.CharField()
    index = serializers.IntegerField()
    version = serializers.CharField()
    run = _texts()
    suites = PlannedSuite(many=True)
    backfill = PlannedBackfill(many=True)
    warnings = _texts()


class Plan(ProjectView):
    write_role = Role.UPLOAD

    @extend_schema(request=PlanRequest, responses=PlanBody)
    def post(self, request: Request, **_: Any) -> Response:
        """Says which suites to run on a push and why, and records it, with what each shadow would have run."""
        return Response(plan(self.project, self.validated(PlanRequest, request.data)))


class RecordedPlan(serializers.ModelSerializer):
    branch = serializers.CharField(source="branch.name")
    revision = serializers.CharField(source="revision.name")
    run = _texts(source="runs")
    skip = _texts(source="skips")
    reasons = serializers.DictField(child=serializers.CharField())
    backfill = serializers.SerializerMethodField()

    class Meta:
        model = PushPlan
        fields = [
            "id",
            "branch",
            "revision",
            "shadow",
            "version",
            "time",
            "run",
            "skip",
            "reasons",
            "backfill",
            "error",
        ]

    @extend_schema_field(PlannedBackfill(many=True))
    def get_backfill(self, stored: PushPlan) -> list[dict[str, str]]:
        return [{"suite": name, "revision": at, "by": "rerun" if by else "ci"} for name, at, by in stored.backfills]


class PlanFilter(django_filters.FilterSet):
    branch = fields.NameFilter("branch__name")
    revision = fields.NameFilter("revision__name")
    shadow = django_filters.CharFilter()
    version = django_filters.CharFilter()


class Plans(mixins.ListModelMixin, ProjectView):
    serializer_class, filterset_class = RecordedPlan, PlanFilter
    queryset = PushPlan.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        """What was decided on each push. `shadow` is empty for the live strategies."""
        plans = PushPlan.objects.filter(branch__project=self.project).select_related("branch", "revision")
        self.queryset = plans.defer("revision__files", "revision__message")
        return self.list(request)


class ScheduleDetail(ProjectView):
    serializer_class = ScheduleSettings

    def get(self, request: Request, **_: Any) -> Response:
        return Response(ScheduleSettings(schedules.schedule_of(self.project)).data)

    def patch(self, request: Request, **_: Any) -> Response:
        saved = schedules.save_schedule(self.project, self.actor, self.validated(ScheduleSettings, request.data))
        return Response(ScheduleSettings(saved).data)


class Strategies(ProjectView):
    @extend_schema(responses=inline_serializer("StrategyNames", {"names": _texts()}))
    def get(self, request: Request, **_: Any) -> Response:
        """The strategies that this server has."""
        return Response({"names": schedules.registry().names})


class SuiteSchedules(mixins.ListModelMixin, ProjectView):
    serializer_class = SuiteScheduleSettings
    queryset = SuiteSchedule.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.suite_schedules.all()
        return self.list(request)

    def post(self, request: Request, **_: Any) -> Response:
        """Sets a suite's strategy, arguments or duration. What is left out stays as it is."""
        wishes = self.validated(SuiteScheduleSettings, request.data)
        return Response(SuiteScheduleSettings(schedules.save_suite_schedule(self.project, self.actor, wishes)).data)


class SuiteScheduleDetail(ProjectView):
    serializer_class = SuiteScheduleSettings

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        schedules.delete_suite_schedule(get_object_or_404(self.project.suite_schedules, id=id), self.actor)
        return Response(status=204)


class BacktestRequest(serializers.Serializer):
    branch = fields.optional_label(help_text="By default the trunk.")
    strategies = serializers.ListField(
        child=Expression(), max_length=schedules.MOST_SHADOWS, required=False, help_text="More to compare."
    )


class ScoreBody(serializers.Serializer):
    strategy = serializers.CharField()
    runs = serializers.IntegerField()
    backfill_runs = serializers.IntegerField()
    possible_runs = serializers.IntegerField()
    hours = serializers.FloatField(allow_null=True)
    regressions = serializers.IntegerField()
    caught = serializers.IntegerField()
    missed = serializers.IntegerField()
    median_delay = serializers.FloatField(allow_null=True)
    p90_delay = serializers.FloatField(allow_null=True)
    regressions_per_hour = serializers.FloatField(allow_null=True)
    false_alerts = serializers.IntegerField()
    error_count = serializers.IntegerField()
    first_error = serializers.CharField()


class StrategyComparison(serializers.Serializer):
    kind = serializers.ChoiceField(["history", "shadows"])
    pushes = serializers.IntegerField()
    first = serializers.CharField()
    last = serializers.CharField()
    tasks = serializers.IntegerField()
    timed_tasks = serializers.IntegerField()
    scores = ScoreBody(many=True)


class BacktestBody(serializers.ModelSerializer):
    branch = serializers.CharField(source="branch.name")
    state = serializers.ChoiceField(["waiting", "running", "done", "failed"])
    strategies = _texts()
    comparisons = StrategyComparison(many=True)

    class Meta:
        model = Backtest
        fields = ["id", "branch", "strategies", "state", "error", "created", "comparisons"]


class Backtests(mixins.ListModelMixin, ProjectView):
    serializer_class = BacktestBody
    queryset = Backtest.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.backtests.select_related("branch")
        return self.list(request)

    @extend_schema(request=BacktestRequest, responses={202: BacktestBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Replays a branch's history in the background."""
        backtest = backtests.ask(self.project, self.actor, self.validated(BacktestRequest, request.data))
        return Response(BacktestBody(backtest).data, 202)


class BacktestDetail(ProjectView):
    serializer_class = BacktestBody

    def get(self, request: Request, id: int, **_: Any) -> Response:
        return Response(BacktestBody(get_object_or_404(self.project.backtests, id=id)).data)
