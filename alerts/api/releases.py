from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.api.bugs import BriefBugBody
from alerts.api.quick import QuickBody
from alerts.models import Release
from alerts.releases.ancestry import load_ancestry
from alerts.releases.cutting import cut_release, delete_release
from alerts.releases.net_change import net_change, overall_percent
from alerts.releases.regressions import current_regressions
from ingest.api import fields
from ingest.api.base import ProjectView


class NewRelease(serializers.Serializer):
    name = serializers.CharField(max_length=100)
    branch = fields.label(help_text="It is made a release branch, unless it is a main line.")
    revision = fields.label(help_text="A known commit.")


class ReleaseBody(serializers.ModelSerializer):
    branch = serializers.CharField(source="branch.name")
    revision = serializers.CharField(source="revision.name")
    bug = BriefBugBody()

    class Meta:
        model = Release
        fields = ["id", "name", "branch", "revision", "created", "bug"]


class RegressionBody(serializers.Serializer):
    summary = serializers.IntegerField(source="summary.id")
    state = serializers.CharField(help_text="open, fixed or accepted.")
    size = serializers.FloatField()
    alerts = serializers.IntegerField()
    is_carried = serializers.BooleanField()
    remark = serializers.CharField()
    bug = BriefBugBody(allow_null=True)


class ReleaseDetailBody(ReleaseBody):
    previous = serializers.IntegerField(source="previous_id", allow_null=True)
    regressions = RegressionBody(source="found", many=True)

    class Meta(ReleaseBody.Meta):
        fields = [*ReleaseBody.Meta.fields, "previous", "regressions"]


class DifferenceBody(QuickBody):
    series = serializers.IntegerField(source="series.id")
    name = serializers.CharField(source="series.name")
    metric = serializers.CharField(source="series.metric")
    platform = serializers.CharField(source="series.platform")
    unit = serializers.CharField(source="series.unit")
    before = serializers.FloatField()
    after = serializers.FloatField()
    percent = serializers.FloatField(allow_null=True)
    verdict = serializers.CharField(help_text="worse, better, same or unmeasured.")


class NetChangeBody(serializers.Serializer):
    percent_worse = serializers.FloatField(allow_null=True, help_text="The geometric mean. Negative is better.")
    series = DifferenceBody(many=True)


class ReleaseView(ProjectView):
    serializer_class = ReleaseBody
    queryset = Release.objects.none()

    def releases(self) -> QuerySet[Release]:
        return self.project.releases.select_related("branch", "revision", "bug__project")


class Releases(mixins.ListModelMixin, ReleaseView):
    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.releases()
        return self.list(request)

    @extend_schema(request=NewRelease, responses={200: ReleaseBody, 201: ReleaseBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Cuts a release and opens its meta-bug. The same request again gives 200."""
        release, is_new = cut_release(self.project, self.actor, **self.validated(NewRelease, request.data))
        return Response(ReleaseBody(release).data, 201 if is_new else 200)


class ReleaseDetail(ReleaseView):
    @extend_schema(responses=ReleaseDetailBody)
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """With the regressions that are open, fixed and accepted in it."""
        release = get_object_or_404(self.releases(), id=id)
        ancestry = load_ancestry(release)
        vars(release).update(
            previous_id=ancestry.previous and ancestry.previous.id, found=current_regressions(ancestry)
        )
        return Response(ReleaseDetailBody(release).data)

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        delete_release(get_object_or_404(self.releases(), id=id), self.actor)
        return Response(status=204)


class NetChange(ReleaseView):
    @extend_schema(responses=NetChangeBody)
    def get(self, request: Request, id: int, **_: Any) -> Response:
        """Each series' level against the previous release's, the worst first."""
        differences = net_change(load_ancestry(get_object_or_404(self.releases(), id=id)))
        return Response(NetChangeBody({"percent_worse": overall_percent(differences), "series": differences}).data)
