"""Rules, and the thresholds that Sheriff suggests."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from rest_framework import serializers

from alerts.api.rules import RuleBody
from alerts.api.suggestions import Acceptance
from alerts.models import Alert, Rule
from alerts.rules import covered_series, delete_rule, describe, draft_for, save_rule
from alerts.series_list import project_series
from alerts.suggestions import Evidence, apply_suggestion, dismiss_suggestion, find_suggestion, suggestions
from ingest.access import ProjectRequest, project_page
from ingest.api import fields
from ingest.errors import InputError
from ingest.pages import form_action, posted

PER_PAGE = 50
KINDS = [("", "Percent"), ("absolute", "In the series' unit"), ("off", "No alerts")]


class RuleChoice(serializers.Serializer):
    rule = fields.row_id(required=False)
    series = fields.row_id(required=False)


@project_page()
def rules(request: ProjectRequest) -> HttpResponse:
    """A refused form comes back as it was typed."""
    if request.method != "POST":
        return _rules_page(request, _draft(request))
    try:
        rule = Rule(id=posted(request, RuleChoice).get("rule"), project=request.project, **posted(request, RuleBody))
        save_rule(rule, request.user.username)
    except InputError as error:
        return _rules_page(request, {**request.POST.dict(), "id": request.POST.get("rule")}, str(error))
    count = covered_series(rule).count()
    outcome = f"It covers {count:,} series." if count else "It covers no series yet: check its patterns."
    messages.success(request, f"Saved: {describe(rule)}. {outcome}")
    return HttpResponseRedirect(request.path, status=303)


def _draft(request: ProjectRequest) -> dict[str, Any]:
    asked = RuleChoice(data=request.GET)
    given = asked.validated_data if asked.is_valid() else {}
    if "rule" in given:
        return dict(RuleBody(get_object_or_404(request.project.rules, id=given["rule"])).data)
    if "series" in given:
        series = get_object_or_404(project_series(request.project), id=given["series"])
        return dict(RuleBody(draft_for(request.project, series)).data)
    return {}


def _rules_page(request: ProjectRequest, draft: dict[str, Any], fault: str = "") -> HttpResponse:
    listed = [(rule, describe(rule)) for rule in request.project.rules.order_by("-id")]
    context = {
        "page": Paginator(listed, PER_PAGE).get_page(request.GET.get("page")),
        "draft": draft,
        "amount": "" if draft.get("amount") is None else str(draft["amount"]).removesuffix(".0"),
        "direction": str(draft.get("lower_is_better")).lower(),
        "kinds": KINDS,
        "fault": fault,
    }
    return render(request, "alerts/series/rules.html", context)


@form_action()
def remove_rule(request: ProjectRequest) -> None:
    if not (rule := request.project.rules.filter(id=posted(request, RuleChoice).get("rule", 0)).first()):
        raise InputError("That rule has been deleted already.")
    delete_rule(rule, request.user.username)
    messages.success(request, f"Deleted: {describe(rule)}.")


@project_page()
def suggestion_list(request: ProjectRequest) -> HttpResponse:
    found = suggestions(request.project)
    if "notice" in request.GET:
        return render(request, "alerts/series/suggestions_chip.html", {"suggestions": found})
    applied = request.project.rules.filter(suggested=True).order_by("-id")[:PER_PAGE]
    context = {
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "applied": [(rule, describe(rule)) for rule in applied],
    }
    return render(request, "alerts/series/suggestions.html", context)


@project_page()
def suggestion(request: ProjectRequest, id: int) -> HttpResponse:
    try:
        found = find_suggestion(request.project, id)
    except InputError:
        messages.info(request, "No threshold is suggested for that series now.")
        return HttpResponseRedirect(_list_url(request))

    def nearest(evidence: list[Evidence]) -> list[Alert]:
        ids = [each.id for each in sorted(evidence, key=lambda each: abs(each.size - found.percent))[:PER_PAGE]]
        return list(Alert.objects.filter(id__any=ids).select_related("series__branch", "revision").order_by("-size"))

    groups = [("Would be removed", found.removed), ("Would stay", found.kept)]
    context = {"suggestion": found, "groups": [(title, len(each), nearest(each)) for title, each in groups if each]}
    return render(request, "alerts/series/suggestion.html", context)


def _list_url(request: ProjectRequest) -> str:
    return reverse("suggestions", args=[request.project.name])


@form_action()
def apply(request: ProjectRequest, id: int) -> str:
    rule = apply_suggestion(request.project, request.user.username, id, posted(request, Acceptance).get("percent"))
    messages.success(request, f"Applied: {describe(rule)}. You can take it back here.")
    return _list_url(request)


@form_action()
def dismiss(request: ProjectRequest, id: int) -> str:
    dismiss_suggestion(request.project, request.user.username, id)
    messages.success(request, "Dismissed. Three more invalid alerts bring it back.")
    return _list_url(request)
