from copy import deepcopy
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.bodies import read_body
from ingest.formats import limits
from ingest.models import Role
from ingest.parameters import Parameters
from ingest.projects import learn_repository
from ingest.uploads import upload


class UploadQuery(serializers.Serializer):
    branch = fields.optional_label()
    revision = fields.optional_label()
    parent = fields.Parents()  # type: ignore[assignment]
    time = fields.Time()
    suite = fields.optional_label()
    platform = fields.optional_label()
    options = fields.optional_label()
    machine = fields.optional_label()
    run = fields.optional_label()
    job_url = fields.address()
    pull_request = fields.pull_request()
    format = fields.optional_label()
    repository_url = fields.address(500)

    def get_fields(self) -> dict[str, serializers.Field]:
        """Only those that were given, as copying all would be a twentieth of a small upload."""
        given = getattr(self, "initial_data", self._declared_fields)
        return {name: deepcopy(field) for name, field in self._declared_fields.items() if name in given}


class ReceiptBody(serializers.Serializer):
    stored = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class Results(ProjectView):
    write_role = Role.UPLOAD

    @extend_schema(
        parameters=[UploadQuery],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={200: ReceiptBody, 201: ReceiptBody},
    )
    def post(self, request: Request, **_: Any) -> Response:
        """Stores a benchmark harness's file, plain or gzipped. A repeat gives 200 and stores nothing."""
        given = self.validated(UploadQuery, {name: value for name, value in request.query_params.items() if value})
        repository_url = given.pop("repository_url", "")
        receipt = upload(self.project, Parameters(**given), read_body(request, limits.MAX_UPLOAD_BYTES))
        if "pull_request" not in given:
            learn_repository(self.project, repository_url)
        return Response({"stored": receipt.stored, "warnings": receipt.warnings}, 200 if receipt.is_repeat else 201)
