"""Keeps one summary per range of pushes, as alerts come, move and go."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Count, Q

from alerts.log import log_by_machine
from alerts.models import Alert, AlertStatus, Cause, Summary
from ingest import bulk
from ingest.histories import LAST_ID
from ingest.lineage import NO_COMMITS, OFF_BRANCH, Lineage
from ingest.models import Revision

PLACE = ("kind", "cause", "previous_revision_id", "revision_id")


class Range(NamedTuple):
    """The ranks of the commits that may hold a change. Only ranges of one kind and cause can meet."""

    kind: str
    cause: str
    first: int
    last: int

    def meets(self, other: "Range") -> bool:
        return self.first <= other.last and other.first <= self.last and self[:2] == other[:2]

    def shared_with(self, other: "Range") -> "Range":
        return self._replace(first=max(self.first, other.first), last=min(self.last, other.last))


class Members(NamedTuple):
    """The alerts of one summary that are alike, since a flood has thousands."""

    number: int
    range: Range
    decided: bool


@dataclass(eq=False)
class Group:
    summary_id: int | None
    range: Range
    stored_range: Range | None = None
    touched: bool = False
    is_changed: bool = False
    newcomers: list[Alert] = field(default_factory=list)
    adopted: list[int] = field(default_factory=list)  # Ids of alerts that leave another summary for this one.


def regroup(lineage: Lineage, new: Sequence[Alert], stirred: set[int]) -> set[int]:
    """Stores the `new` alerts in summaries, and sorts out the `stirred` summaries, whose alerts have moved.

    Returns the ids of the summaries that changed. Call it inside the project's lock.
    """
    if not new and not stirred:
        return set()
    arrivals: dict[Range, list[Alert | int]] = defaultdict(list)
    for alert in new:
        arrivals[_range(lineage, alert.kind, alert.cause, alert.previous_revision_id, alert.revision_id)].append(alert)
    groups, strays = _load_groups(lineage, stirred, list(arrivals))
    for range_, alert_id in strays:
        arrivals[range_].append(alert_id)
    # Narrow ranges go first, so that a wide one joins a summary instead of starting a vague one.
    for arrival in sorted(arrivals, key=lambda each: (each.last - each.first, each.first)):
        group = next((group for group in groups if group.range.meets(arrival)), None)
        if group is None:
            groups.append(group := Group(None, arrival))
        group.range, group.is_changed = group.range.shared_with(arrival), True
        group.newcomers += [alert for alert in arrivals[arrival] if isinstance(alert, Alert)]
        group.adopted += [alert for alert in arrivals[arrival] if isinstance(alert, int)]
    changed = [group for group in groups if group.is_changed]
    _save(lineage, changed)
    return stirred | {group.summary_id for group in changed if group.summary_id} | _merge_overlaps(lineage, groups)


def _range(lineage: Lineage, kind: str, cause: str, previous_id: int, revision_id: int) -> Range:
    last = lineage.rank(revision_id)
    return Range(kind, cause, min(lineage.rank(previous_id) + 1, last), last)


def _load_groups(lineage: Lineage, stirred: set[int], new: list[Range]) -> tuple[list[Group], list[tuple[Range, int]]]:
    """The summaries that may be involved, oldest first, and the ranges and ids of alerts that no longer fit theirs."""
    members, inhabited = defaultdict(list), set()
    alike = Alert.objects.live().filter(summary__any=stirred).values_list("summary_id", "decided", "placed", *PLACE)
    for summary_id, decided, placed, *place, count in alike.annotate(Count("id")):
        inhabited.add(summary_id)
        if not placed and (range_ := _range(lineage, *place)).last != OFF_BRANCH:
            members[summary_id].append(Members(count, range_, decided))
    groups, outgrown = [], {}
    ranges = new + [each.range for own in members.values() for each in own]
    later = lineage.revision_ids[min(each.first for each in ranges) :] if ranges else NO_COMMITS
    may_meet = Q(id__any=stirred) | Q(revision_id__gte=int(later.min(initial=LAST_ID)))
    summaries = lineage.branch.summaries.filter(may_meet, merged_into=None).order_by("id")
    for row in summaries.values_list("id", "touched", "withdrawn", *PLACE):
        stored = _range(lineage, *row[3:])
        group = Group(row[0], stored, stored, row[1])
        if own := members.get(row[0]):
            group.range, group.is_changed = _common_range(own, stored), True
            if any(not each.decided and not each.range.meets(group.range) for each in own):
                outgrown[row[0]] = group.range
        is_live = row[0] in inhabited if row[0] in stirred else not row[2]
        if is_live and group.range.last != OFF_BRANCH:
            groups.append(group)
    return groups, _strays(lineage, outgrown) if outgrown else []


def _strays(lineage: Lineage, summary_ranges: dict[int, Range]) -> list[tuple[Range, int]]:
    free = Alert.objects.live().filter(summary__any=summary_ranges, decided=False, placed=False).order_by("id")
    return [
        (range_, id)
        for id, summary_id, *place in free.values_list("id", "summary_id", *PLACE)
        if (range_ := _range(lineage, *place)).last != OFF_BRANCH and not range_.meets(summary_ranges[summary_id])
    ]


def _common_range(members: list[Members], stored: Range) -> Range:
    """The range that suits the most triaged alerts, then the most alerts, then the summary's old place."""
    support: dict[Range, list[int]] = defaultdict(lambda: [0, 0])
    for each in members:
        support[each.range][0] += each.number * each.decided
        support[each.range][1] += each.number

    def merit(spot: Range) -> tuple[int, int, bool]:
        backers = [counts for range_, counts in support.items() if range_.meets(spot)]
        return sum(counts[0] for counts in backers), sum(counts[1] for counts in backers), stored.meets(spot)

    spot = max((range_._replace(first=range_.last) for range_ in sorted(support)), key=merit)
    backing = [range_ for range_ in support if range_.meets(spot)]
    return spot._replace(first=max(each.first for each in backing), last=min(each.last for each in backing))


