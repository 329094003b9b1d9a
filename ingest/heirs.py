"""Passes a change of a branch on to the branches that inherit their baseline from it.

The queries are kept small and separate: given them as one, PostgreSQL may read the whole table of points.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from ingest.models import Branch, Exclusion, Point, Position, Series
from ingest.pending import owe_analysis


def owe_heirs(branch: Branch, from_index: int, series_ids: set[int] | None = None) -> None:
    """A branch that forked at a changed commit or after it has inherited a change of these series, or of all."""
    concerned = branch.downstream.filter(Q(alerts=True) | Exists(Branch.objects.filter(upstream=OuterRef("id"))))
    if heirs := set(concerned.values_list("id", flat=True)):
        heirs -= {each.id for each in branch.with_upstreams()}  # Patterns can make a ring, which would never rest.
    if heirs and (forked := _forked_since(branch, from_index, Position.objects.filter(branch__any=heirs))):
        series = Series.objects.filter(branch__any=_with_their_heirs(forked))
        if series_ids is not None:
            keys = Series.objects.filter(id__any=series_ids).values_list("key", flat=True)
            series = series.filter(key__any=list(keys))
        owe_analysis(_inheriting_at(branch, from_index, series))


def _with_their_heirs(branch_ids: set[int]) -> set[int]:
    """A branch also passes on a series that it has never measured itself."""
    further = set(Branch.objects.filter(upstream__any=branch_ids).values_list("id", flat=True))
    return branch_ids | _with_their_heirs(further) if further else branch_ids


def _forked_since(upstream: Branch, index: int, of_heirs: QuerySet[Position]) -> set[int]:
    # A fork that a force push has dropped has no index. Its ancestors tell where it was, or else its arrival does.
    parents_of_dropped = upstream.positions.filter(index=None).values("revision__first_parent")
    descends = Exists(upstream.positions.filter(index__gte=index, revision__name__in=parents_of_dropped))
    changed = upstream.positions.filter(Q(index__gte=index) | Q(Q(arrival__gte=index) | descends, index=None))
    sharing = of_heirs.filter(revision__in=changed.values("revision")).values_list("branch_id", flat=True).distinct()
    parents = dict(of_heirs.filter(index=0).values_list("branch_id", "revision__first_parent"))
    forks = set(changed.filter(revision__name__any=parents.values()).values_list("revision__name", flat=True))
    return {*sharing, *(heir for heir, parent in parents.items() if parent in forks)}


def _inheriting_at(upstream: Branch, index: int, series: QuerySet[Series]) -> list[int]:
    """A series inherits nothing past its first own point, so one that measures its upstream's commits is left out."""
    first = Point.objects.filter(series=OuterRef("id")).order_by("revision_id").values("revision_id")[:1]
    rows = list(series.values_list("id", "branch_id", Subquery(first)))
    positions = Position.objects.filter(revision__any={row[2] or 0 for row in rows}).exclude(index=None)
    indexes = {row[:2]: row[2] for row in positions.values_list("branch_id", "revision_id", "index")}
    earlier = {revision for (branch, revision), at in indexes.items() if branch == upstream.id and (at or 0) < index}
    doubtful = set(Exclusion.objects.filter(series__any=[row[0] for row in rows]).values_list("series_id", flat=True))
    return [id for id, branch, own in rows if id in doubtful or own not in earlier or (branch, own) not in indexes]
