"""The commits that lead to a branch's head: its upstream's as far as the fork, then its own."""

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

_remembered: dict[int, tuple[int, Ints]] = {}  # By branch: its order's stamp, and its revision ids.


@dataclass(frozen=True)
class Lineage:
    """A commit's rank is its place in `revision_ids`: its index on the branch plus `inherited`."""

    branch: Branch
    revision_ids: Ints
    inherited: int = 0
    shared: int = 0  # How many of the first commits are the upstream's too, or were until a force push.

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
    own = _revision_ids(branch.id)
    if branch.upstream_id is None or not len(own):
        return Lineage(branch, own)
    upstream = Lineage(branch, _revision_ids(branch.upstream_id))
    is_common = np.append(upstream.ranks(own) != OFF_BRANCH, False)
    first_own = int(is_common.argmin())
    held = _held_with_parent(branch.upstream_id, int(own[first_own])) if first_own < len(own) else []
    if held and own[first_own] in held:  # A force push has dropped it there, but its points stay.
        is_common[:-1] |= np.isin(own, list(_dropped(branch.upstream_id).values_list("revision_id", flat=True)))
    common = int(is_common.argmin())
    if not common and not held:
        return Lineage(branch, own)
    ancestors = leading_to(int(own[0]) if common else held[0], upstream, branch.upstream_id)
    prefix = np.setdiff1d(ancestors, own, assume_unique=True)
    return Lineage(branch, np.concatenate([prefix, own]), len(prefix), len(prefix) + common)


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


def _held_with_parent(branch_id: int, revision_id: int) -> list[int]:
    """Of a commit and its first parent, those that the branch has or has dropped."""
    rows = bulk.fetch(
        """
        SELECT revision_id FROM ingest_position WHERE branch_id = %s AND revision_id IN (%s, (
            SELECT parent.id FROM ingest_revision child, ingest_revision parent
            WHERE child.id = %s AND parent.name = child.first_parent AND parent.project_id = child.project_id
        ))
        """,
        *(branch_id, revision_id, revision_id),
    )
    return [id for (id,) in rows]


def _revision_ids(branch_id: int) -> Ints:
    """Of a long branch that this process has seen, only the new commits are read."""
    stamp, known = _remembered.get(branch_id, (None, NO_COMMITS))
    kept = known[:-1]  # The last is read again, so that there is a row to bring the stamp.
    rows = _fetch_order(branch_id, len(kept))
    if len(kept) and rows["stamp"][:1].tolist() != [stamp]:
        kept, rows = NO_COMMITS, _fetch_order(branch_id, 0)
    ids = np.concatenate([kept, rows["id"]])
    if len(ids) >= LONG_BRANCH and not connection.in_atomic_block:  # A transaction may yet be rolled back.
        _remembered[branch_id] = int(rows["stamp"][0]), ids.copy()
    return ids


def _fetch_order(branch_id: int, from_index: int) -> NDArray[Any]:
    return bulk.fetch_array(
        f"""
        SELECT revision_id, (SELECT order_stamp FROM {Branch._meta.db_table} WHERE id = {branch_id:d})
        FROM {Position._meta.db_table} WHERE branch_id = {branch_id:d} AND "index" >= {from_index:d} ORDER BY "index"
        """,
        [("id", "i4"), ("stamp", "i4")],
    )
