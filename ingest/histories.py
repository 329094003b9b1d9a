"""Loads the points of many series at once, in commit order, with a fixed number of queries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingest import bulk
from ingest.arrays import Ints
from ingest.formats import units
from ingest.lineage import Lineage
from ingest.models import Exclusion, Point, Run, Series

COLUMNS = [("series", "i4"), ("revision", "i4"), ("run", "i4"), ("value", "f8")]
LAST_ID = 2**31 - 1


@dataclass(frozen=True)
class Points:
    """A series' points: oldest push first, and within a push in order of arrival."""

    ranks: Ints  # In the lineage.
    runs: Ints
    values: NDArray[np.float64]
    inherited: int = 0  # How many of the first points were measured upstream.

    def __len__(self) -> int:
        return len(self.values)


def load_points(
    lineage: Lineage,
    series: Sequence[Series],
    from_ranks: Mapping[int, int] | None = None,
    *,
    stop_ranks: Mapping[int, int] | None = None,
    with_excluded: bool = False,
    with_upstream: bool = True,
) -> dict[int, Points]:
    """The points of series of one branch, by id, each from its entry in `from_ranks` up to that in `stop_ranks`.

    Before a series' first own point stand those of its twins upstream, so that a new branch has a baseline.
    """
    starts = {each.id: (from_ranks or {}).get(each.id, 0) for each in series}
    stops = {each.id: (stop_ranks or {}).get(each.id, len(lineage.revision_ids)) for each in series}
    points = _load(lineage, {id: range(starts[id], stops[id]) for id in starts}, with_excluded)
    heirs, shared = {each.key: each for each in series if with_upstream}, lineage.shared
    sources = {key: heir.id for key, heir in heirs.items()}  # The series that gave each its earliest points so far.
    for below, above in pairwise(lineage.chain):
        shared = min(shared, below.shared)
        wanted = {key: range(starts[heir.id], min(stops[heir.id], shared)) for key, heir in heirs.items()}
        # A series inherits only before its very first point, which may lie before the start.
        gaps = {
            sources[key]: range(below.inherited, ranks.start)
            for key, ranks in wanted.items()
            if ranks and key in sources and ranks.start > below.inherited
            if ranks.start not in points[heirs[key].id].ranks[:1]
        }
        before = _load(lineage, gaps, with_excluded) if gaps else {}
        if not (heirs := {key: heirs[key] for key in heirs if wanted[key] and not before.get(sources.get(key, 0))}):
            break
        twins = list(Series.objects.filter(branch=above.branch, key__any=heirs))
        earlier = _load(lineage, {twin.id: wanted[twin.key] for twin in twins}, with_excluded)
        for twin in twins:
            heir = heirs[twin.key]
            points[heir.id] = _prefixed(points[heir.id], earlier[twin.id], units.factor(twin.unit, heir.unit))
        sources = {twin.key: twin.id for twin in twins}
    return points


def machine_numbers(run_ids: Ints) -> Ints:
    """A number for each run, shared by the runs on one machine model."""
    distinct, inverse = np.unique(run_ids, return_inverse=True)
    named = dict(Run.objects.filter(id__any=distinct.tolist()).exclude(machine="").values_list("id", "machine"))
    _, numbers = np.unique([named.get(run_id, "") for run_id in distinct.tolist()], return_inverse=True)
    return numbers[inverse]


def fetch_rows(bounds: Mapping[int, tuple[int, int]]) -> NDArray[Any]:
    """The COLUMNS of each series' points, between a lowest and a highest revision id, in no order."""
    if not bounds:
        return np.empty(0, dtype=COLUMNS)
    wanted = bulk.as_table([(series_id, low, high) for series_id, (low, high) in bounds.items()])
    return bulk.fetch_array(
        f"""
        WITH wanted(id, low, high) AS ({wanted})
        SELECT series_id, revision_id, run_id, value FROM wanted CROSS JOIN {Point._meta.db_table}
        WHERE series_id = wanted.id AND revision_id BETWEEN low AND high
        """,
        COLUMNS,
    )


def _load(lineage: Lineage, wanted: dict[int, range], with_excluded: bool) -> dict[int, Points]:
    # Revision ids mostly rise with rank, so bounds on them let the index skip the other points.
    end = min(len(lineage.revision_ids), max((ranks.stop for ranks in wanted.values()), default=0))
    reachable = lineage.revision_ids[:end]
    starts, stops = (np.array([getattr(r, edge) for r in wanted.values()], np.int64) for edge in ("start", "stop"))
    lowest = np.append(np.minimum.accumulate(reachable[::-1])[::-1], LAST_ID)[np.minimum(starts, end)]
    highest = np.append(0, np.maximum.accumulate(reachable))[np.minimum(stops, end)]
    rows = fetch_rows(dict(zip(wanted, zip(lowest.tolist(), highest.tolist(), strict=True), strict=True)))
    if not with_excluded:
        excluded = list(Exclusion.objects.filter(series__any=wanted).values_list("series_id", "run_id"))
        if excluded:
            rows = rows[~np.isin(_pair(rows["series"], rows["run"]), _pair(*np.array(excluded).T))]
    ranks = lineage.ranks(rows["revision"])
    places = _pair(rows["series"], ranks + 1)  # Points that are off the branch sort first, and are skipped.
    order = np.lexsort((rows["run"], places))
    places, ranks, runs, values = places[order], ranks[order], rows["run"][order].astype(np.int64), rows["value"][order]
    ids = np.array(list(wanted))
    firsts, lasts = (np.searchsorted(places, _pair(ids, edges + 1)).tolist() for edges in (starts, stops))
    return {id: Points(ranks[a:b], runs[a:b], values[a:b]) for id, a, b in zip(wanted, firsts, lasts, strict=True)}


def _pair(high: Any, low: Any) -> Ints:
    return (high.astype(np.int64) << 32) + low.astype(np.int64)


def _prefixed(own: Points, earlier: Points, factor: float) -> Points:
    count = int(np.searchsorted(earlier.ranks, own.ranks[0])) if len(own) else len(earlier)
    return Points(
        np.concatenate([earlier.ranks[:count], own.ranks]),
        np.concatenate([earlier.runs[:count], own.runs]),
        np.concatenate([earlier.values[:count] * factor, own.values]),
        count + own.inherited,
    )
