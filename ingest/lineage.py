"""The commits that lead to a branch's head: its upstream's lineage as far as the fork, then its own."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import OuterRef, QuerySet, Subquery
from numpy.typing import NDArray

from ingest import bulk
from ingest.arrays import Ints
from ingest.models import Branch, Position, Revision

OFF_BRANCH = -1
NO_COMMITS: Ints = np.empty(0, np.int64)
LONG_BRANCH = 500
MOST_UPSTREAMS = 8  # In a row. Patterns can make a ring of them.

_remembered: dict[int, tuple[int, Ints]] = {}  # By branch: its order's stamp, and its revision ids.


@dataclass(frozen=True)
class Lineage:
    """A commit's rank is its place in `revision_ids`: its index on the branch plus `inherited`."""

    branch: Branch
    revision_ids: Ints
    inherited: int = 0
    shared: int = 0  # How many of the first commits are the upstream's too, or were until a force push.
    upstream: "Lineage | None" = None  # If any are shared.

    @property
    def chain(self) -> list["Lineage"]:
        """Itself, and then those that it inherits from, the nearest first."""
        return [self, *(self.upstream.chain if self.upstream else ())]

    @cached_property
    def _by_id(self) -> Ints:
        return np.argsort(self.revision_ids, kind="stable")  # Quickest on ids that mostly rise.

    def ranks(self, revision_ids: Any) -> Ints:
        """The rank of each revision, or OFF_BRANCH."""
        wanted = np.asarray(revision_ids, dtype=np.int64)
        if not len(self.revision_ids):
            return np.full(wanted.shape, OFF_BRANCH)
        nearest = np.searchsorted(self.revision_ids, wanted, sorter=self._by_id)
        ranks = self._by_id[np.minimum(nearest, len(self.revision_ids) - 1)]
        return np.where(self.revision_ids[ranks] == wanted, ranks, OFF_BRANCH)

    @cached_property
    def _rank_by_id(self) -> dict[int, int]:
        return dict(zip(self.revision_ids.tolist(), range(len(self.revision_ids)), strict=True))

    def rank(self, revision_id: int | None) -> int:
        return self._rank_by_id.get(revision_id or 0, OFF_BRANCH)

    def between(self, previous_revision_id: int, revision_id: int) -> list[int]:
        """The commits after one revision, up to and including another."""
        start, end = self.rank(previous_revision_id), self.rank(revision_id)
        return [] if OFF_BRANCH in (start, end) else self.revision_ids[start + 1 : end + 1].tolist()


def load_lineage(branch: Branch) -> Lineage:
    return load_lineages([branch])[branch.id]


def load_lineages(branches: Collection[Branch], depth: int = MOST_UPSTREAMS) -> dict[int, Lineage]:
    """By branch id. Only a fork that a force push has dropped takes queries of its own."""
    orders = _load_orders({branch.id for branch in branches})
    alone = {branch.id: Lineage(branch, orders[branch.id]) for branch in branches}
    heirs = {branch.id: branch.upstream_id for branch in branches if branch.upstream_id and len(orders[branch.id])}
    if not heirs or not depth:
        return alone
    upstreams = load_lineages(Branch.objects.filter(id__any=set(heirs.values())), depth - 1)
    apart = {id: _first_apart(orders[id], upstreams[up]) for id, up in heirs.items()}
    holders = _holders_with_parent(set(filter(None, apart.values())))
    return alone | {id: _inheriting(alone[id], upstreams[up], holders[apart[id]]) for id, up in heirs.items()}


def _first_apart(own: Ints, upstream: Lineage) -> int | None:
    return next(iter(own[upstream.ranks(own) == OFF_BRANCH][:1].tolist()), None)


def _inheriting(alone: Lineage, upstream: Lineage, holders: list[tuple[int, int]]) -> Lineage:
    """`holders` are those of the branch's first commit apart from the upstream, and of that one's parent."""
    own, upstream_id = alone.revision_ids, upstream.branch.id
    is_common = np.append(upstream.ranks(own) != OFF_BRANCH, False)
    held = [id for id, branch_id in holders if branch_id == upstream_id]
    held = held or [id for id in {id for id, _ in holders} if upstream.ranks(id) != OFF_BRANCH]
    if held and own[is_common.argmin()] in held:  # A force push has dropped it there, but its points stay.
        is_common[:-1] |= np.isin(own, list(_dropped(upstream_id).values_list("revision_id", flat=True)))
    common = int(is_common.argmin())
    if not common and not held:
        return alone
    ancestors = leading_to(int(own[0]) if common else held[0], upstream, upstream_id)
    prefix = np.setdiff1d(ancestors, own, assume_unique=True)
    return Lineage(alone.branch, np.concatenate([prefix, own]), len(prefix), len(prefix) + common, upstream)


