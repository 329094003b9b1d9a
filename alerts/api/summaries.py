from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.bugs import BriefBugBody
from alerts.api.log import ActionBody
from alerts.inbox import SummaryFilter, ranked
from alerts.models import Summary
from alerts.suspects import load_suspects
from alerts.triage.commands import SummaryChanges, change_summaries
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.api.revisions import RevisionBody

RELATIONS = ("branch", "revision", "previous_revision", "assignee", "bug__project")


class SummaryBody(serializers.ModelSerializer):
    branch = serializers.CharField(source="branch.name")
    revision = serializers.CharField(source="revision.name")
    previous_revision = serializers.CharField(source="previous_revision.name")
    assignee = serializers.CharField(source="assignee.username", allow_null=True)
    bug = BriefBugBody(allow_null=True)
    triage_due = serializers.DateField()
    bug_due = serializers.DateField()

    class Meta:
        model = Summary
        fields = [
            *("id", "branch", "revision", "previous_revision", "kind", "cause", "status", "created"),
            *("regressions", "improvements", "untriaged_regressions", "size", "recovered", "historical", "suspect_job"),
            *("assignee", "starred", "tags", "triage_due", "bug", "bug_due", "withdrawn", "merged_into"),
        ]


class ManySummaryChanges(SummaryChanges):
    ids = fields.row_ids()


class SummaryView(ProjectView):
    serializer_class = SummaryBody
    pagination_class = Pages
    queryset = Summary.objects.none()

    def summaries(self) -> QuerySet[Summary]:
        return ranked(self.project).prefetch_related(*RELATIONS)


class Summaries(mixins.ListModelMixin, SummaryView):
    filterset_class = SummaryFilter

    def get(self, request: Request, **_: Any) -> Response:
        """The inbox, with its filters and in its order."""
        self.queryset = self.summaries()
        return self.list(request)

    @extend_schema(operation_id="summaries_update_many", request=ManySummaryChanges, responses=ActionBody(many=True))
    def patch(self, request: Request, **_: Any) -> Response:
        """Changes many summaries, and lists the actions that were logged."""
        wishes = self.validated(ManySummaryChanges, request.data)
        actions = change_summaries(self.project, self.actor, wishes["ids"], wishes)
        return Response({"results": ActionBody(actions, many=True).data, "next": None})


class SummaryDetail(SummaryView):
    def get(self, request: Request, id: int, **_: Any) -> Response:
        return Response(SummaryBody(get_object_or_404(self.summaries(), id=id)).data)

    @extend_schema(request=SummaryChanges)
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        get_object_or_404(self.project.summaries, id=id)
        change_summaries(self.project, self.actor, [id], self.validated(SummaryChanges, request.data))
        return self.get(request, id)


class SuspectBody(RevisionBody):
    url = serializers.SerializerMethodField()

    class Meta(RevisionBody.Meta):
        fields = [*RevisionBody.Meta.fields, "url"]

    def get_url(self, commit: Any) -> str:
        return self.context["project"].commit_url(commit.name)


class SummaryCommits(SummaryView):
    @extend_schema(responses=SuspectBody(many=True))
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """The commits in a summary's range, newest first."""
        summary = get_object_or_404(self.project.summaries, id=id)
        page = self.paginate_queryset(load_suspects([summary])[id].commits)
        return self.get_paginated_response(SuspectBody(page, many=True, context={"project": self.project}).data)
