import base64
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from abtests.api.comparisons import ReportBody, ReportPage, report_page
from abtests.api.fields import MembersText
from abtests.comparing import data
from abtests.comparing.asking import RowFilter
from abtests.comparing.bases import MOST_ANCESTORS
from abtests.models import PullRequest
from abtests.pulls.checking import report_of, run_check
from abtests.pulls.lookup import check_of, pulls_of
from abtests.pulls.markdown import render_markdown, report_url
from ingest.api import fields
from ingest.api.base import ProjectView
from ingest.api.paging import PageQuery, Pages
from ingest.models import Role
from ingest.parameters import Parameters

MOST_BASE_FILES = 200
READING = ("format", "platform", "options", "machine")


class BaseFile(serializers.Serializer):
    name = serializers.CharField(max_length=4096, default="The base's file")
    content = serializers.CharField(allow_blank=True, help_text="The harness's file, plain or gzipped, in Base64.")

    def validate_content(self, content: str) -> bytes:
        try:
            return base64.b64decode("".join(content.split()), validate=True)
        except ValueError as error:
            raise serializers.ValidationError("It is not Base64.") from error


class CheckQuestion(serializers.Serializer):
    revision = fields.label()
    branch = fields.optional_label(help_text="Whose results to use, if several branches have the commit.")
    pull_request = fields.pull_request()
    head = fields.optional_label(help_text="The commit that gets the status, if the revision is a trial merge.")
    target = fields.optional_label(help_text="The branch that the change is meant for.")
    base = fields.optional_label(help_text="By default the merge base.")
    ancestors = serializers.ListField(
        child=fields.label(),
        required=False,
        max_length=MOST_ANCESTORS,
        help_text="Of the base if it is given, else of the revision, nearest first.",
    )
    merge_base = fields.optional_label(help_text="The ancestor at which the checkout sees the change leave its target.")
    strict = serializers.BooleanField(required=False, help_text="Anything inconclusive keeps it from passing.")
    base_files = BaseFile(many=True, required=False, max_length=MOST_BASE_FILES)  # type: ignore[call-arg]
    format = fields.optional_label(help_text="These four apply to the base's files as they do to an upload.")
    platform = fields.optional_label()
    options = fields.optional_label()
    machine = fields.optional_label()


class CheckBody(ReportBody):
    pull_request = serializers.IntegerField(allow_null=True)
    url = serializers.CharField()
    markdown = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


class Checks(ProjectView):
    write_role = Role.UPLOAD

    @extend_schema(request=CheckQuestion, responses=CheckBody)
    def post(self, request: Request, **_: Any) -> Response:
        """Judges an uploaded change against its base. For a pull request, the comment and commit status follow."""
        question = dict(self.validated(CheckQuestion, request.data))
        files = [(file["name"], file["content"]) for file in question.pop("base_files", [])]
        parameters = Parameters(**{name: question.pop(name, "") for name in READING})
        report, pull, warnings = run_check(self.project, files=files, parameters=parameters, **question)
        url = report_url(report, pull)
        more = {"pull_request": report.new.branch.pull_request, "url": url, "markdown": render_markdown(report, url)}
        return Response(
            data.overview(report) | more | {"warnings": warnings, "results": data.results(report, report.rows)}
        )


class PullBody(serializers.ModelSerializer):
    number = serializers.IntegerField()
    revision = serializers.CharField(source="latest.revision.name")
    outcome = serializers.CharField(source="latest.outcome")
    headline = serializers.CharField(source="latest.headline")
    error = MembersText()

    class Meta:
        model = PullRequest
        fields = ["number", "revision", "outcome", "headline", "checked", "comment_url", "error"]


class PullList(ProjectView):
    serializer_class, pagination_class = PullBody, Pages

    @extend_schema(operation_id="pulls_list", responses=PullBody(many=True))
    def get(self, request: Request, **_: Any) -> Response:
        """The pull requests that have been checked, the latest first."""
        page = self.paginate_queryset(pulls_of(self.project))
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


class PushQuery(RowFilter):
    revision = fields.optional_label(help_text="By default its newest checked push.")


class PullReport(ProjectView):
    pagination_class = None

    @extend_schema(parameters=[PushQuery, PageQuery], responses=ReportPage)
    def get(self, request: Request, number: int, **_: Any) -> Response:
        """A checked push's verdict as it now stands."""
        query = self.validated(PushQuery, request.query_params)
        check = check_of(get_object_or_404(pulls_of(self.project), branch__pull_request=number), query.get("revision"))
        return Response(report_page(request, report_of(check), query))
