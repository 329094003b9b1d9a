"""The analyses that are owed. They live in the database, so a lost message or a killed worker only delays them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from ingest import bulk
from ingest.models import Branch, PendingAnalysis, Project, Series
from ingest.signals import analysis_owed

LEASE = timedelta(seconds=30)
POINTS_PER_CLAIM = 1_000_000  # So that long histories fit in memory, and their analysis in the lease.
ATTEMPTS_TOGETHER = 2  # After that a series is claimed alone, since it may be what kills the worker.
THE_END = 2**31 - 1


def owe_analysis(series: QuerySet[Series] | list[int], from_index: int = 0, to_index: int = THE_END) -> None:
    """Notes that these series changed at two positions or between them. Call it inside the project's lock.

    A branch whose alerts are off is left out, unless it has a baseline to pass on to one whose alerts are on.
    """
    if isinstance(series, list):  # Of ids, as from an upload.
        select, params = f"SELECT id, branch_id FROM ingest_series WHERE {bulk.is_any('id')}", [bulk.as_array(series)]
    else:
        select, params = series.values_list("id", "branch_id").query.sql_with_params()  # type: ignore[assignment]
    table, branches = PendingAnalysis._meta.db_table, Branch._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            INSERT INTO {table} (series_id, branch_id, version, from_index, to_index, since)
            SELECT changed.*, 1, %s, %s, %s FROM ({select}) changed JOIN {branches} own ON own.id = changed.branch_id
            WHERE own.alerts OR EXISTS (SELECT 1 FROM {branches} heir WHERE heir.upstream_id = own.id AND heir.alerts)
            ON CONFLICT (series_id) DO UPDATE SET
                version = {table}.version + 1,
                from_index = CASE WHEN {table}.from_index < excluded.from_index
                             THEN {table}.from_index ELSE excluded.from_index END,
                to_index = CASE WHEN {table}.to_index > excluded.to_index
                           THEN {table}.to_index ELSE excluded.to_index END
            """,
            [from_index, to_index, connection.ops.adapt_datetimefield_value(timezone.now()), *params],
        )
        if cursor.rowcount:
            analysis_owed.send(Series)


def allow_for_moves(branch: Branch, from_index: int) -> None:
    """The commits from this position on have new ones, so what is owed there can no longer be pinned down."""
    PendingAnalysis.objects.filter(branch=branch, to_index__gte=from_index).update(
        from_index=Least("from_index", from_index), to_index=THE_END, version=F("version") + 1
    )


@dataclass(frozen=True)
class Claim:
    """Owed analyses on one branch that are this worker's until the lease ends. Both mappings are by series id."""

    branch: Branch
    leased_until: datetime
    versions: dict[int, int]
    changed: dict[int, tuple[int, int]]  # From index, to index.
    earlier_attempts: int = 0

    def rows(self) -> QuerySet[PendingAnalysis]:
        """Leaves out any that another worker took over after the lease ran out."""
        return PendingAnalysis.objects.filter(series__any=self.versions, leased_until=self.leased_until)

    def only(self, series_ids: list[int]) -> "Claim":
        versions, changed = {id: self.versions[id] for id in series_ids}, {id: self.changed[id] for id in series_ids}
        return Claim(self.branch, self.leased_until, versions, changed)


def claim(most: int) -> Claim | None:
    """Leases the analysis that has waited longest, with others of its branch."""
    now = timezone.now()
    free = PendingAnalysis.objects.filter(Q(leased_until=None) | Q(leased_until__lt=now)).order_by("since", "series_id")
    if not (oldest := free.values_list("branch_id", "from_index", "to_index", "series_id", "attempts").first()):
        return None
    branch_id, from_index, to_index, series_id, attempts = oldest
    branch = Branch.objects.select_related("project").get(id=branch_id)
    most = min(most, max(1, POINTS_PER_CLAIM // max(1, min(branch.arrivals, to_index) - from_index)))
    batch = Q(branch_id=branch_id, attempts__lt=ATTEMPTS_TOGETHER)
    with transaction.atomic():
        wanted = free.filter(batch if attempts < ATTEMPTS_TOGETHER else Q(series_id=series_id)).select_for_update(
            skip_locked=True
        )
        rows = list(wanted.values_list("series_id", "version", "from_index", "to_index")[:most])
        claimed = PendingAnalysis.objects.filter(series__any=[row[0] for row in rows])
        claimed.update(leased_until=now + LEASE, attempts=F("attempts") + 1)
    if not rows:
        return None  # An upload holds them, and wakes a worker when it ends.
    return Claim(branch, now + LEASE, {row[0]: row[1] for row in rows}, {row[0]: row[2:] for row in rows}, attempts)


def give_back(claim: Claim) -> None:
    """Ends a claim whose results are of no use. Its analyses stay owed."""
    claim.rows().update(leased_until=None, since=timezone.now(), attempts=0)


def end_leases(after_outage: bool) -> None:
    """Frees what an interrupted worker held. Another that is still at work loses its batch, and nothing else."""
    leased = PendingAnalysis.objects.exclude(leased_until=None)
    attempts = 0 if after_outage else F("attempts")  # However long an outage is, it counts against no series.
    for project in Project.objects.filter(id__in=leased.values("branch__project")):
        with project.locked():
            leased.filter(branch__project=project).update(leased_until=None, attempts=attempts)


def settle(claim: Claim) -> set[int]:
    """Ends a claim, in the transaction that stores its results. Returns the series that were still this worker's."""
    by_outcome = defaultdict(list)
    for series_id, version in claim.rows().select_for_update().values_list("series_id", "version"):
        by_outcome[version == claim.versions[series_id]].append(series_id)
    done, changed_meanwhile = by_outcome[True], by_outcome[False]
    PendingAnalysis.objects.filter(series__any=done).delete()
    if changed_meanwhile:
        give_back(claim.only(changed_meanwhile))
    return {*done, *changed_meanwhile}
