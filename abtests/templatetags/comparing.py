from django import template
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString

from abtests.models import UploadedExperiment
from alerts.models import Summary

register = template.Library()

OUTCOMES = {"pass": "✓ Pass", "fail": "✕ Fail", "cannot_tell": "? Cannot tell"}


@register.filter
def outcome_chip(outcome: str) -> SafeString:
    return format_html('<span class="chip outcome {}">{}</span>', outcome, OUTCOMES.get(outcome, "Not judged yet"))


@register.simple_tag
def experiments_of(summary: Summary) -> QuerySet[UploadedExperiment]:
    return UploadedExperiment.objects.filter(alerts__summary=summary).defer("document").distinct().order_by("-id")
