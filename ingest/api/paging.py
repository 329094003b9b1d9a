"""Lists come as `{results, next}`. Neither kind of page counts the rows."""

from collections.abc import Sequence
from typing import Any

from rest_framework import serializers
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

LARGEST_PAGE = 10_000


class PageQuery(serializers.Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=LARGEST_PAGE, required=False)
    cursor = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0)


class Pages(BasePagination):
    """For a list in an order of its own: the cursor counts the rows to skip."""

    default_limit = 1000

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        query = PageQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        limit, cursor = query.validated_data.get("limit", self.default_limit), query.validated_data["cursor"]
        rows = list(self.fetch(queryset, cursor, limit + 1))
        self.next = None
        if len(rows) > limit:
            self.next = replace_query_param(request.build_absolute_uri(), "cursor", self.advance(cursor, rows[:limit]))
        return rows[:limit]

    def fetch(self, rows: Any, cursor: int, count: int) -> Sequence[Any]:
        return rows[cursor : cursor + count]

    def advance(self, cursor: int, page: list[Any]) -> int:
        return cursor + len(page)

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        properties = {"results": schema, "next": {"type": "string", "nullable": True}}
        return {"type": "object", "required": ["results", "next"], "properties": properties}

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        bounds = {"limit": {"minimum": 1, "maximum": LARGEST_PAGE}, "cursor": {"minimum": 0, "maximum": 2**31 - 1}}
        return [{"name": name, "in": "query", "schema": {"type": "integer", **each}} for name, each in bounds.items()]


class IdPages(Pages):
    """The cursor is the last id, so a client that changes rows as it reads them skips none."""

    def fetch(self, rows: Any, cursor: int, count: int) -> Sequence[Any]:
        return rows.filter(pk__gt=cursor).order_by("pk")[:count]

    def advance(self, cursor: int, page: list[Any]) -> int:
        return page[-1].pk
