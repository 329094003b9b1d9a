from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.quick import QuickBody
from alerts.api.rules import RuleBody
from alerts.suggestions import apply_suggestion, dismiss_suggestion, suggestions
from ingest.api.base import ProjectView
from ingest.api.paging import Pages


class RemovedAlert(QuickBody):
    id = serializers.IntegerField()
    size = serializers.FloatField(help_text="In percent, without a sign.")
    is_invalid = serializers.BooleanField()
    is_real = serializers.BooleanField(help_text="Acknowledged, reassigned or downstream.")


class SuggestionBody(QuickBody):
    series = serializers.IntegerField(source="series.id")
    name = serializers.CharField(source="series.name")
    metric = serializers.CharField(source="series.metric")
    platform = serializers.CharField(source="series.platform")
    percent = serializers.FloatField()
    invalid = serializers.IntegerField()
    judged = serializers.IntegerField()
    removed = RemovedAlert(many=True, help_text="The past alerts that it would remove.")


class Acceptance(serializers.Serializer):
    percent = serializers.FloatField(required=False, help_text="If given, it must still be the suggested threshold.")


class Suggestions(ProjectView):
    pagination_class = Pages

    @extend_schema(responses=SuggestionBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Higher thresholds for the tests whose alerts are mostly invalid."""
        page = self.paginate_queryset(suggestions(self.project))
        return self.get_paginated_response(SuggestionBody(page, many=True).data)


class SuggestionDetail(ProjectView):
    serializer_class = Acceptance

    @extend_schema(responses={201: RuleBody})
    def post(self, request: Request, id: int, **_: Any) -> Response:
        """Applies the threshold that is suggested for a series. Deleting the new rule takes it back."""
        percent = self.validated(Acceptance, request.data).get("percent")
        return Response(RuleBody(apply_suggestion(self.project, self.actor, id, percent)).data, 201)

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        """Dismisses the suggestion, until the test has three more invalid alerts."""
        dismiss_suggestion(self.project, self.actor, id)
        return Response(status=204)
