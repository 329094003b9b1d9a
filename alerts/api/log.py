from typing import Any

import django_filters as filters
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.quick import QuickBody
from alerts.models import Action
from alerts.triage.edits import undo
from ingest.api import fields
from ingest.api.base import ProjectView


class ActionBody(QuickBody, serializers.ModelSerializer):
    who = serializers.CharField()

    class Meta:
        model = Action
        fields = ["id", "time", "who", "text", "is_note", "can_undo", "undone"]


class ActionFilter(filters.FilterSet):
    summary = fields.IdFilter("summaries")


class Actions(mixins.ListModelMixin, ProjectView):
    serializer_class = ActionBody
    filterset_class = ActionFilter
    queryset = Action.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        """The log of who did what and when, with the notes, oldest first."""
        self.queryset = self.project.actions.defer("edits")
        return self.list(request)


class Undo(ProjectView):
    @extend_schema(request=None, responses={201: ActionBody})
    def post(self, request: Request, id: int, **_: Any) -> Response:
        """Reverts an action, except where someone has changed the same thing since."""
        get_object_or_404(self.project.actions.only("id"), id=id)
        return Response(ActionBody(undo(self.project, self.actor, id)).data, 201)
