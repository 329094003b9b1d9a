"""The commits that may have caused a summary's alerts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alerts.models import Alert, Summary
from ingest.lineage import OFF_BRANCH, Ints, load_lineage
from ingest.models import Revision


class Suspects(NamedTuple):
    commits: list[Revision]  # Newest first, but those that can explain all the alerts before the others.
    total: int
    shared: int  # How many can explain all the alerts.

    @property
    def more(self) -> int:
        return self.total - len(self.commits)


def load_suspects(summaries: Sequence[Summary], most: int | None = None) -> dict[int, Suspects]:
    """The first `most` suspects of each summary, by its id. The queries grow only with the branches.

    A commit in any one regression's range is a suspect, since alerts can share a summary by chance.
    """
    lineages = {branch.id: load_lineage(branch) for branch in {summary.branch for summary in summaries}}
    ranges = defaultdict(list)
    alerts = Alert.objects.live().filter(summary__any=[summary.id for summary in summaries])
    for row in alerts.values_list("summary_id", "is_regression", "previous_revision_id", "revision_id").distinct():
        ranges[row[:2]].append(row[2:])
    ranked = {}
    for summary in summaries:
        lineage, own = lineages[summary.branch_id], [(summary.previous_revision_id, summary.revision_id)]
        ranks, shared = _rank(lineage.ranks(ranges[summary.id, True] or ranges[summary.id, False] or own))
        ranked[summary.id] = lineage.revision_ids[ranks[:most]].tolist(), len(ranks), shared
    wanted = Revision.objects.filter(id__any={id for ids, _, _ in ranked.values() for id in ids})
    commits = {commit.id: commit for commit in wanted}
    return {id: Suspects([commits[each] for each in ids], total, shared) for id, (ids, total, shared) in ranked.items()}


def _rank(ranges: Ints) -> tuple[Ints, int]:
    """The ranks in any of the ranges, those in all of them first, and how many those are."""
    ranges = ranges[(ranges != OFF_BRANCH).all(axis=1)]
    if not len(ranges):
        return np.empty(0, np.int64), 0
    ranks, counts = np.unique(
        np.concatenate([np.arange(start + 1, end + 1) for start, end in ranges]), return_counts=True
    )
    in_all = counts == len(ranges)
    return np.concatenate([ranks[in_all][::-1], ranks[~in_all][::-1]]), int(in_all.sum())
