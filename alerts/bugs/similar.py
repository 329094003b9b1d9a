"""The open bugs that may already cover a summary."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Q

from alerts.models import Alert, Bug, Summary
from alerts.summaries import NOT_REAL
from ingest.models import Project

FLOOD = 500  # Beyond so many regressions nearly any bug shares a test, so only the leading ones count.


def similar_bugs(project: Project, summaries: Sequence[Summary], most: int | None = None) -> dict[int, list[Bug]]:
    """For each summary without a bug, by id: open bugs on the same tests, those that share the most first."""
    tracked = list(project.summaries.filter(bug__resolution="").values_list("id", flat=True))
    if not tracked:
        return {}
    regressions = Alert.objects.live().filter(is_regression=True).exclude(status__in=NOT_REAL)
    bugless = [each for each in summaries if not each.bug_id]
    whole = Q(summary__any=[each.id for each in bugless if each.regressions <= FLOOD])
    leading = Q(id__any=[id for each in bugless if each.regressions > FLOOD for id in each.leading_alert_ids])
    summaries_of_test = defaultdict(set)
    for name, summary_id in regressions.filter(whole | leading).values_list("series__name", "summary"):
        summaries_of_test[name].add(summary_id)
    covered = regressions.filter(summary__any=tracked, series__name__any=summaries_of_test)
    shared: dict[int, Counter[int]] = defaultdict(Counter)
    for name, bug_id in covered.values_list("series__name", "summary__bug").distinct():
        for summary_id in summaries_of_test[name]:
            shared[summary_id][bug_id] += 1
    best = {id: sorted(counts, key=lambda bug: (-counts[bug], -bug))[:most] for id, counts in shared.items()}
    found = project.bugs.filter(id__any={bug_id for ids in best.values() for bug_id in ids}).defer("description")
    bugs = {bug.id: bug for bug in found}
    return {summary_id: [bugs[id] for id in ids] for summary_id, ids in best.items()}
