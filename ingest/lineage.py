"""The commits that lead to a branch's head: its upstream's as far as the fork, then its own."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from ingest import bulk
from ingest.models import Branch, Position

Ints = NDArray[np.int64]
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
    shared: int = 0  # How many of the first commits are the upstream's too.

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
    on_upstream = upstream.ranks(own)
    if on_upstream[0] != OFF_BRANCH:
        fork = int(on_upstream[0])
    else:
        parent = branch.positions.filter(index=0).values("revision__first_parent")[:1]
        at_parent = Position.objects.filter(
            branch_id=branch.upstream_id, revision__project_id=branch.project_id, revision__name=parent
        )
        parent_index = at_parent.values_list("index", flat=True).first()
        fork = 0 if parent_index is None else parent_index + 1
    prefix = np.setdiff1d(upstream.revision_ids[:fork], own, assume_unique=True)
    common = int(np.argmax(np.append(on_upstream, OFF_BRANCH) == OFF_BRANCH))
    return Lineage(branch, np.concatenate([prefix, own]), len(prefix), len(prefix) + common)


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
