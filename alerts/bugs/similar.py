"""The open bugs that may already cover a summary."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from alerts.models import Alert, Bug, Summary
from alerts.summaries import NOT_REAL
from ingest.models import Project


def similar_bugs(project: Project, summaries: Sequence[Summary], most: int | None = None) -> dict[int, list[Bug]]:
    """For each summary without a bug, by id: open bugs on the same tests, those that share the most first.

    It takes three queries at most.
    """
    regressions = Alert.objects.live().filter(is_regression=True).exclude(status__in=NOT_REAL)
    tracked = project.summaries.filter(bug__resolution="")
    bug_ids = defaultdict(list)
    for name, bug_id in regressions.filter(summary__in=tracked).values_list("series__name", "summary__bug").distinct():
        bug_ids[name].append(bug_id)
    if not bug_ids:
        return {}
    shared: dict[int, Counter[int]] = defaultdict(Counter)
    wanted = regressions.filter(summary__any=[each.id for each in summaries if not each.bug_id])
    for summary_id, name in wanted.filter(series__name__any=bug_ids).values_list("summary", "series__name").distinct():
        shared[summary_id].update(bug_ids[name])
    best = {id: sorted(counts, key=lambda bug: (-counts[bug], -bug))[:most] for id, counts in shared.items()}
    found = project.bugs.filter(id__any={bug_id for ids in best.values() for bug_id in ids}).defer("description")
    bugs = {bug.id: bug for bug in found}
    return {summary_id: [bugs[id] for id in ids] for summary_id, ids in best.items()}
