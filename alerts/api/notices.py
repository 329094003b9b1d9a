from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import Notice, Subscription
from alerts.notices.sending import retry
from alerts.notices.subscriptions import delete_subscription, save_subscription, send_test
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.models import Project, Role

LONGEST_SETTLE_MINUTES = 24 * 60


class SubscriptionBody(serializers.ModelSerializer):
    name = serializers.CharField(max_length=100)
    url = serializers.CharField(write_only=True, required=False, allow_blank=True, max_length=2000)
    branch = fields.optional_label(help_text="A pattern in which * stands for any text, as are test and platform.")
    test = fields.optional_label()
    platform = fields.optional_label()
    min_percent = serializers.FloatField(required=False, min_value=0, max_value=1e6)
    settle_minutes = serializers.IntegerField(required=False, min_value=0, max_value=LONGEST_SETTLE_MINUTES)
    owner_domains = serializers.ListField(
        child=serializers.RegexField(r"\A@?[A-Za-z0-9.-]{1,200}\Z"), required=False, max_length=20
    )

    class Meta:
        model = Subscription
        fields = [
            *("id", "name", "url", "channel", "created", "branch", "test", "platform", "min_percent"),
            *("improvements", "settle_minutes", "owner_domains"),
        ]
        read_only_fields = ["channel", "created"]

    def validate_min_percent(self, percent: float) -> float:
        if not percent >= 0:  # NaN passes the field's bounds.
            raise serializers.ValidationError("A valid number is required.")
        return percent

    def validate_owner_domains(self, domains: list[str]) -> list[str]:
        return [domain.lower().removeprefix("@") for domain in domains]


class NoticeBody(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="announcement, withdrawal or test.")
    status = serializers.CharField(help_text="waiting, retrying, failed or sent.")

    class Meta:
        model = Notice
        fields = [
            *("id", "subscription", "recipient", "kind", "summary", "title", "body", "created"),
            *("status", "sent", "due", "failures", "error"),
        ]


class NoticeFilter(filters.FilterSet):
    summary = fields.IdFilter("summary_id")
    subscription = fields.IdFilter("subscription_id")
    unsent = filters.BooleanFilter("sent", "isnull")


def notices_of(project: Project) -> QuerySet[Notice]:
    return Notice.objects.filter(subscription__project=project)


class AdministratorView(ProjectView):
    read_role = write_role = Role.ADMINISTRATOR
    serializer_class: type[serializers.ModelSerializer] = SubscriptionBody
    queryset: QuerySet[Any] = Subscription.objects.none()

    def subscription(self, id: int) -> Subscription:
        return get_object_or_404(self.project.subscriptions, id=id)


class Subscriptions(mixins.ListModelMixin, AdministratorView):
    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.subscriptions.all()
        return self.list(request)

    @extend_schema(responses={201: SubscriptionBody})
    def post(self, request: Request, **_: Any) -> Response:
        """The `url` is stored encrypted, and never shown again."""
        wishes = self.validated(SubscriptionBody, request.data)
        subscription = save_subscription(Subscription(project=self.project), self.actor, **wishes)
        return Response(SubscriptionBody(subscription).data, 201)


class SubscriptionDetail(AdministratorView):
    def patch(self, request: Request, id: int, **_: Any) -> Response:
        wishes = self.validated(SubscriptionBody, request.data, partial=True)
        return Response(SubscriptionBody(save_subscription(self.subscription(id), self.actor, **wishes)).data)

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        delete_subscription(self.subscription(id), self.actor)
        return Response(status=204)


class SubscriptionTest(AdministratorView):
    @extend_schema(request=None, responses={201: NoticeBody})
    def post(self, request: Request, id: int, **_: Any) -> Response:
        """Queues a test notice."""
        return Response(NoticeBody(send_test(self.subscription(id))).data, 201)


class Notices(mixins.ListModelMixin, AdministratorView):
    serializer_class = NoticeBody
    filterset_class = NoticeFilter
    queryset = Notice.objects.none()

    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = notices_of(self.project)
        return self.list(request)


class NoticeRetry(AdministratorView):
    @extend_schema(request=None, responses=NoticeBody)
    def post(self, request: Request, id: int, **_: Any) -> Response:
        """Tries an unsent notice again now."""
        retry(get_object_or_404(notices_of(self.project), id=id))
        return Response(NoticeBody(Notice.objects.get(id=id)).data)