def leading_to(revision_id: int, lineage: Lineage, branch_id: int) -> Ints:
    """A branch's commits up to and including one that it has, or had until a force push."""
    if (rank := int(lineage.ranks(revision_id))) != OFF_BRANCH:
        return lineage.revision_ids[: rank + 1]
    parent = Revision.objects.filter(project=OuterRef("revision__project"), name=OuterRef("revision__first_parent"))
    rows = _dropped(branch_id).annotate(parent=Subquery(parent.values("id")))
    dropped = {
        row[0]: row[1:] for row in rows.values_list("revision_id", "parent", "revision__first_parent", "arrival")
    }
    side: list[int] = []
    while revision_id in dropped:
        side.append(revision_id)
        revision_id, parent_name, arrival = dropped.pop(revision_id)
    before = [revision_id or 0]
    if side and not parent_name:  # What had arrived before it is the best that is known.
        older = Position.objects.filter(branch_id=branch_id, arrival__lt=arrival)
        before = list(older.values_list("revision_id", flat=True))
    joint = int(lineage.ranks(before).max(initial=OFF_BRANCH))
    return np.concatenate([lineage.revision_ids[: joint + 1], np.array(side[::-1], np.int64)])


def _dropped(branch_id: int) -> QuerySet[Position]:
    return Position.objects.filter(branch_id=branch_id, index=None)


def _holders_with_parent(revision_ids: set[int]) -> dict[int | None, list[tuple[int, int]]]:
    """By commit: pairs of it or its first parent, and a branch that has that one or has dropped it."""
    holders: dict[int | None, list[tuple[int, int]]] = defaultdict(list)
    if revision_ids:
        sql = f"""
            SELECT child.id, revision_id, branch_id FROM ingest_revision child CROSS JOIN ingest_position
            WHERE {bulk.is_any("child.id")} AND revision_id IN (child.id, (
                SELECT id FROM ingest_revision WHERE name = child.first_parent AND project_id = child.project_id
            ))
        """
        for child, id, branch_id in bulk.fetch(sql, bulk.as_array(revision_ids)):
            holders[child].append((id, branch_id))
    return holders


def _load_orders(branch_ids: set[int]) -> dict[int, Ints]:
    """Each branch's revision ids. Of a long branch that this process has seen, only the new commits are read."""
    known = {id: _remembered.get(id, (None, NO_COMMITS)) for id in branch_ids}
    kept = {id: ids[:-1] for id, (_, ids) in known.items()}  # The last is read again, so that a row brings the stamp.
    rows = _fetch_orders({id: len(ids) for id, ids in kept.items()})
    changed = [id for id in kept if len(kept[id]) and rows[id]["stamp"][:1].tolist() != [known[id][0]]]
    kept |= dict.fromkeys(changed, NO_COMMITS)
    rows |= _fetch_orders(dict.fromkeys(changed, 0))
    orders = {id: np.concatenate([kept[id], rows[id]["id"]]) for id in branch_ids}
    for id, ids in orders.items():
        if len(ids) >= LONG_BRANCH and not connection.in_atomic_block:  # A transaction may yet be rolled back.
            _remembered[id] = int(rows[id]["stamp"][0]), ids.copy()
    return orders


def _fetch_orders(from_indexes: dict[int, int]) -> dict[int, NDArray[Any]]:
    if not from_indexes:
        return {}
    stamp = f"SELECT order_stamp FROM {Branch._meta.db_table}"  # Not a join, for which PostgreSQL reads whole branches.
    wanted = ", ".join(f"({id:d}, {index:d}, ({stamp} WHERE id = {id:d}))" for id, index in from_indexes.items())
    rows = bulk.fetch_array(
        f"""
        WITH wanted(id, start, stamp) AS (VALUES {wanted})
        SELECT branch_id, "index", revision_id, stamp FROM wanted CROSS JOIN {Position._meta.db_table}
        WHERE branch_id = wanted.id AND "index" >= start
        """,
        [("branch", "i4"), ("index", "i4"), ("id", "i4"), ("stamp", "i4")],
    )
    rows = rows[np.lexsort((rows["index"], rows["branch"]))]
    branches = np.ascontiguousarray(rows["branch"])
    return {id: rows[slice(*branches.searchsorted([id, id + 1]))] for id in from_indexes}
