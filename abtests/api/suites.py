from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.models import Autopilot, Suite
from abtests.reruns import costs
from abtests.reruns.autopilot import AutopilotSettings, autopilot_of, configure_autopilot
from abtests.reruns.suites import SuiteSettings, delete_suite, save_suite
from ingest.api.base import ProjectView
from ingest.models import Role


class SuiteView(ProjectView):
    read_role = write_role = Role.ADMINISTRATOR
    serializer_class = SuiteSettings

    def save(self, suite: Suite, request: Request) -> Any:
        wishes = self.validated(SuiteSettings, request.data, partial=bool(suite.id))
        return SuiteSettings(save_suite(suite, self.actor, wishes, request.user.is_superuser)).data


class Suites(SuiteView):
    @extend_schema(responses=SuiteSettings(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """How each suite is rerun."""
        page = self.paginate_queryset(self.project.suites.all())
        return self.get_paginated_response(SuiteSettings(page, many=True).data)

    @extend_schema(responses={201: SuiteSettings})
    def post(self, request: Request, **_: Any) -> Response:
        return Response(self.save(Suite(project=self.project), request), 201)


class SuiteDetail(SuiteView):
    def get(self, request: Request, id: int, **_: Any) -> Response:
        return Response(SuiteSettings(get_object_or_404(self.project.suites, id=id)).data)

    def patch(self, request: Request, id: int, **_: Any) -> Response:
        return Response(self.save(get_object_or_404(self.project.suites, id=id), request))

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        """Cancels its reruns that are under way. Their evidence stays."""
        delete_suite(get_object_or_404(self.project.suites, id=id), self.actor)
        return Response(status=204)


class AutopilotBody(AutopilotSettings):
    seconds_today = serializers.SerializerMethodField()

    def get_seconds_today(self, autopilot: Autopilot) -> float:
        return costs.spent_today(autopilot.project_id)


class AutopilotDetail(ProjectView):
    write_role = Role.ADMINISTRATOR
    members_only = True
    serializer_class = AutopilotBody

    def get(self, request: Request, **_: Any) -> Response:
        return Response(AutopilotBody(autopilot_of(self.project)).data)

    def patch(self, request: Request, **_: Any) -> Response:
        wishes = self.validated(AutopilotSettings, request.data)
        return Response(AutopilotBody(configure_autopilot(self.project, self.actor, wishes)).data)
