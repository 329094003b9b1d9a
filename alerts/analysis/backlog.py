"""Spares each batch of a flood from counting the whole flood again.

While more analyses are owed on a branch, its large summaries are only marked, and catch up every so many batches.
The last batch always brings them up to date, in the transaction that ends the work.
"""

from django.db.models import Q, QuerySet
from django.db.models.functions import Greatest

from alerts.analysis.machines import suspect_machines
from alerts.models import Summary
from alerts.models.summaries import Behind
from alerts.summaries import refresh
from ingest.models import Branch, PendingAnalysis

ALERTS_PER_BATCH = 2000  # How many may be counted, on average.

_overdrawn: dict[int, int] = {}  # By branch: the alerts that this process has counted beyond that.


def branches_behind() -> QuerySet[Branch]:
    behind = Summary.objects.filter(behind__gt=Behind.NOT).values("branch")
    return Branch.objects.filter(id__in=behind).select_related("project")


class Backlog:
    """One batch's dealings with the summaries. Make it inside the project's lock, once the batch is settled."""

    def __init__(self, branch: Branch) -> None:
        self.branch = branch
        self.overdrawn = _overdrawn.pop(branch.id, 0) - ALERTS_PER_BATCH
        self.catches_up = self.overdrawn <= 0 or not PendingAnalysis.objects.filter(branch=branch).exists()
        # Summaries on other branches fall behind too, through their downstream alerts.
        behind = branch.project.summaries.filter(Q(branch=branch) | Q(behind=Behind.COUNTS), behind__gt=Behind.NOT)
        self.behind = dict(behind.values_list("id", "behind")) if self.catches_up else {}

    def to_sort_out(self, stirred: set[int]) -> set[int]:
        """The summaries to regroup now."""
        earlier = {id for id, behind in self.behind.items() if behind == Behind.MEMBERS}
        return stirred | earlier if self.catches_up else set()

    def refresh(self, affected: set[int], moved: set[int]) -> None:
        """Brings summaries up to date, or marks them. In the `moved` ones, alerts came, went or moved."""
        due = affected | self.behind.keys()
        if not self.catches_up:
            # One that is new, or was empty, is small, and must not be shown without its alerts.
            due = set(Summary.objects.filter(id__any=due, regressions=0, improvements=0).values_list("id", flat=True))
            for behind, ids in (Behind.COUNTS, affected - due), (Behind.MEMBERS, moved):
                Summary.objects.filter(id__any=ids).update(behind=Greatest("behind", behind.value))
        elif self.behind:
            Summary.objects.filter(id__any=self.behind).update(behind=Behind.NOT)
        suspect_machines(self.branch, moved & due)
        counted = refresh(self.branch.project, due, moved)
        overdrawn = (0 if self.catches_up else self.overdrawn) + sum(it.regressions + it.improvements for it in counted)
        if overdrawn > ALERTS_PER_BATCH or not self.catches_up:
            _overdrawn[self.branch.id] = overdrawn
