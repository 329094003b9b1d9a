from collections import defaultdict
from typing import NamedTuple

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from alerts.bugs.similar import similar_bugs
from alerts.inbox import STATES, SummaryFilter, ranked
from alerts.models import Alert, Bug, Summary
from alerts.suspects import Suspects, load_suspects
from alerts.triage.labels import assignable
from ingest.access import ProjectRequest, project_page
from ingest.models import PendingAnalysis, Series

ROWS_PER_PAGE = 20
SUSPECTS_PER_ROW = 2
BUGS_PER_ROW = 2


class Row(NamedTuple):
    summary: Summary
    alerts: list[Alert]
    suspects: Suspects
    similar_bugs: list[Bug]

    @property
    def more_alerts(self) -> int:
        return max(0, self.summary.regressions + self.summary.improvements - len(self.alerts))


@project_page()
def inbox(request: ProjectRequest) -> HttpResponse:
    project, drawn = request.project, timezone.now()
    filters = SummaryFilter(request.GET, ranked(project))
    ids = list(filters.qs.values_list("id", flat=True))  # At once, since counting them would repeat a search.
    page = Paginator(ids, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    summaries = with_relations(ranked(project).filter(id__any=list(page)))
    series = Series.objects.filter(branch__project=project)
    context = {
        "rows": rows_for(list(summaries), filters.wanted_alerts),
        "page": page,
        "given": filters.form.cleaned_data,
        "is_filtered": any(value not in ("", None) for value in filters.form.cleaned_data.values()),
        "states": STATES,
        "branches": project.branches.filter(alerts=True).order_by("-priority", "name").values_list("name", flat=True),
        "platforms": series.exclude(platform="").order_by("platform").values_list("platform", flat=True).distinct(),
        "people": assignable(project).values_list("username", flat=True) if request.is_member else [],
        "drawn": drawn,
        "today": drawn.date(),
    }
    if not summaries:
        context |= {
            "has_results": series.filter(branch__alerts=True).exists(),
            "quiet_branches": project.branches.filter(alerts=False, pull_request=None)[:5],
            "pending": PendingAnalysis.objects.filter(branch__project=project).count(),
            "upload_url": request.build_absolute_uri(reverse("api-results", args=[project.name])),
        }
    return render(request, "alerts/inbox.html", context)


def with_relations(summaries: QuerySet[Summary]) -> QuerySet[Summary]:
    unshown = (f"{key}__{field}" for key in ("revision", "previous_revision") for field in ("message", "files"))
    return summaries.select_related("branch", "revision", "previous_revision", "assignee", "bug").defer(
        *unshown, "bug__description"
    )


def rows_for(summaries: list[Summary], wanted: Q | None = None) -> list[Row]:
    """What `parts/row.html` shows of each summary. The queries do not grow with summaries or alerts."""
    # A summary stores its leading alerts, but not for a filter, nor once they are all withdrawn.
    ids = [] if wanted else [id for summary in summaries for id in summary.leading_alert_ids]
    emptied = [summary.id for summary in summaries if summary.withdrawn]
    if sought := [summary.id for summary in summaries] if wanted else emptied:
        alerts = Alert.objects.filter(Q(withdrawn=False) | Q(summary__any=emptied), wanted or Q(), summary__any=sought)
        ids += alerts.leading().values_list("id", flat=True)
    shown = defaultdict(list)
    for alert in Alert.objects.filter(id__any=ids).select_related("series").most_telling_first():
        shown[alert.summary_id].append(alert)
    suspects = load_suspects(summaries, SUSPECTS_PER_ROW)
    bugs = similar_bugs(summaries[0].project, summaries, BUGS_PER_ROW) if summaries else {}
    return [Row(each, shown[each.id], suspects[each.id], bugs.get(each.id, [])) for each in summaries]
