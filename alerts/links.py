"""Addresses of the sheriff's pages. Those that leave the site, in bugs and notices, are whole."""

from collections.abc import Iterable
from urllib.parse import urlencode

from django.conf import settings
from django.urls import reverse

from alerts.models import Alert, Summary

MOST_GRAPHED = 7


def graph_query(alerts: Alert | Iterable[Alert]) -> str:
    """The query string of a graph of these alerts' series, around the first of them."""
    shown = [alerts] if isinstance(alerts, Alert) else list(alerts)[:MOST_GRAPHED]
    return urlencode({"series": [alert.series_id for alert in shown], "alert": [alert.id for alert in shown[:1]]}, True)


def graph_url(summary: Summary, alerts: Iterable[Alert]) -> str:
    return f"{settings.SITE_URL}{reverse('graph', args=[summary.project.name])}?{graph_query(alerts)}"


def summary_url(summary: Summary) -> str:
    return settings.SITE_URL + summary.get_absolute_url()