def _summary(lineage: Lineage, group: Group) -> Summary:
    kind, cause, first, last = group.range
    previous = last if cause == Cause.NO_COMMIT else max(first - 1, 0)
    return Summary(
        id=group.summary_id,
        project=lineage.branch.project,
        branch=lineage.branch,
        kind=kind,
        cause=cause,
        previous_revision_id=int(lineage.revision_ids[previous]),
        revision_id=int(lineage.revision_ids[last]),
    )


def _save(lineage: Lineage, groups: list[Group]) -> None:
    shifted = [_summary(lineage, group) for group in groups if group.summary_id and group.range != group.stored_range]
    bulk.update(shifted, ["kind", "cause", "previous_revision", "revision"])
    _log_ranges(lineage, shifted)
    fresh = [group for group in groups if group.summary_id is None]
    bulk.save_new(summaries := [_summary(lineage, group) for group in fresh])
    for group, summary in zip(fresh, summaries, strict=True):
        group.summary_id = summary.id
    for group in groups:
        assert group.summary_id
        for alert in group.newcomers:
            alert.project_id, alert.summary_id = lineage.branch.project_id, group.summary_id
    bulk.save_new([alert for group in groups for alert in group.newcomers])
    for group in groups:
        if group.adopted:
            Alert.objects.filter(id__any=group.adopted).update(summary_id=group.summary_id)
            copies = Alert.objects.filter(original__any=group.adopted, status=AlertStatus.DOWNSTREAM, decided=False)
            copies.filter(project=lineage.branch.project_id).update(related_summary_id=group.summary_id)


def _log_ranges(lineage: Lineage, summaries: list[Summary]) -> None:
    steps = [summary for summary in summaries if summary.kind == "step"]  # A drift's end moves with each push.
    if steps:
        names = Revision.objects.in_bulk([id for s in steps for id in (s.previous_revision_id, s.revision_id)])
        entries = [(s.id, f"set the range to {names[s.previous_revision_id]}..{names[s.revision_id]}") for s in steps]
        log_by_machine(lineage.branch.project, entries)


def _merge_overlaps(lineage: Lineage, groups: list[Group]) -> set[int]:
    """A summary that has moved onto another's range becomes one with it, unless people have worked on both."""
    heirs: dict[Group, Group] = {}
    for group in groups:
        if group.is_changed and group.stored_range and group not in heirs:
            for other in groups:
                if other is not group and other not in heirs and other.range.meets(group.range):
                    keeper, goner = sorted((group, other), key=lambda each: (not each.touched, each.summary_id))
                    if not goner.touched:
                        keeper.range, heirs[goner] = keeper.range.shared_with(goner.range), keeper
                    if group in heirs:
                        break
    affected = set()
    for goner, keeper in heirs.items():
        assert goner.summary_id and keeper.summary_id
        Alert.objects.filter(summary_id=goner.summary_id).update(summary_id=keeper.summary_id)
        Alert.objects.filter(related_summary_id=goner.summary_id).update(related_summary_id=keeper.summary_id)
        Summary.objects.filter(id=goner.summary_id).update(merged_into_id=keeper.summary_id)
        bulk.update([_summary(lineage, keeper)], ["previous_revision", "revision"])
        log_by_machine(lineage.branch.project, [(keeper.summary_id, f"merged #{goner.summary_id} into this one")])
        affected |= {goner.summary_id, keeper.summary_id}
    return affected
