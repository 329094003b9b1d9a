from typing import Any

import django_filters as filters
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.bugs.filing import file_bug, link_bug, look_up, unlink_bug
from alerts.bugs.outbox import add_comment, retry
from alerts.bugs.resolving import resolve
from alerts.bugs.similar import similar_bugs
from alerts.models import Bug, BugComment, BugResolution
from alerts.triage.commands import LONGEST_NOTE
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import Pages
from ingest.errors import InputError
from ingest.models import Project


class BriefBugBody(serializers.ModelSerializer):
    status = serializers.CharField(help_text="filing, open or closed.")
    url = serializers.CharField(source="public_url")
    resolution = serializers.CharField(help_text="Empty while it is open.")

    class Meta:
        model = Bug
        fields = ["id", "number", "url", "title", "status", "resolution"]


class BugBody(BriefBugBody):
    tracker = serializers.CharField(source="tracker.kind", default="builtin")

    class Meta(BriefBugBody.Meta):
        fields = [
            *BriefBugBody.Meta.fields,
            *("tracker", "description", "author", "created", "summaries", "is_meta", "depends_on", "error"),
        ]


class NewBug(serializers.Serializer):
    ids = serializers.ListField(child=fields.row_id(), min_length=1, max_length=100, help_text="Summaries.")


class BugLink(serializers.Serializer):
    bug = serializers.CharField(required=False, max_length=1000, help_text="Its number or address in the tracker.")
    bug_id = fields.row_id(required=False, help_text="Or its id here.")


class BugChanges(serializers.Serializer):
    resolution = serializers.CharField(allow_blank=True, help_text=f"{', '.join(BugResolution)}; empty to reopen.")
    duplicate_of = fields.row_id(required=False, allow_null=True, help_text="The other bug's id.")

    def validate_resolution(self, resolution: str) -> str:
        return serializers.ChoiceField(BugResolution.choices, allow_blank=True).run_validation(resolution)


class CommentBody(serializers.ModelSerializer):
    text = serializers.CharField(max_length=LONGEST_NOTE)

    class Meta:
        model = BugComment
        fields = ["id", "author", "time", "text", "is_owed"]
        read_only_fields = ["author", "is_owed"]


class BugFilter(filters.FilterSet):
    closed = filters.BooleanFilter(method="by_state")
    is_meta = filters.BooleanFilter()
    q = filters.CharFilter(method="search", help_text="In titles, or a number.")

    def by_state(self, bugs: QuerySet[Bug], name: str, closed: bool) -> QuerySet[Bug]:
        return bugs.exclude(resolution="") if closed else bugs.filter(resolution="")

    def search(self, bugs: QuerySet[Bug], name: str, text: str) -> QuerySet[Bug]:
        number = text.removeprefix("#")
        return bugs.filter(
            Q(title__icontains=text) | Q(number=int(number) if number.isdecimal() and len(number) < 10 else 0)
        )


def listed_bugs(project: Project) -> QuerySet[Bug]:
    """Without those whose filing was undone before it happened."""
    return project.bugs.exclude(number=None, due=None)


def linked_bug(project: Project, given: dict[str, Any]) -> Bug:
    """The bug that a valid BugLink names."""
    if "bug" in given:
        return look_up(project, given["bug"])
    if bug := listed_bugs(project).filter(id=given.get("bug_id", 0)).first():
        return bug
    raise InputError("bug: give the number or the address of a bug")


def change_bug(bug: Bug, actor: str, wishes: dict[str, Any]) -> None:
    """Does what valid BugChanges ask for."""
    original = None
    if (other := wishes.get("duplicate_of")) and not (original := listed_bugs(bug.project).filter(id=other).first()):
        raise InputError(f"duplicate_of: there is no bug {other}")
    resolve(bug, actor, wishes["resolution"], original)


class BugView(ProjectView):
    serializer_class = BugBody
    queryset = Bug.objects.none()

    def bugs(self) -> QuerySet[Bug]:
        return listed_bugs(self.project).select_related("tracker").prefetch_related("summaries", "depends_on")

    def show(self, id: int, status: int = 200) -> Response:
        return Response(BugBody(get_object_or_404(self.bugs(), id=id)).data, status)


class Bugs(mixins.ListModelMixin, BugView):
    filterset_class = BugFilter

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.bugs()
        return self.list(request)

    @extend_schema(request=NewBug, responses={200: BugBody, 201: BugBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Files one bug for the summaries, and acknowledges them. If they have one, it is returned with 200."""
        bug, action = file_bug(self.project, self.actor, self.validated(NewBug, request.data)["ids"])
        return self.show(bug.id, 201 if action else 200)


class BugDetail(BugView):
    def get(self, request: Request, id: int, **_: Any) -> Response:
        return self.show(id)

    @extend_schema(request=BugChanges)
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        """Resolves or reopens a bug of the built-in tracker. Its summaries follow."""
        change_bug(get_object_or_404(self.bugs(), id=id), self.actor, self.validated(BugChanges, request.data))
        return self.show(id)


class BugRetry(BugView):
    @extend_schema(request=None)
    def post(self, request: Request, id: int, **_: Any) -> Response:
        """Sends the tracker what it is owed now, instead of at the next attempt."""
        retry(get_object_or_404(self.bugs(), id=id))
        return self.show(id)


class Comments(mixins.ListModelMixin, ProjectView):
    serializer_class = CommentBody
    queryset = BugComment.objects.none()

    def get(self, request: Request, id: int, **_: Any) -> Response:
        """Those made in Sheriff. One without an author is Sheriff's own, in Markdown."""
        self.queryset = get_object_or_404(self.project.bugs, id=id).comments.all()
        return self.list(request)

    @extend_schema(responses={201: CommentBody})
    def post(self, request: Request, id: int, **_: Any) -> Response:
        text = self.validated(CommentBody, request.data)["text"]
        with self.project.locked():
            comment = add_comment(get_object_or_404(self.project.bugs, id=id), self.actor, text)
        return Response(CommentBody(comment).data, 201)


class SummaryBug(BugView):
    @extend_schema(request=BugLink)
    def put(self, request: Request, id: int, **_: Any) -> Response:
        """Links an existing bug, and acknowledges the summary."""
        get_object_or_404(self.project.summaries, id=id)
        bug = linked_bug(self.project, self.validated(BugLink, request.data))
        link_bug(self.project, self.actor, [id], bug)
        return self.show(bug.id)

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        unlink_bug(self.project, self.actor, [get_object_or_404(self.project.summaries, id=id).id])
        return Response(status=204)


class SimilarBugs(BugView):
    pagination_class = Pages

    @extend_schema(responses=BriefBugBody(many=True))
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """Open bugs on the same tests, for a summary that has none."""
        found = similar_bugs(self.project, [get_object_or_404(self.project.summaries, id=id)]).get(id, [])
        return self.get_paginated_response(BriefBugBody(self.paginate_queryset(found), many=True).data)
