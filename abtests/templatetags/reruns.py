"""What the slots in the sheriff's pages need to know of reruns. Each loads for the whole page at its first use."""

from collections.abc import Callable
from typing import Any

from django import template
from django.template import Context

from abtests.models import Evidence, Rerun
from abtests.reruns import wording
from abtests.reruns.showing import RowNews, load_row_news, with_leaders
from abtests.reruns.suites import load_suites, suite_for
from alerts.models import Alert, Summary
from ingest.display import short_revision
from ingest.models import Series

register = template.Library()

RERUNS_OF_A_SUMMARY = 8
BUTTONS = [(kind.value, kind.label) for kind in Rerun.Kind if kind != Rerun.Kind.PULL_REQUEST]

register.filter("finding", wording.finding_text)
register.filter("verdict", wording.verdict_text)
register.filter("reason", wording.reason_text)
register.filter("tone", wording.tone)
register.filter("duration", wording.duration_text)
register.filter("short", short_revision)


def _once(context: Context, name: str, load: Callable[[], Any]) -> Any:
    loaded = vars(context["request"]).setdefault("rerun_slots", {})
    if name not in loaded:
        loaded[name] = load()
    return loaded[name]


@register.simple_tag
def rerun_kinds() -> list[tuple[str, str]]:
    return BUTTONS


@register.simple_tag(takes_context=True)
def can_rerun(context: Context, series: Series) -> bool:
    return bool(suite_for(series, _once(context, "suites", lambda: load_suites(context["request"].project))))


@register.simple_tag(takes_context=True)
def row_news(context: Context, summary: Summary) -> RowNews:
    return _once(context, "rows", lambda: load_row_news([row.summary.id for row in context["rows"]]))[summary.id]


@register.simple_tag(takes_context=True)
def evidence_of(context: Context, alert: Alert) -> Evidence | None:
    def load() -> dict[int | None, Evidence]:
        found = Evidence.objects.filter(alert__any=[each.id for each in context["page"]], is_current=True)
        return {each.alert_id: each for each in found}

    return _once(context, "alerts", load).get(alert.id)


@register.simple_tag
def reruns_of(summary: Summary) -> list[tuple[Rerun, Evidence | None]]:
    about = Evidence.objects.filter(alert__summary=summary).values("rerun")
    return with_leaders(Rerun.objects.filter(id__in=about).defer("line").order_by("-id")[:RERUNS_OF_A_SUMMARY])


@register.filter
def any_active(listed: list[tuple[Rerun, Evidence | None]]) -> bool:
    return any(rerun.is_active for rerun, _ in listed)
