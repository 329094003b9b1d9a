import math
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.models import Rule
from alerts.rules import delete_rule, save_rule
from ingest.api import fields
from ingest.api.base import ProjectView


class Amount(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        """People type the percent sign."""
        return super().to_internal_value(data.strip().removesuffix("%") if isinstance(data, str) else data)


class RuleBody(serializers.ModelSerializer):
    name = fields.benchmark_name(help_text="A pattern in which * stands for any text.")
    metric = fields.optional_label()
    platform = fields.optional_label()
    branch = fields.optional_label()
    amount = Amount(required=False, allow_null=True)

    class Meta:
        model = Rule
        fields = [
            "id",
            "name",
            "metric",
            "platform",
            "branch",
            "kind",
            "amount",
            "lower_is_better",
            "exact",
            "suggested",
        ]
        read_only_fields = ["suggested"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        kind, amount = attrs.get("kind") or "", attrs.get("amount")
        if not kind and amount is not None:
            kind = Rule.Kind.PERCENT
        if not kind and attrs.get("lower_is_better") is None:
            raise serializers.ValidationError({"kind": "A rule needs a threshold or a direction."})
        needs_amount = kind in (Rule.Kind.PERCENT, Rule.Kind.ABSOLUTE)
        if needs_amount and (amount is None or not 0 <= amount < math.inf):
            raise serializers.ValidationError({"amount": "A threshold needs an amount of 0 or more."})
        return attrs | {"kind": kind, "amount": amount if needs_amount else None}


class RuleView(ProjectView):
    serializer_class = RuleBody
    queryset = Rule.objects.none()

    def save(self, request: Request, id: int | None) -> Any:
        rule = Rule(id=id, project=self.project, **self.validated(RuleBody, request.data))
        save_rule(rule, self.actor)
        return RuleBody(rule).data


class Rules(mixins.ListModelMixin, RuleView):
    def get(self, request: Request, **_: Any) -> Response:
        self.queryset = self.project.rules.all()
        return self.list(request)

    @extend_schema(responses={201: RuleBody})
    def post(self, request: Request, **_: Any) -> Response:
        """Adds a rule, which outranks the older ones, and analyses again the series that it covers."""
        return Response(self.save(request, None), 201)


class RuleDetail(RuleView):
    def put(self, request: Request, id: int, **_: Any) -> Response:
        return Response(self.save(request, get_object_or_404(self.project.rules, id=id).id))

    def delete(self, request: Request, id: int, **_: Any) -> Response:
        delete_rule(get_object_or_404(self.project.rules, id=id), self.actor)
        return Response(status=204)
