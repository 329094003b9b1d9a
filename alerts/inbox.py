"""Which summaries the inbox shows, and in what order. The page and the API share these filters."""

from typing import Any

import django_filters as filters
from django.db.models import Exists, OuterRef, Q, QuerySet

from alerts.models import Alert, Summary, SummaryStatus
from ingest.api.fields import NameFilter
from ingest.models import Position, Project

ALL, WITHDRAWN = "all", "withdrawn"
STATES = [*SummaryStatus.choices, (WITHDRAWN, "Withdrawn"), (ALL, "All states")]


class SummaryFilter(filters.FilterSet):
    state = filters.ChoiceFilter(choices=STATES, method="later", help_text="Untriaged unless given.")
    improvements = filters.BooleanFilter(method="later", help_text="Include summaries without a regression.")
    branch = NameFilter("branch__name")
    platform = NameFilter(method="later")
    test = NameFilter(method="later", help_text="Part of a benchmark's name.")
    assignee = filters.CharFilter(method="by_assignee", help_text="A user name, or - for nobody.")
    starred = filters.BooleanFilter()
    recovered = filters.BooleanFilter()
    q = NameFilter(method="search", help_text="In names, suspect commits, tags and notes; or #id.")

    def later(self, summaries: QuerySet[Summary], name: str, value: Any) -> QuerySet[Summary]:
        """These filters depend on each other, so `filter_queryset` applies them."""
        return summaries

    def filter_queryset(self, queryset: QuerySet[Summary]) -> QuerySet[Summary]:
        summaries, given = super().filter_queryset(queryset), self.form.cleaned_data
        state = given.get("state") or SummaryStatus.UNTRIAGED
        if state == WITHDRAWN:
            return summaries.filter(withdrawn=True, merged_into=None)
        summaries = summaries.filter(withdrawn=False)
        if state != ALL:
            summaries = summaries.filter(status=state)
        if not given.get("improvements") and state != SummaryStatus.IMPROVEMENT:
            summaries = summaries.filter(
                **{"untriaged_regressions__gt" if state == "untriaged" else "regressions__gt": 0}
            )
        if wanted := self.wanted_alerts:
            summaries = summaries.filter(id__in=Alert.objects.live().filter(wanted).values("summary"))
        return summaries

    @property
    def wanted_alerts(self) -> Q:
        given = self.form.cleaned_data
        lookups = {"series__platform": given.get("platform"), "series__name__icontains": given.get("test")}
        return Q(**{lookup: value for lookup, value in lookups.items() if value})

    def by_assignee(self, summaries: QuerySet[Summary], name: str, value: str) -> QuerySet[Summary]:
        return summaries.filter(assignee=None) if value == "-" else summaries.filter(assignee__username=value)

    def search(self, summaries: QuerySet[Summary], name: str, text: str) -> QuerySet[Summary]:
        if text.startswith("#") and text[1:].isdecimal() and len(text) < 11:
            return summaries.filter(id=int(text[1:]))
        in_names = Alert.objects.live().filter(Q(series__name__icontains=text) | Q(series__metric__icontains=text))
        in_notes = Summary.objects.filter(actions__is_note=True, actions__text__icontains=text)
        return summaries.filter(
            Q(id__in=in_names.values("summary"))
            | Q(id__in=in_notes.values("id"))
            | Q(tags__icontains=text)
            | Exists(_suspects_matching(text))
        )


def _suspects_matching(text: str) -> QuerySet[Position]:
    return suspects_where(
        Q(revision__name__istartswith=text) | Q(revision__message__icontains=text) | Q(revision__author__icontains=text)
    )


def suspects_where(said: Q) -> QuerySet[Position]:
    """For `Exists` in a query of summaries."""

    def index_of(field: str) -> QuerySet[Position, Any]:
        place = {"branch": OuterRef(OuterRef("branch")), "revision": OuterRef(OuterRef(field))}
        return Position.objects.filter(**place).values("index")

    in_range = Q(index__gt=index_of("previous_revision"), index__lte=index_of("revision"))
    return Position.objects.filter(said, in_range, branch=OuterRef("branch"))


def ranked(project: Project) -> QuerySet[Summary]:
    """Release branches first, then by size. Improvements follow their branch's regressions."""
    return project.summaries.alias(only_improves=Q(regressions=0)).order_by(
        "-branch__priority", "only_improves", "-size", "id"
    )
