"""A project's members and invitations, which only its administrators see."""

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api.base import ProjectView
from ingest.members import change_role, invite, open_invitations, remove_member
from ingest.models import Invitation, Membership, Role


class MemberBody(serializers.ModelSerializer):
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "username", "role"]


class InvitationBody(serializers.ModelSerializer):
    link = serializers.CharField(read_only=True, help_text="It works once. In the answer to POST alone.")

    class Meta:
        model = Invitation
        fields = ["id", "role", "name", "inviter", "expires", "link"]
        read_only_fields = ["inviter", "expires"]


class Members(mixins.ListModelMixin, ProjectView):
    read_role = Role.ADMINISTRATOR
    serializer_class = MemberBody
    queryset = Membership.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.memberships.select_related("user")
        return self.list(request)


class MemberDetail(ProjectView):
    write_role = Role.ADMINISTRATOR
    serializer_class = MemberBody

    def patch(self, request: Request, id: int, **_: Any) -> Response:
        member = get_object_or_404(self.project.memberships, id=id)
        change_role(member, self.validated(MemberBody, request.data, partial=True).get("role", member.role))
        return Response(MemberBody(member).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int, **_: Any) -> Response:
        """Also withdraws the invitations that they made."""
        remove_member(get_object_or_404(self.project.memberships, id=id))
        return Response(status=204)


class Invitations(mixins.ListModelMixin, ProjectView):
    read_role = write_role = Role.ADMINISTRATOR
    serializer_class = InvitationBody
    queryset = Invitation.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        """Those that can still be used."""
        self.queryset = open_invitations().filter(project=self.project)
        return self.list(request)

    @extend_schema(responses={201: InvitationBody})
    def post(self, request: Request, **_: Any) -> Response:
        invitation, link = invite(self.project, self.actor, **self.validated(InvitationBody, request.data))
        return Response({**InvitationBody(invitation).data, "link": link}, 201)


class InvitationDetail(ProjectView):
    write_role = Role.ADMINISTRATOR

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: int, **_: Any) -> Response:
        get_object_or_404(self.project.invitations, id=id).delete()
        return Response(status=204)
