from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from rest_framework import serializers

from alerts.api.series import NewRename
from alerts.missing import declare_rename, missing_series, retire
from ingest.access import ProjectRequest, project_page
from ingest.api import fields
from ingest.pages import form_action, posted

PER_PAGE = 100


class RetireForm(serializers.Serializer):
    ids = fields.row_ids()


@project_page()
def missing(request: ProjectRequest) -> HttpResponse:
    page = Paginator(missing_series(request.project), PER_PAGE).get_page(request.GET.get("page"))
    return render(
        request,
        "alerts/parts/missing_notice.html" if "notice" in request.GET else "alerts/missing.html",
        {"page": page},
    )


@form_action()
def retire_series(request: ProjectRequest) -> None:
    retire(request.project, request.user.username, posted(request, RetireForm)["ids"])
    messages.success(request, "Retired. A new result brings a benchmark back.")


@form_action()
def rename_series(request: ProjectRequest) -> None:
    given = posted(request, NewRename)
    declare_rename(request.project, request.user.username, given["old"], given["new"])
    messages.success(request, f"The history of {given['old']} now belongs to {given['new']}.")
