from typing import Any

from django.db.models import F, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.bugs import BriefBugBody
from alerts.api.log import ActionBody
from alerts.api.quick import QuickBody
from alerts.inbox import SummaryFilter, ranked
from alerts.mine import open_regressions
from alerts.models import Summary
from alerts.suspects import load_suspects
from alerts.triage.commands import SummaryChanges, change_summaries
from alerts.triage.labels import assignable
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.api.revisions import RevisionBody


class SummaryBody(QuickBody, serializers.ModelSerializer):
    branch = serializers.CharField(source="branch_name")
    revision = serializers.CharField(source="revision_name")
    previous_revision = serializers.CharField(source="previous_revision_name")
    assignee = serializers.CharField(source="assignee_name", allow_null=True)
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
        """With the names that SummaryBody shows."""
        names = {f"{key}_name": F(f"{key}__name") for key in ("branch", "revision", "previous_revision")}
        summaries = ranked(self.project).annotate(**names, assignee_name=F("assignee__username"))
        return summaries.prefetch_related("bug__project").defer("leading_alert_ids", "ranges")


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


class Person(serializers.Serializer):
    user = fields.label(required=False, help_text="A member. A token must name one.")


class Mine(mixins.ListModelMixin, SummaryView):
    @extend_schema(parameters=[Person])
    def get(self, request: Request, **_: Any) -> Response:
        """One person's open regressions."""
        name = self.validated(Person, request.query_params).get("user", self.actor)
        self.queryset = open_regressions(self.summaries(), get_object_or_404(assignable(self.project), username=name))
        return self.list(request)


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
