"""The commits that may have caused a summary's alerts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alerts.models import Summary
from ingest.arrays import Ints
from ingest.lineage import OFF_BRANCH, load_lineages
from ingest.models import Revision


class Suspects(NamedTuple):
    commits: list[Revision]  # Newest first, but those that can explain all the alerts before the others.
    total: int
    shared: int  # How many can explain all the alerts.

    @property
    def more(self) -> int:
        return self.total - len(self.commits)


def load_suspects(summaries: Sequence[Summary], most: int | None = None) -> dict[int, Suspects]:
    """The first `most` suspects of each summary, by its id.

    A commit in any one regression's range is a suspect, since alerts can share a summary by chance.
    """
    lineages = load_lineages({summary.branch for summary in summaries})
    ranked = {}
    for summary in summaries:
        lineage, own = lineages[summary.branch_id], [(summary.previous_revision_id, summary.revision_id)]
        ranks, shared = _rank(lineage.ranks(summary.ranges or own))
        ranked[summary.id] = lineage.revision_ids[ranks[:most]].tolist(), len(ranks), shared
    wanted = Revision.objects.filter(id__any={id for ids, _, _ in ranked.values() for id in ids})
    commits = {commit.id: commit for commit in wanted}
    return {id: Suspects([commits[each] for each in ids], total, shared) for id, (ids, total, shared) in ranked.items()}


def _rank(ranges: Ints) -> tuple[Ints, int]:
    """The ranks in any of the ranges, those in all of them first, and how many those are."""
    ranges = ranges[(ranges != OFF_BRANCH).all(axis=1)]
    if not len(ranges):
        return np.empty(0, np.int64), 0
    ranks = np.arange(ranges.max(), ranges.min(), -1)
    starts, ends = np.sort(ranges[:, 0]), np.sort(ranges.max(axis=1))  # Reordered commits can turn a range around.
    holders = starts.searchsorted(ranks) - ends.searchsorted(ranks)
    in_all = holders == len(ranges)
    return np.concatenate([ranks[in_all], ranks[(holders > 0) & ~in_all]]), int(in_all.sum())
