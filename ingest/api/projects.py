"""Projects, their tokens, and the work that they are owed."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import generics, mixins, serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.access import create_token, visible_projects
from ingest.api import fields
from ingest.api.auth import caller
from ingest.api.base import ProjectView
from ingest.models import PendingAnalysis, Project, Role, Token
from ingest.projects import configure_project, create_project


class Status(APIView):
    @extend_schema(responses=inline_serializer("Status", {"pending": serializers.IntegerField()}))
    def get(self, request: Request) -> Response:
        """How many analyses are still owed in the caller's projects."""
        pending = PendingAnalysis.objects.filter(branch__project__in=visible_projects(caller(request)))
        return Response({"pending": pending.count()})


class ProjectBody(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["name", "description", "repository_url", "detector", "public"]


class ProjectSettings(ProjectBody):
    name = fields.label(read_only=True)


class Projects(generics.ListAPIView):
    serializer_class = ProjectBody

    def get_queryset(self) -> Any:
        return visible_projects(caller(self.request))

    @extend_schema(responses={201: ProjectBody})
    def post(self, request: Request) -> Response:
        """Makes a project. Only the site's administrator may, signed in."""
        if not request.user.is_superuser:
            raise PermissionDenied("Only the site's administrator makes projects.")
        body = ProjectBody(data=request.data)
        body.is_valid(raise_exception=True)
        return Response(ProjectBody(create_project(**body.validated_data)).data, 201)


class ProjectDetail(ProjectView):
    serializer_class = ProjectSettings

    def get(self, request: Request, **_: Any) -> Response:
        return Response(ProjectSettings(self.project).data)

    def patch(self, request: Request, **_: Any) -> Response:
        """Changing the detector analyses every series again. Only an administrator changes `public`."""
        wishes = self.validated(ProjectSettings, request.data, partial=True)
        if self.role != Role.ADMINISTRATOR and wishes.pop("public", self.project.public) != self.project.public:
            raise PermissionDenied("Only an administrator makes a project public or private.")
        configure_project(self.project, **wishes)
        return Response(ProjectSettings(self.project).data)


class TokenBody(serializers.ModelSerializer):
    token = serializers.CharField(read_only=True, help_text="The secret, in the answer to POST alone.")

    class Meta:
        model = Token
        fields = ["id", "role", "name", "created", "token"]


class Tokens(mixins.ListModelMixin, ProjectView):
    read_role = write_role = Role.ADMINISTRATOR
    serializer_class = TokenBody
    queryset = Token.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.tokens.all()
        return self.list(request)

    @extend_schema(responses={201: TokenBody})
    def post(self, request: Request, **_: Any) -> Response:
        token, secret = create_token(self.project, **self.validated(TokenBody, request.data))
        return Response({**TokenBody(token).data, "token": secret}, 201)


class TokenDetail(ProjectView):
    write_role = Role.ADMINISTRATOR

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int, **_: Any) -> Response:
        get_object_or_404(self.project.tokens, id=id).delete()
        return Response(status=204)
