"""The x axis: the commits of one or more branches in one order. Clocks label it, and never reorder a branch."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ingest import bulk
from ingest.arrays import Floats, Ints
from ingest.lineage import OFF_BRANCH, Lineage
from ingest.models import Position, Revision

DAY = 86_400
NO_TIME = -1.0


@dataclass(frozen=True)
class Timeline:
    """A commit's place is its index in these arrays. Times are seconds since 1970."""

    commits: Lineage
    times: Floats  # NaN where a commit has no time, or one that cannot be right.
    clock: Floats  # Never falls and has no holes, so that a range of days is a range of places.

    def __len__(self) -> int:
        return len(self.clock)

    def places(self, revision_ids: Sequence[int] | Ints) -> Ints:
        return self.commits.ranks(revision_ids)

    @property
    def is_dated(self) -> bool:
        return bool(2 * np.isfinite(self.times).sum() >= len(self))


def load_timeline(lineages: Sequence[Lineage]) -> Timeline:
    rows = _load_times(lineages)
    stored = Lineage(lineages[0].branch, rows["id"].astype(np.int64))
    timelines = []
    for lineage in lineages:
        own = rows[stored.ranks(lineage.revision_ids)]
        timelines.append(Timeline(lineage, *repair_clock(own["time"], own["received"])))
    merged, *others = sorted(timelines, key=len, reverse=True)
    for other in others:
        merged = _merge(merged, other)
    return merged


def repair_clock(times: Floats, received: Floats) -> tuple[Floats, Floats]:
    """Believes the most times that agree with the commits' order. A commit without one counts from its arrival."""
    is_possible = (times > 0) & (times <= received + DAY)
    claimed = np.where(is_possible, times, received)
    believed = _longest_rise(claimed)
    clock = np.maximum.accumulate(np.where(believed, claimed, claimed[believed].min(initial=np.inf)))
    # Rebased and merged commits are often a little out of order, and their times are still worth showing.
    return np.where(is_possible & (np.abs(times - clock) <= DAY), times, np.nan), clock


def _longest_rise(values: Floats) -> np.ndarray:
    """A mask of the longest subsequence that never falls."""
    if np.all(values[1:] >= values[:-1]):
        return np.ones(len(values), dtype=bool)
    ends: list[float] = []
    lengths = []
    for value in values.tolist():
        length = bisect_right(ends, value)
        ends[length : length + 1] = [value]
        lengths.append(length)
    kept, wanted = np.zeros(len(values), dtype=bool), len(ends) - 1
    for index in reversed(range(len(values))):
        if lengths[index] == wanted:
            kept[index], wanted = True, wanted - 1
    return kept


def _merge(base: Timeline, other: Timeline) -> Timeline:
    """Puts each commit that only `other` has between its shared neighbours: by time, or else abreast from the fork."""
    places, steps = base.places(other.commits.revision_ids), np.arange(len(other))
    is_new = places == OFF_BRANCH
    earliest = np.maximum.accumulate(places) + 1
    latest = np.minimum.accumulate(np.where(is_new, len(base), places)[::-1])[::-1]
    if base.is_dated and other.is_dated:
        wanted = base.clock.searchsorted(other.clock, side="right")
    else:
        wanted = earliest + steps - np.maximum.accumulate(np.where(is_new, -1, steps))
    at = np.maximum.accumulate(np.clip(wanted, earliest, latest)[is_new])
    ids = np.insert(base.commits.revision_ids, at, other.commits.revision_ids[is_new])
    clock = np.insert(base.clock, at, other.clock[is_new])
    times = np.insert(base.times, at, other.times[is_new])
    return Timeline(Lineage(base.commits.branch, ids), times, np.maximum.accumulate(clock))


def _load_times(lineages: Sequence[Lineage]) -> np.ndarray:
    branch_ids = {each.branch.id for lineage in lineages for each in lineage.chain}
    seconds = "date_part('epoch', {})" if bulk.on_postgresql() else f"round((julianday({{}}) - 2440587.5) * {DAY})"
    return bulk.fetch_array(
        f"""
        SELECT revision_id, coalesce({seconds.format("time")}, {NO_TIME}), {seconds.format("received")}
        FROM {Position._meta.db_table} JOIN {Revision._meta.db_table} revision ON revision.id = revision_id
        WHERE branch_id IN ({", ".join(f"{id:d}" for id in branch_ids)})
        """,
        [("id", "i4"), ("time", "f8"), ("received", "f8")],
    )
