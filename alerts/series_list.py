"""A project's series, each with the threshold and direction that apply to it now."""

from collections.abc import Iterable
from typing import NamedTuple

import django_filters as filters
from django.db.models import Q, QuerySet

from alerts.detection import Threshold
from alerts.models import Rule, SeriesProfile
from alerts.rules import covered_series, load_rules, settings_for
from ingest.api.fields import IdFilter, NameFilter
from ingest.models import Project, Series

KINDS = [
    ("noise", "Raised for noise"),
    ("rule", "Set by a rule"),
    ("failed", "Analysis failed"),
    ("retired", "Retired"),
]


class SeriesFilter(filters.FilterSet):
    branch = NameFilter("branch__name")
    name = NameFilter(strip=False)
    platform = NameFilter()
    q = NameFilter(method="search", help_text="Words that are all in its name, metric, platform or options.")

    only = filters.ChoiceFilter(choices=KINDS, method="of_kind")
    rule = IdFilter("rule", method="covered")

    def of_kind(self, series: QuerySet[Series], name: str, kind: str) -> QuerySet[Series]:
        conditions = {"failed": Q(profile__error__gt=""), "retired": Q(retired=True)}
        return series.filter(conditions.get(kind, Q(profile__threshold_source=kind)))

    def covered(self, series: QuerySet[Series], name: str, rule_id: int) -> QuerySet[Series]:
        rule = Rule.objects.filter(id=rule_id).first()
        return series.filter(id__in=covered_series(rule)) if rule else series.none()

    def search(self, series: QuerySet[Series], name: str, text: str) -> QuerySet[Series]:
        for word in text.split()[:10]:
            places = (Q(**{f"{field}__icontains": word}) for field in ("name", "metric", "platform", "options"))
            series = series.filter(Q(*places, _connector=Q.OR))
        return series


class SeriesState(NamedTuple):
    series: Series
    profile: SeriesProfile  # Blank until the first analysis.
    threshold: Threshold
    lower_is_better: bool


def branch_ids(project: Project) -> list[int]:
    """To filter a long list by. With a join, the planner takes all projects for equally large and sorts all rows."""
    return list(project.branches.values_list("id", flat=True))


def project_series(project: Project) -> QuerySet[Series]:
    return Series.objects.filter(branch__any=branch_ids(project)).select_related("profile").prefetch_related("branch")


def states_of(project: Project, series: Iterable[Series]) -> list[SeriesState]:
    rules, states = load_rules(project), []
    for each in series:
        settings = settings_for(each, each.branch.name, rules)
        profile = getattr(each, "profile", None) or SeriesProfile()
        is_raised = settings.threshold.source == "default" and profile.threshold_source == "noise"
        states.append(
            SeriesState(each, profile, profile.threshold if is_raised else settings.threshold, settings.lower_is_better)
        )
    return states
