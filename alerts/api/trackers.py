from typing import Any
from urllib.parse import urlsplit

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.bugs.setup import BUILT_IN, choose_tracker, forget_tracker
from alerts.models import Tracker
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.models import Role
from ingest.outbound.github import PUBLIC_API

KINDS = [(BUILT_IN, "Built-in"), *Tracker.Kind.choices]
NEEDED = {Tracker.Kind.GITHUB: ("repository",), Tracker.Kind.BUGZILLA: ("url", "product", "component")}
REPOSITORY = r"\A[\w-]+/(?!\.+\Z)[\w.-]+\Z"


class TrackerChoice(serializers.Serializer):
    tracker = serializers.ChoiceField(KINDS)
    url = fields.address()
    key = serializers.RegexField(
        r"\A[!-~]*\Z", required=False, allow_blank=True, max_length=1000, help_text="Leave it out to keep it."
    )
    repository = fields.optional_label(help_text="GitHub: owner/name.")
    product = fields.optional_label()
    component = fields.optional_label()
    version = fields.optional_label()
    labels = serializers.ListField(
        child=serializers.CharField(max_length=50), required=False, max_length=20, help_text="Or Bugzilla's keywords."
    )

    def validate_url(self, url: str) -> str:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:
            raise serializers.ValidationError("Its host or port is not valid.") from None
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise serializers.ValidationError("Leave out any password and query, which would be stored in the clear.")
        return url.rstrip("/").removesuffix("/rest")

    def validate_repository(self, repository: str) -> str:
        name = repository.removeprefix("https://github.com/").rstrip("/").removesuffix(".git")
        errors = {"invalid": "It must look like owner/name."}
        return serializers.RegexField(REPOSITORY, allow_blank=True, error_messages=errors).run_validation(name)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Gives the arguments of `choose_tracker`."""
        if (kind := attrs["tracker"]) == BUILT_IN:
            return {"kind": kind}
        for name in NEEDED[kind]:
            if not attrs.get(name):
                raise serializers.ValidationError({name: f"{Tracker.Kind(kind).label} needs it."})
        chosen = {name: attrs[name] for name in (*NEEDED[kind], "key", "labels") if name in attrs} | {"kind": kind}
        if kind == Tracker.Kind.BUGZILLA:
            return chosen | {"version": attrs.get("version") or "unspecified"}
        url = attrs.get("url") or PUBLIC_API
        return chosen | {"url": PUBLIC_API if urlsplit(url).netloc == "github.com" else url}


class TrackerBody(serializers.ModelSerializer):
    tracker = serializers.CharField(source="kind")
    has_key = serializers.BooleanField(source="key.sealed")

    class Meta:
        model = Tracker
        fields = [
            *("id", "tracker", "is_current", "url", "repository", "product", "component", "version", "labels"),
            *("has_key", "read_at", "error"),
        ]


class TrackerView(ProjectView):
    read_role = write_role = Role.ADMINISTRATOR
    serializer_class = TrackerBody
    queryset = Tracker.objects.none()


class Trackers(mixins.ListModelMixin, TrackerView):
    def get(self, request: Request, **_: Any) -> Response:
        """The trackers that hold bugs. If none is current, new bugs go to the built-in one."""
        self.queryset = self.project.trackers.all()
        return self.list(request)

    @extend_schema(request=TrackerChoice, responses={200: TrackerBody, 204: None})
    def post(self, request: Request, **_: Any) -> Response:
        """Chooses where new bugs go, after a call that checks the settings. The built-in tracker gives 204."""
        tracker = choose_tracker(self.project, self.actor, **self.validated(TrackerChoice, request.data))
        return Response(TrackerBody(tracker).data) if tracker else Response(status=204)


class TrackerKey(TrackerView):
    def delete(self, request: Request, id: int, **_: Any) -> Response:
        """Erases an earlier tracker's key."""
        forget_tracker(get_object_or_404(self.project.trackers, id=id), self.actor)
        return Response(status=204)
