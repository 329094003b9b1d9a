from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.branches import configure, delete


class BranchWishes(serializers.Serializer):
    name = fields.label(help_text="A branch, or a pattern such as release/*.")
    alerts = serializers.BooleanField(required=False)
    upstream = fields.optional_label(allow_null=True, help_text="The branch whose changes reach this one.")
    priority = serializers.IntegerField(required=False, min_value=-1000, max_value=1000)
    head = fields.optional_label(allow_null=True, write_only=True, help_text="The branch's last commit, after a reset.")


class BranchQuery(serializers.Serializer):
    name = fields.label()


class Branches(ProjectView):
    members_only = True
    pagination_class = Pages

    @extend_schema(responses=BranchWishes(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """Patterns, then branches."""
        kinds = (self.project.branch_patterns, self.project.branches)
        page = self.paginate_queryset(
            [each for kind in kinds for each in kind.select_related("upstream").order_by("id")]
        )
        return self.get_paginated_response(BranchWishes(page, many=True).data)

    @extend_schema(request=BranchWishes, responses={201: BranchWishes})
    def post(self, request: Request, **_: Any) -> Response:
        """Sets up a branch or a pattern. Fields that are left out stay as they are."""
        return Response(BranchWishes(configure(self.project, **self.validated(BranchWishes, request.data))).data, 201)

    @extend_schema(parameters=[BranchQuery], responses={204: None})
    def delete(self, request: Request, **_: Any) -> Response:
        """Deletes a pattern, or a branch that has no results."""
        if not delete(self.project, self.validated(BranchQuery, request.query_params)["name"]):
            raise NotFound("There is no such branch or pattern.")
        return Response(status=204)
