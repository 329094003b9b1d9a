"""Filters and small drawings for the sheriff's pages."""

import math

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from alerts import links, sparklines, wording
from alerts.models import Alert
from ingest.display import counted
from ingest.formats.units import format_value
from ingest.models import Project, Revision

register = template.Library()

FULL_BAR_PERCENT = 100

register.filter("change", wording.change_text)
register.filter("interval", wording.interval_text)
register.filter("levels", wording.levels_text)
register.filter("range", wording.range_text)
register.filter("headline", wording.headline)
register.filter("no_blame", wording.no_blame_text)
register.filter("counted", counted)
register.filter("threshold", wording.threshold_text)
register.filter("graph_query", links.graph_query)
register.filter("in_unit", format_value)


@register.filter
def sparkline(alert: Alert) -> SafeString:
    before, _, after = alert.sparkline.partition("|")
    return format_html(
        '<svg class="sparkline" viewBox="0 0 {} {}" aria-hidden="true">'
        '<polyline points="{}"/><polyline class="after" points="{}"/></svg>',
        sparklines.WIDTH,
        sparklines.HEIGHT,
        before,
        after,
    )


@register.filter
def amounts(alert: Alert) -> SafeString:
    """The levels, a bar and the percentage. The bar grows right for worse and left for better, by the logarithm."""
    return format_html(
        '<span class="levels number muted">{}</span>'
        '<span class="bar" role="img" aria-label="{}"><i style="width:{}%"></i></span>'
        '<span class="percent number">{}</span>',
        wording.levels_text(alert),
        direction(alert),
        round(50 * min(1, math.log1p(alert.size) / math.log1p(FULL_BAR_PERCENT))),
        wording.change_text(alert),
    )


@register.filter
def direction(alert: Alert) -> str:
    return "worse" if alert.is_regression else "better"


@register.filter
def commit_link(commit: Revision, project: Project) -> SafeString:
    if url := project.commit_url(commit.name):
        return format_html('<a class="hash" href="{}" rel="noreferrer">{}</a>', url, commit)
    return format_html('<span class="hash">{}</span>', commit)


@register.filter
def byline(commit: Revision) -> str:
    time = f"{commit.time.day} {commit.time:%b %Y %H:%M} UTC" if commit.time else ""
    return " · ".join(filter(None, [commit.author, time]))
