from collections import defaultdict
from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.branches import branch_name, get_branch
from ingest.commits import Commit, record_commits
from ingest.formats import limits
from ingest.models import Revision, Role
from ingest.projects import learn_repository

MOST_REVISIONS = 10_000


class BranchChoice(serializers.Serializer):
    branch = fields.optional_label()
    pull_request = fields.pull_request()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (name := branch_name(attrs.get("branch", ""), attrs.pop("pull_request", None))):
            raise serializers.ValidationError({"branch": "This field is required."})
        return attrs | {"branch": name}


def _prose() -> serializers.CharField:
    return serializers.CharField(required=False, allow_blank=True, allow_null=True, trim_whitespace=False)


class NewRevision(BranchChoice):
    revision = fields.label()
    parent = fields.Parents()  # type: ignore[assignment]
    time = fields.Time()
    author = _prose()
    message = _prose()
    files = serializers.ListField(child=fields.benchmark_name(), required=False, allow_null=True)


class RepositoryQuery(serializers.Serializer):
    repository_url = fields.address(500)


class RevisionBody(serializers.ModelSerializer):
    revision = serializers.CharField(source="name")
    parent = serializers.CharField()  # type: ignore[assignment]

    class Meta:
        model = Revision
        fields = ["revision", "parent", "time", "author", "message", "files"]


class Revisions(ProjectView):
    write_role = Role.UPLOAD
    pagination_class = Pages

    @extend_schema(parameters=[BranchChoice], responses=RevisionBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """A branch's commits, newest first."""
        branch = self.project.branches.filter(name=self.validated(BranchChoice, request.query_params)["branch"]).first()
        on_branch = self.project.revisions.filter(positions__branch=branch, positions__index__isnull=False)
        page = self.paginate_queryset(on_branch.order_by("-positions__index"))
        return self.get_paginated_response(RevisionBody(page, many=True).data)

    @extend_schema(
        parameters=[RepositoryQuery],
        request=NewRevision(many=True),
        responses={201: inline_serializer("StoredRevisions", {"stored": serializers.IntegerField()})},
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Records commits, also those that ran no benchmark. What it says replaces what was known of them."""
        repository_url = self.validated(RepositoryQuery, request.query_params).get("repository_url", "")
        by_branch = defaultdict(list)
        for entry in (entries := self.validated(NewRevision, request.data, many=True, max_length=MOST_REVISIONS)):
            by_branch[entry["branch"]].append(_commit(entry))
        with self.project.locked():
            for name, commits in by_branch.items():
                branch = get_branch(self.project, name)
                record_commits(branch, commits, overwrite=branch.pull_request is None)
                if branch.pull_request is None:
                    learn_repository(self.project, repository_url)
        return Response({"stored": len(entries)}, 201)


def _commit(entry: dict[str, Any]) -> Commit:
    author, message = ((entry.get(name) or "")[: limits.MAX_MESSAGE_LENGTH] for name in ("author", "message"))
    return Commit(entry["revision"], entry.get("parent") or "", entry.get("time"), author, message, entry.get("files"))
