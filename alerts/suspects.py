"""The commits in a summary's range."""

from collections.abc import Sequence
from typing import NamedTuple

from alerts.models import Summary
from ingest.lineage import OFF_BRANCH, load_lineage
from ingest.models import Revision


class Suspects(NamedTuple):
    commits: list[Revision]  # Newest first.
    total: int

    @property
    def more(self) -> int:
        return self.total - len(self.commits)


def load_suspects(summaries: Sequence[Summary], most: int | None = None) -> dict[int, Suspects]:
    """The newest `most` commits of each summary's range, by its id. The queries grow only with the branches."""
    lineages = {branch.id: load_lineage(branch) for branch in {summary.branch for summary in summaries}}
    ranges = {}
    for summary in summaries:
        lineage = lineages[summary.branch_id]
        start, end = lineage.ranks([summary.previous_revision_id, summary.revision_id]).tolist()
        ranges[summary.id] = (
            lineage.revision_ids[:0] if OFF_BRANCH in (start, end) else lineage.revision_ids[end:start:-1]
        )
    shown = {summary_id: ids[:most].tolist() for summary_id, ids in ranges.items()}
    commits = {
        commit.id: commit for commit in Revision.objects.filter(id__any={i for ids in shown.values() for i in ids})
    }
    return {id: Suspects([commits[each] for each in shown[id]], len(ranges[id])) for id in ranges}
