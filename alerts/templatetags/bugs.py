"""Filters for bugs and notices."""

from django import template
from django.db.models import QuerySet
from django.utils.safestring import SafeString, mark_safe

from alerts.bugs.similar import similar_bugs
from alerts.markup import to_html
from alerts.models import Bug, Notice, Summary

register = template.Library()

MOST_SHOWN = 8


@register.filter
def markdown(text: str) -> SafeString:
    return mark_safe(to_html(text))  # The renderer escapes HTML and refuses script links.


@register.filter
def similar(summary: Summary) -> list[Bug]:
    return [] if summary.bug_id else similar_bugs(summary.project, [summary], MOST_SHOWN).get(summary.id, [])


@register.filter
def notices(summary: Summary) -> QuerySet[Notice]:
    return summary.notices.select_related("subscription").defer("body").order_by("id")[: 4 * MOST_SHOWN]
