"""How commits travel between branches: by a fork, a fast-forward, a merge, a cherry-pick or an uplift."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import Q

from alerts.models import Alert
from ingest.arrays import Ints
from ingest.lineage import OFF_BRANCH, Lineage, load_lineages
from ingest.models import Project, Revision

# What `git cherry-pick -x` and `hg graft --log` add, and the habit of stable kernels.
PICKED_FROM = re.compile(r"cherry picked from commit (\w+)|grafted from (\w+)|commit (\w+) upstream", re.IGNORECASE)
SHORTEST_HASH = 7


class Place(NamedTuple):
    """An alert's range on its branch."""

    branch_id: int
    previous_id: int
    revision_id: int

    @classmethod
    def of(cls, alert: Alert) -> "Place":
        return cls(alert.series.branch_id, alert.previous_revision_id, alert.revision_id)


class Routes:
    """Answers whether one alert's suspects reached another's range. The alerts of one push share the answer."""

    def __init__(self, project: Project) -> None:
        # An upstream keeps its alerts when they are turned off, and so they keep their copies.
        is_upstream = Q(id__in=project.branches.filter(alerts=True).values("upstream"))
        alerting = project.branches.filter(Q(alerts=True) | is_upstream)
        self.project, self.branches = project, {branch.id: branch for branch in alerting}
        self.lineages: dict[int, Lineage] = {}
        self.upstreams = cache(self._upstreams)
        self.kin = cache(self._kin)
        self.commits: dict[Place, list[Revision]] = {}
        self.merges = cache(self._merges)
        self.arrives = cache(self._arrives)

    def kin_of(self, branch_ids: set[int]) -> set[int]:
        return branch_ids.union(*map(self.kin, branch_ids))

    def _kin(self, branch_id: int) -> set[int]:
        """Branches side by side take from their upstream, not from each other, so their number costs nothing."""
        own = self.upstreams(branch_id)
        lines = {other: self.upstreams(other) for other in self.branches if other != branch_id}
        return {other for other, line in lines.items() if not own or not line or other in own or branch_id in line}

    def _upstreams(self, branch_id: int) -> set[int]:
        line: set[int] = set()
        while (branch := self.branches.get(branch_id)) and branch.upstream_id and branch.upstream_id not in line:
            line.add(branch_id := branch.upstream_id)
        return line

    def load_commits(self, alerts: Iterable[Alert]) -> None:
        """At once, for all the alerts that `led_to` will be asked about."""
        places = {Place.of(alert) for alert in alerts if alert.kind == "step"} - self.commits.keys()
        unseen = {place.branch_id for place in places} - self.lineages.keys()
        self.lineages |= load_lineages([self.branches[id] for id in unseen])
        ids = {place: self.lineages[place.branch_id].between(place.previous_id, place.revision_id) for place in places}
        wanted = {id for some in ids.values() for id in some}
        found = {each.id: each for each in Revision.objects.filter(id__any=wanted).defer("files")} if wanted else {}
        self.commits |= {place: [found[id] for id in some] for place, some in ids.items()}

    def led_to(self, original: Alert, alert: Alert) -> bool:
        source, target = self.branches[original.series.branch_id], self.branches[alert.series.branch_id]
        are_regressing_steps = all(each.is_regression and each.kind == "step" for each in (original, alert))
        if not are_regressing_steps or alert.withdrawn or source.id not in self.kin(target.id):
            return False
        # Where both branches hold the same commit, the upstream's alert is the original, or else the older one.
        is_senior = target.upstream_id == source.id or (source.upstream_id != target.id and original.id < alert.id)
        return self.arrives(Place.of(original), Place.of(alert), is_senior)

    def _arrives(self, source: Place, target: Place, is_senior: bool) -> bool:
        culprits, suspects = self.commits[source], self.commits[target]
        if not culprits or not suspects:
            return False
        if _are_picked(culprits, suspects) or self._are_merged(source, target):
            return True
        return is_senior and not _marks(culprits).isdisjoint(_marks(suspects)) and not _are_picked(suspects, culprits)

    def _are_merged(self, source: Place, target: Place) -> bool:
        """Whether the first merge that brought the culprits lies in the target's range."""
        there, here = self.lineages[source.branch_id], self.lineages[target.branch_id]
        culprit = there.rank(source.revision_id)
        if here.rank(source.revision_id) != OFF_BRANCH:
            return False
        merges, parents = self.merges(target.branch_id, source.branch_id)
        bringing = merges[parents >= culprit]
        return bool(len(bringing)) and here.rank(target.previous_id) < bringing.min() <= here.rank(target.revision_id)

    def _merges(self, target_id: int, source_id: int) -> tuple[Ints, Ints]:
        """The rank of each merge on the target, and the rank on the source of the commit that it brought in."""
        merges = self.lineages[target_id].ranks(self._merged_ids[:, 0])
        parents = self.lineages[source_id].ranks(self._merged_ids[:, 1])
        on_both = (merges != OFF_BRANCH) & (parents != OFF_BRANCH)
        return merges[on_both], parents[on_both]

    @cached_property
    def _merged_ids(self) -> Ints:
        """Rows of a merge in the project and a commit that it brought in."""
        merges = self.project.revisions.exclude(merged="").values_list("id", "merged")
        pairs = [(id, name) for id, merged in merges for name in merged.split(",")]
        ids = dict(self.project.revisions.filter(name__any={name for _, name in pairs}).values_list("name", "id"))
        return np.array([(id, ids[name]) for id, name in pairs if name in ids], np.int64).reshape(-1, 2)


def _are_picked(culprits: list[Revision], suspects: list[Revision]) -> bool:
    sources = {"".join(found) for suspect in suspects for found in PICKED_FROM.findall(suspect.message)}
    return any(
        culprit.name == source or (len(source) >= SHORTEST_HASH and culprit.name.startswith(source))
        for source in sources
        for culprit in culprits
    )


def _marks(commits: list[Revision]) -> set[object]:
    """What a commit keeps through a fast-forward (its id) or an uplift (its author and subject)."""
    described = {(commit.author, commit.subject) for commit in commits if commit.author and commit.subject}
    return {*described, *(commit.id for commit in commits)}
