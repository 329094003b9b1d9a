from typing import Any

import django_filters as filters
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import CommitNote
from alerts.notes import add_note, delete_note
from ingest.api import fields
from ingest.api.base import ProjectView

LONGEST_NOTE = 1000


class NewCommitNote(serializers.Serializer):
    revision = fields.label()
    text = serializers.CharField(max_length=LONGEST_NOTE)


class CommitNoteBody(serializers.ModelSerializer):
    revision = serializers.CharField(source="revision.name")

    class Meta:
        model = CommitNote
        fields = ["id", "revision", "text", "author", "created"]


class NoteFilter(filters.FilterSet):
    revision = fields.NameFilter("revision__name")


class Notes(mixins.ListModelMixin, ProjectView):
    serializer_class = CommitNoteBody
    filterset_class = NoteFilter
    queryset = CommitNote.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = CommitNote.objects.filter(revision__project=self.project).select_related("revision")
        return self.list(request)

    @extend_schema(request=NewCommitNote, responses={201: CommitNoteBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Adds a note to a commit. Every graph that holds the commit marks it."""
        note = add_note(self.project, self.actor, **self.validated(NewCommitNote, request.data))
        return Response(CommitNoteBody(note).data, 201)


class NoteDetail(ProjectView):
    serializer_class = CommitNoteBody

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        delete_note(self.project, self.actor, get_object_or_404(CommitNote, revision__project=self.project, id=id))
        return Response(status=204)
