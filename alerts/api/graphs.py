from typing import Any

from django.http import Http404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from alerts.graphs.address import GraphQuery, View, find_view
from alerts.graphs.loading import load_graph
from alerts.graphs.related import related_series
from ingest.api.base import ProjectView


class RelatedBody(serializers.Serializer):
    branches = serializers.DictField(child=serializers.ListField(child=serializers.IntegerField()))
    platforms = serializers.DictField(child=serializers.ListField(child=serializers.IntegerField()))


class GraphView(ProjectView):
    def view(self, request: Request) -> View:
        view = find_view(self.project, self.validated(GraphQuery, request.query_params))
        if not view.series:
            raise Http404("Name at least one of this project's series, as in ?series=12.")
        return view


class Graph(GraphView):
    @extend_schema(parameters=[GraphQuery], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, **_: Any) -> Response:
        """All that the graph page draws, in columns: commits, and each series' points, levels and alerts."""
        return Response(load_graph(self.view(request)))


class RelatedSeries(GraphView):
    @extend_schema(parameters=[GraphQuery], responses=RelatedBody)
    def get(self, request: Request, **_: Any) -> Response:
        """The ids of the same benchmarks on other branches, and on other platforms."""
        return Response(related_series(self.project, self.view(request).series)._asdict())
