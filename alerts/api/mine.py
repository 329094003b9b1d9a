from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.summaries import RELATIONS, SummaryView
from alerts.mine import open_regressions
from alerts.triage.labels import assignable
from ingest.api import fields


class Person(serializers.Serializer):
    user = fields.label(required=False, help_text="A member. A token must name one.")


class Mine(mixins.ListModelMixin, SummaryView):
    @extend_schema(parameters=[Person])
    def get(self, request: Request, **_: Any) -> Response:
        """One person's open regressions."""
        name = self.validated(Person, request.query_params).get("user", self.actor)
        mine = open_regressions(self.project, get_object_or_404(assignable(self.project), username=name))
        self.queryset = mine.prefetch_related(*RELATIONS)
        return self.list(request)
