from copy import deepcopy
from difflib import get_close_matches
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.bodies import read_body
from ingest.errors import InputError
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
        passed_over = [_unknown(name) for name in request.query_params if name not in UploadQuery._declared_fields]
        given = self.validated(UploadQuery, {name: value for name, value in request.query_params.items() if value})
        repository_url = given.pop("repository_url", "")
        receipt = upload(self.project, Parameters(**given), read_body(request, limits.MAX_UPLOAD_BYTES))
        if "pull_request" not in given:
            learn_repository(self.project, repository_url)
        warnings = passed_over[: limits.MAX_WARNINGS] + receipt.warnings
        return Response({"stored": receipt.stored, "warnings": warnings}, 200 if receipt.is_repeat else 201)


def _unknown(name: str) -> str:
    """A warning. A misspelt parameter is refused, since without it the results would land in the wrong place."""
    if meant := get_close_matches(name[:40].lower(), UploadQuery._declared_fields, n=1, cutoff=0.75):
        raise InputError(f"{meant[0]}: the parameter is spelt so, and not {name[:40]!r}")
    return f"There is no parameter {name[:40]!r}, so it is not used."
