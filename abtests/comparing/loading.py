"""Loads the runs of a revision, and those that lead up to a base, for all series at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abtests.comparing.places import Line, Place, load_line, standing
from abtests.stats.against_history import PUSHES
from ingest.arrays import Floats, Ints
from ingest.formats import units
from ingest.histories import load_points
from ingest.lineage import Lineage
from ingest.models import Branch, Position, Run, Series

LATER_PUSHES = 4
DEEPEST = 1000  # Commits, for the series that run seldom.


class Runs(NamedTuple):
    """A series' runs in commit order. The base's push is 0, and those before it are negative."""

    series: Series
    pushes: Ints
    machines: Ints  # Indexes into `Stretch.machines`.
    values: Floats


@dataclass(frozen=True)
class Stretch:
    runs: dict[int, Runs]  # By series key.
    machines: list[str]  # Sorted.
    revision_ids: dict[int, int]  # By push.
    jobs: dict[tuple[str, str], int]  # The last push, up to the base, on which each suite and platform ran.


SeriesOf = Callable[[Branch], list[Series]]


def load_series(branch: Branch) -> list[Series]:
    return list(Series.objects.filter(branch=branch))  # `branch.series` takes half as long again, to link each.


def load_revision(place: Place, series_of: SeriesOf = load_series) -> Stretch:
    return _load({place.revision.id: (0, place.branch)}, [place.branch], series_of)


class Past:
    """The measured commits around a base. Where branches share one, it counts with the results of the nearest."""

    def __init__(self, base: Place, without: Place) -> None:
        line = load_line(base)
        ids = np.concatenate([line.ancestors[-DEEPEST:], line.later[: 10 * LATER_PUSHES]]).tolist()
        pushes = {revision_id: at - min(len(line.ancestors), DEEPEST) + 1 for at, revision_id in enumerate(ids)}
        self.branches = _branches(line, ids)
        measured = Run.objects.filter(branch__in=self.branches, revision__any=ids)
        ran = set(measured.values_list("branch_id", "revision_id").distinct())
        if without != base:  # The new side may lie among them, and is no part of what it is judged by.
            ran.discard((without.branch.id, without.revision.id))
        sources = {}
        for revision_id in ids:
            if branch := next((each for each in self.branches if (each.id, revision_id) in ran), None):
                sources[revision_id] = (pushes[revision_id], branch)
        self.earlier = [item for item in sources.items() if item[1][0] <= 0]
        self.later = [item for item in sources.items() if item[1][0] > 0][:LATER_PUSHES]

    @property
    def has_base(self) -> bool:
        return bool(self.earlier) and self.earlier[-1][1][0] == 0

    def deeper_machines(self) -> set[str]:
        """The models that ran before the recent commits."""
        older = [revision_id for revision_id, _ in self.earlier[:-PUSHES]]
        runs = Run.objects.filter(branch__in=self.branches, revision__any=older)
        return set(runs.values_list("machine", flat=True).distinct())

    def recent(self, series_of: SeriesOf) -> Stretch:
        return _load(dict(self.earlier[-PUSHES:] + self.later), self.branches, series_of)

    def whole(self, series_of: SeriesOf) -> Stretch:
        return _load(dict(self.earlier + self.later), self.branches, series_of)


def _branches(line: Line, revision_ids: list[int]) -> list[Branch]:
    """A branch often lists commits that were only measured on the one that it came from."""
    holders = Position.objects.filter(revision__any=revision_ids[:: max(1, len(revision_ids) // 50)])
    others = Branch.objects.filter(id__in=holders.values("branch"), pull_request=None)
    return list(dict.fromkeys([*line.branches, *sorted(others, key=standing)[:3]]))


def _load(sources: dict[int, tuple[int, Branch]], branches: list[Branch], series_of: SeriesOf) -> Stretch:
    """`sources` has the push and the branch of each revision id, in commit order."""
    found = Run.objects.filter(branch__in=branches, revision__any=sources).order_by("id")
    rows = found.values_list("id", "machine", "suite", "platform", "revision_id", "branch_id")
    described = [row for row in rows if sources[row[4]][1].id == row[5]]
    run_ids = np.array([row[0] for row in described], np.int64)
    machines, numbers = np.unique(np.array([row[1] for row in described], object), return_inverse=True)
    jobs: dict[tuple[str, str], int] = {}
    for _, _, suite, platform, revision_id, _ in described:
        if (push := sources[revision_id][0]) <= 0:
            jobs[suite, platform] = max(push, jobs.get((suite, platform), push))
    runs: dict[int, Runs] = {}
    for branch in branches:
        if not (own := {revision_id: push for revision_id, (push, source) in sources.items() if source == branch}):
            continue
        series = series_of(branch)
        loaded = load_points(Lineage(branch, np.array(list(own))), series, with_upstream=False) if series else {}
        pushes = np.array(list(own.values()))
        for each in series:
            if len(points := loaded[each.id]):
                # Clipped, since a run may have arrived between the two queries.
                on = numbers.take(run_ids.searchsorted(points.runs), mode="clip")
                more = Runs(each, pushes[points.ranks], on, points.values)
                runs[each.key] = _joined(runs[each.key], more) if each.key in runs else more
    return Stretch(runs, machines.tolist(), {push: revision_id for revision_id, (push, _) in sources.items()}, jobs)


def _joined(nearer: Runs, further: Runs) -> Runs:
    further = further._replace(values=further.values * units.factor(further.series.unit, nearer.series.unit))
    pushes, machines, values = (np.concatenate(pair) for pair in zip(further[1:], nearer[1:], strict=True))
    order = np.argsort(pushes, kind="stable")
    return Runs(nearer.series, pushes[order], machines[order], values[order])
