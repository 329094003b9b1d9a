"""Ties a regression to the same one on the branch that its culprit came from."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from alerts.detection.model import DEFAULT_PERCENT
from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Cause, Standing
from alerts.summaries import NOT_REAL
from alerts.wording import counted
from ingest import bulk
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage
from ingest.models import Project, Revision

# What `git cherry-pick -x` and `hg graft --log` add, and the habit of stable kernels.
PICKED_FROM = re.compile(r"cherry picked from commit (\w+)|grafted from (\w+)|commit (\w+) upstream", re.IGNORECASE)
SHORTEST_HASH = 7
FIELDS = ("original_id", "excess", "status", "related_summary_id")


def link_downstream(project: Project, keys: Sequence[int], branch_ids: set[int]) -> set[int]:
    """Links the regressions of series that changed on these branches, and those that they led to on others.

    Returns the summaries affected.
    """
    routes = Routes(project)
    if len(routes.branches) < 2 or not (stirred := branch_ids & routes.branches.keys()):
        return set()
    groups = _load_twins(keys, routes.kin_of(stirred))
    if followers := {branch for group in groups for branch in _followers(group, stirred, routes)}:
        stirred |= followers
        groups = _load_twins(keys, routes.kin_of(stirred))
    edited, affected = [], set()
    for group in groups:
        blamed = list(filter(_is_blamed, group))
        for alert in (each for each in group if each.series.branch_id in stirred):
            old = [getattr(alert, name) for name in FIELDS]
            originals = [other for other in blamed if routes.led_to(other, alert)]
            alert.original = max(originals, key=lambda original: original.size, default=None)
            alert.excess = _excess(alert, originals) if originals else None
            alert.choose_status()
            if old != [getattr(alert, name) for name in FIELDS]:
                edited += [(alert, old[2] != alert.status)]
                affected |= {alert.summary_id, old[-1], alert.related_summary_id}
    bulk.update([alert for alert, _ in edited], FIELDS)
    _log(project, [alert for alert, is_news in edited if is_news and alert.status == AlertStatus.DOWNSTREAM])
    return set(filter(None, affected))


def _load_twins(keys: Sequence[int], branch_ids: set[int]) -> list[list[Alert]]:
    """The regressions on these branches, in a group for each benchmark."""
    alerts = Alert.objects.filter(series__branch__any=branch_ids, series__key__any=keys, is_regression=True)
    twins = defaultdict(list)
    for alert in alerts.select_related("series").order_by("id"):
        twins[alert.series.key].append(alert)
    return list(twins.values())


def _followers(group: list[Alert], branch_ids: set[int], routes: "Routes") -> set[int]:
    """The other branches with an alert that came, or now comes, from one on these."""
    sources = [alert for alert in group if alert.series.branch_id in branch_ids]
    return {
        alert.series.branch_id
        for alert in group
        if any(alert.original_id == source.id or routes.led_to(source, alert) for source in sources)
    } - branch_ids


def _is_blamed(alert: Alert) -> bool:
    is_current = not alert.withdrawn and alert.standing != Standing.OFF_BRANCH
    return is_current and alert.kind == "step" and alert.cause == Cause.COMMIT and alert.status not in NOT_REAL


def _excess(alert: Alert, originals: list[Alert]) -> float | None:
    """The percent that the originals leave unexplained, if that alone would deserve an alert."""
    if not alert.before or not all(original.before for original in originals):
        return None
    growth = 1.0
    for original in originals:
        growth *= 1 + (original.after - original.before) / abs(original.before)
    expected = abs(growth - 1)
    # The near end of the interval, so that noise makes no excess.
    surely = min(abs(alert.low), abs(alert.high)) / abs(alert.before) if alert.low * alert.high > 0 else 0.0
    threshold = alert.threshold_amount if alert.threshold_kind == "percent" else DEFAULT_PERCENT
    excess = alert.size - 100 * expected
    return excess if excess >= threshold and surely > expected else None


def _log(project: Project, alerts: list[Alert]) -> None:
    counts = Counter((alert.summary_id, alert.related_summary_id) for alert in alerts)
    entries = [
        (
            summary_id,
            f"marked {counted(count, 'alert')} downstream of #{original_id}, whose culprit reached this branch",
        )
        for (summary_id, original_id), count in counts.items()
    ]
    log_by_machine(project, entries)


class Routes:
    """Answers whether one alert's suspects reached another's range. The alerts of one push share the answer."""

    def __init__(self, project: Project) -> None:
        self.project, self.branches = project, {branch.id: branch for branch in project.branches.filter(alerts=True)}
        self.lineage = cache(lambda branch_id: load_lineage(self.branches[branch_id]))
        self.upstreams = cache(self._upstreams)
        self.commits = cache(self._commits)
        self.merges = cache(self._merges)
        self.arrives = cache(self._arrives)

    def kin_of(self, branch_ids: set[int]) -> set[int]:
        return {other for other in self.branches if any(self._are_kin(other, each) for each in branch_ids)}

    def _are_kin(self, one: int, other: int) -> bool:
        """Branches side by side take from their upstream, not from each other, so their number costs nothing."""
        lines = self.upstreams(one), self.upstreams(other)
        return one == other or not all(lines) or other in lines[0] or one in lines[1]

    def _upstreams(self, branch_id: int) -> set[int]:
        line: set[int] = set()
        while (branch := self.branches.get(branch_id)) and branch.upstream_id and branch.upstream_id not in line:
            line.add(branch_id := branch.upstream_id)
        return line

    def led_to(self, original: Alert, alert: Alert) -> bool:
        source, target = self.branches[original.series.branch_id], self.branches[alert.series.branch_id]
        if source is target or alert.kind != "step" or alert.withdrawn or not self._are_kin(source.id, target.id):
            return False
        # Where both branches hold the same commit, the upstream's alert is the original, or else the older one.
        is_senior = target.upstream_id == source.id or (source.upstream_id != target.id and original.id < alert.id)
        return self.arrives(
            (source.id, original.previous_revision_id, original.revision_id),
            (target.id, alert.previous_revision_id, alert.revision_id),
            is_senior,
        )

    def _arrives(self, source: tuple[int, int, int], target: tuple[int, int, int], is_senior: bool) -> bool:
        culprits, suspects = self.commits(*source), self.commits(*target)
        if not culprits or not suspects:
            return False
        if _are_picked(culprits, suspects) or self._are_merged(source, target):
            return True
        return is_senior and not _marks(culprits).isdisjoint(_marks(suspects)) and not _are_picked(suspects, culprits)

    def _are_merged(self, source: tuple[int, int, int], target: tuple[int, int, int]) -> bool:
        """Whether the first merge that brought the culprits lies in the target's range."""
        there, here = self.lineage(source[0]), self.lineage(target[0])
        culprit = there.rank(source[2])
        if here.rank(source[2]) != OFF_BRANCH:
            return False
        bringing = [rank for rank, parent in self.merges(target[0]) if there.rank(parent) >= culprit]
        return bool(bringing) and here.rank(target[1]) < min(bringing) <= here.rank(target[2])

    def _commits(self, branch_id: int, previous_id: int, revision_id: int) -> list[Revision]:
        ids = self.lineage(branch_id).between(previous_id, revision_id)
        return list(Revision.objects.filter(id__any=ids).defer("files"))

    def _merges(self, branch_id: int) -> list[tuple[int, int]]:
        """The rank of each merge on a branch, with the id of a commit that it brought in."""
        lineage: Lineage = self.lineage(branch_id)
        merges = self.project.revisions.filter(positions__branch_id=branch_id).exclude(merged="")
        pairs = [(id, name) for id, merged in merges.values_list("id", "merged") for name in merged.split(",")]
        ids = dict(self.project.revisions.filter(name__any={name for _, name in pairs}).values_list("name", "id"))
        return [(lineage.rank(id), ids[name]) for id, name in pairs if name in ids and lineage.rank(id) != OFF_BRANCH]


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
