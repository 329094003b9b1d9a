"""Benchmarks that their suite has stopped reporting, and the two ways to settle that."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import QuerySet

from alerts.analysis.ties import retie
from alerts.log import log
from alerts.releases.meta_bugs import review
from alerts.summaries import refresh
from ingest.display import counted
from ingest.lineage import OFF_BRANCH, load_lineage
from ingest.models import Branch, Project, Revision, Series
from ingest.renames import rename

PUSHES_OF_GRACE = 3  # The shards of one suite report at different times.
Job = tuple[str, str]  # A suite and a platform.


class Missing(NamedTuple):
    series: Series
    since: Revision  # The first push on which its suite ran without it.


def missing_series(project: Project) -> list[Missing]:
    """Only a branch on which the series of one job end at different commits costs queries of its own."""
    branches = project.branches.filter(alerts=True).in_bulk()
    last_seen: dict[int, dict[Job, set[int]]] = defaultdict(lambda: defaultdict(set))
    expected = _expected(Series.objects.filter(branch__any=branches))
    ends = expected.values_list("branch", "suite", "platform", "profile__last_revision").distinct()
    for branch_id, suite, platform, revision_id in ends:
        last_seen[branch_id][suite, platform].add(revision_id)
    return [missing for id in sorted(last_seen) for missing in _missing_on(branches[id], last_seen[id])]


def _expected(series: QuerySet[Series]) -> QuerySet[Series]:
    return series.filter(retired=False, profile__last_revision__isnull=False, pendinganalysis=None)


def _missing_on(branch: Branch, last_seen: dict[Job, set[int]]) -> list[Missing]:
    if not (uneven := {job: ids for job, ids in last_seen.items() if len(ids) > 1}):
        return []
    lineage = load_lineage(branch)
    ran = defaultdict(set)
    runs = branch.runs.filter(suite__any={suite for suite, _ in uneven}).values_list("suite", "platform", "revision_id")
    for suite, platform, revision_id in runs.distinct():
        ran[suite, platform].add(lineage.rank(revision_id))
    since = {}
    for job, revision_ids in uneven.items():
        for revision_id in revision_ids:
            last = lineage.rank(revision_id)
            later = [rank for rank in ran[job] if rank > last]
            if last != OFF_BRANCH and len(later) >= PUSHES_OF_GRACE:
                since[*job, revision_id] = int(lineage.revision_ids[min(later)])
    if not since:
        return []
    commits = Revision.objects.in_bulk(since.values())
    behind = _expected(branch.series.filter(profile__last_revision__any={key[2] for key in since}))
    return [
        Missing(series, commits[since[key]])
        for series in behind.select_related("profile").order_by("name", "id")
        if (key := (series.suite, series.platform, series.profile.last_revision_id)) in since
    ]


def retire(project: Project, actor: str, series_ids: list[int], retired: bool = True) -> None:
    with project.locked():
        if count := Series.objects.filter(branch__project=project, id__any=series_ids).update(retired=retired):
            log(project, actor, f"{'retired' if retired else 'revived'} {counted(count, 'benchmark')}")


def declare_rename(project: Project, actor: str, old: str, new: str) -> int:
    """Returns how many series had the old name."""
    with project.locked():
        count = rename(project, old, new)
        # The analysis ties only alerts that it changes, and one name's may now recover or explain the other's.
        joined = Series.objects.filter(branch__project=project, name=new).values_list("id", flat=True)
        refresh(project, retie(project, list(joined)))
        review(project)
        log(project, actor, f"declared that {old} is now {new}")
    return count
