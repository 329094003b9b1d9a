from functools import cached_property
from typing import Any

import django_filters as filters
from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.log import ActionBody
from alerts.api.quick import QuickBody
from alerts.models import Alert, AlertStatus
from alerts.proofs import load_verdicts
from alerts.triage.commands import AlertChanges, change_alerts
from alerts.triage.placing import raise_alert
from ingest.api import fields
from ingest.api.base import ProjectView


class AlertBody(QuickBody, serializers.ModelSerializer):
    name = serializers.CharField()
    metric = serializers.CharField()
    platform = serializers.CharField()
    unit = serializers.CharField()
    branch = serializers.CharField()
    revision = serializers.CharField(source="revision_name")
    previous_revision = serializers.CharField(source="previous_revision_name")
    threshold = serializers.FloatField(source="threshold_amount")
    recovered = serializers.BooleanField()
    rerun_verdict = serializers.SerializerMethodField(help_text="Empty until a rerun. evidence/ has its figures.")

    class Meta:
        model = Alert
        fields = [
            *("id", "summary", "series", "name", "metric", "platform", "branch", "revision", "previous_revision"),
            *("kind", "percent", "is_regression", "status", "related_summary", "starred", "created"),
            *("unit", "before", "after", "low", "high", "noise", "threshold", "threshold_kind", "threshold_source"),
            *("cause", "differences", "standing", "withdrawn", "historical"),
            *("recovered", "recovered_by", "is_recovery", "original", "excess", "rerun_verdict"),
        ]

    def get_rerun_verdict(self, alert: Alert) -> str:
        return self._verdicts.get(alert.id, "")

    @cached_property
    def _verdicts(self) -> dict[int, str]:
        """Loaded once for a whole list."""
        alerts: Any = self.parent.instance if self.parent else [self.instance]
        return load_verdicts(alerts)


class AlertFilter(filters.FilterSet):
    branch = fields.NameFilter("series__branch__name")
    status = filters.ChoiceFilter(choices=AlertStatus.choices)
    name = fields.NameFilter("series__name", strip=False)
    summary = fields.IdFilter("summary_id")
    series = fields.IdFilter("series_id")
    is_regression = filters.BooleanFilter()


class NewAlert(serializers.Serializer):
    series = fields.row_id()
    revision = fields.label(help_text="The first push with the new level.")


class ManyAlertChanges(AlertChanges):
    ids = fields.row_ids()


class AlertView(ProjectView):
    serializer_class = AlertBody
    queryset: QuerySet[Alert] = Alert.objects.none()

    def alerts(self) -> QuerySet[Alert]:
        """With the names that AlertBody shows. Related models would take longer to build than all the rest."""
        return self.project.alerts.annotate(
            **{name: F(f"series__{name}") for name in ("name", "metric", "platform", "unit")},
            branch=F("series__branch__name"),
            revision_name=F("revision__name"),
            previous_revision_name=F("previous_revision__name"),
        )


class Alerts(mixins.ListModelMixin, AlertView):
    filterset_class = AlertFilter

    def get(self, request: Request, **_: Any) -> Response:
        """Regressions and improvements, without the withdrawn."""
        self.queryset = self.alerts().filter(withdrawn=False)
        return self.list(request)

    @extend_schema(request=NewAlert, responses={201: AlertBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Raises an alert by hand."""
        given = self.validated(NewAlert, request.data)
        alert, _action = raise_alert(self.project, self.actor, given["series"], given["revision"])
        return Response(AlertBody(self.alerts().get(id=alert.id)).data, 201)

    @extend_schema(operation_id="alerts_update_many", request=ManyAlertChanges, responses=ActionBody(many=True))
    def patch(self, request: Request, **_: Any) -> Response:
        """Changes many alerts, and lists the actions that were logged."""
        wishes = self.validated(ManyAlertChanges, request.data)
        actions = change_alerts(self.project, self.actor, wishes["ids"], wishes)
        return Response({"results": ActionBody(actions, many=True).data, "next": None})


class AlertDetail(AlertView):
    def get(self, request: Request, id: int, **_: Any) -> Response:
        return Response(AlertBody(get_object_or_404(self.alerts(), id=id)).data)

    @extend_schema(request=AlertChanges)
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        get_object_or_404(self.alerts(), id=id)
        change_alerts(self.project, self.actor, [id], self.validated(AlertChanges, request.data))
        return self.get(request, id)
