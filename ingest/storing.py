"""Writes a table of results to the database, for uploads and imports alike."""

from array import array
from collections import defaultdict
from typing import Any

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from ingest import bulk
from ingest.branches import get_branch
from ingest.commits import Commit, Placed, record_commits
from ingest.formats import limits, units
from ingest.formats.table import Table
from ingest.histories import LAST_ID, fetch_rows
from ingest.models import Exclusion, Point, Project, Run
from ingest.pending import THE_END, owe_analysis
from ingest.positions import abandon
from ingest.series import Stored, resolve_series

Rows = NDArray[np.intp]


class BranchWriter:
    """Stores the part of a table that is on one branch. Make it and call it inside the project's lock.

    An import calls `write` for a few series at a time, so that uploads can get the lock in between.
    """

    def __init__(self, project: Project, table: Table, branch_name: str, imported: bool) -> None:
        self.table, self.imported = table, imported
        self.branch = get_branch(project, branch_name)
        self.warnings: list[str] = []
        is_new = not self.branch.arrivals
        placed = record_commits(self.branch, self._commits())
        if is_new and (names := {run.revision for run in table.commits if run.abandoned and run.branch == branch_name}):
            abandon(self.branch, {placed[name].name for name in names})
        places = [placed[run.revision] if run.branch == branch_name else (0, None) for run in table.runs]
        self.revision_ids = np.array([place[0] for place in places], np.int64)
        indexes = [placed[run.revision].index_on_branch for run in table.runs if run.branch == branch_name]
        # A dropped commit may live on in a branch downstream, and between an import's writes the commits can move.
        known = [index for index in indexes if index is not None]
        is_pinned_down = known and known == indexes and not imported
        self.changed = (min(known), max(known)) if is_pinned_down else (0, THE_END)
        if not imported:
            self.warnings += self._off_branch_warnings(placed)
        self.run_ids: dict[tuple[int, str, int], int] = {}

    def _off_branch_warnings(self, placed: dict[str, Placed]) -> list[str]:
        measured = dict.fromkeys(run.revision for run in self.table.runs if run.branch == self.branch.name)
        return [
            f"{name} is stored, but is not in the history of {self.branch}, which took another side at a fork. "
            "If this side is the right one, name it as the branch's head."
            for name in measured
            if placed[name].index_on_branch is None
        ][: limits.MAX_WARNINGS]

    def _commits(self) -> list[Commit]:
        rank = {name: rank for rank, name in enumerate(self.table.order(self.branch.name))}
        mentions = [run for run in (*self.table.commits, *self.table.runs) if run.branch == self.branch.name]
        return [
            Commit(run.revision, run.parent, run.time, run.author, run.message, list(run.files) or None)
            for run in sorted(mentions, key=lambda run: rank.get(run.revision, -1))
        ]

    def write(self, rows: Rows) -> int:
        """Stores these rows of the table, which are in file order, and returns how many points were new."""
        table = self.table
        numbers, firsts, which = np.unique(table.series_index[rows], return_index=True, return_inverse=True)
        benchmarks = [table.series[number].benchmark for number in numbers.tolist()]
        suites = [table.runs[run].suite for run in table.run_index[rows[firsts]].tolist()]
        stored = resolve_series(self.branch, benchmarks, suites, self.warnings, redescribe=not self.imported)
        series_ids = np.array([each.id for each in stored], np.int64)[which]
        values, samples = self._converted(rows, which, [benchmark.unit for benchmark in benchmarks], stored)
        revision_ids = self.revision_ids[table.run_index[rows]]
        new = _not_yet_stored(series_ids, revision_ids, values) if self.imported else np.arange(len(rows))
        if not len(new):
            return 0
        platforms, platform_numbers = np.unique(
            np.array([each.platform for each in benchmarks], object), return_inverse=True
        )
        run_ids = self._runs(rows[new], series_ids[new], platforms.tolist(), platform_numbers[which[new]])
        order = np.argsort(series_ids[new], kind="stable")  # The index is filled from one end to the other.
        new, run_ids = new[order], run_ids[order]
        bulk.insert(
            Point,
            len(new),
            series_id=series_ids[new].tolist(),
            revision_id=revision_ids[new].tolist(),
            run_id=run_ids.tolist(),
            value=values[new].tolist(),
            packed_samples=[samples.get(row) for row in rows[new].tolist()] if samples else None,
        )
        self._exclude(rows[new], series_ids[new], run_ids)
        owe_analysis(np.unique(series_ids[new]).tolist(), *self.changed)
        return len(new)

    def _converted(
        self, rows: Rows, which: Rows, given_units: list[str], stored: list[Stored]
    ) -> tuple[NDArray[np.float64], dict[int, bytes]]:
        """The rows' values, and their packed samples by row, in the units of their series."""
        values, given = self.table.values[rows], self.table.samples
        samples = {row: given[row] for row in rows.tolist() if row in given} if given else {}
        differs = np.array([unit != series.unit for unit, series in zip(given_units, stored, strict=True)])
        for at in np.flatnonzero(differs[which]).tolist():
            row, from_to = int(rows[at]), (given_units[which[at]], stored[which[at]].unit)
            values[at] = units.convert(float(values[at]), *from_to)
            if row in samples:
                samples[row] = [units.convert(sample, *from_to) for sample in samples[row]]
        return values, {row: array("d", each).tobytes() for row, each in samples.items()}

    def _runs(self, rows: Rows, series_ids: NDArray[Any], platforms: list[str], platform_numbers: Rows) -> NDArray[Any]:
        """Each row's run id. A series that the file repeats in one run was rerun, and the repeat gets a run too."""
        run_numbers = self.table.run_index[rows].astype(np.int64)
        attempts = _occurrences(series_ids, run_numbers)
        combined = (run_numbers * len(platforms) + platform_numbers) * (attempts.max() + 1) + attempts
        _, firsts, which = np.unique(combined, return_index=True, return_inverse=True)
        keys = [(int(run_numbers[at]), platforms[platform_numbers[at]], int(attempts[at])) for at in firsts.tolist()]
        new = [keys[at] for at in np.argsort(firsts).tolist() if keys[at] not in self.run_ids]
        self.run_ids |= zip(new, self._create_runs([key[0] for key in new], [key[1] for key in new]), strict=True)
        return np.array([self.run_ids[key] for key in keys], np.int64)[which]

    def _create_runs(self, numbers: list[int], platforms: list[str]) -> list[int]:
        runs = [self.table.runs[number] for number in numbers]
        return bulk.create(
            Run,
            len(runs),
            branch_id=self.branch.id,
            revision_id=self.revision_ids[numbers].tolist(),
            platform=platforms,
            tools=[dict(run.tools) for run in runs],
            imported=self.imported,
            received=timezone.now(),
            **{field: [getattr(run, field) for run in runs] for field in ("suite", "label", "job_url", "machine")},
        )

    def _exclude(self, rows: Rows, series_ids: NDArray[Any], run_ids: NDArray[Any]) -> None:
        if reasons := self.table.excluded:
            marked = np.isin(rows, list(reasons))
            columns = {"series_id": series_ids[marked].tolist(), "run_id": run_ids[marked].tolist()}
            bulk.insert(Exclusion, int(marked.sum()), reason=[reasons[row] for row in rows[marked].tolist()], **columns)


def series_numbers_by_branch(table: Table) -> dict[str, list[int]]:
    """Includes the branches of which the table has only commits."""
    numbers: dict[str, list[int]] = defaultdict(list, {branch: [] for branch in table.branches})
    for number, series in enumerate(table.series):
        numbers[series.branch].append(number)
    return numbers


def _occurrences(*columns: NDArray[Any]) -> NDArray[np.int64]:
    """For each row, how many earlier rows equal it."""
    order = np.lexsort(columns)
    starts_group = np.zeros(len(order), bool)
    for column in columns:
        starts_group[1:] |= column[order][1:] != column[order][:-1]
    places = np.arange(len(order))
    counts = np.empty(len(order), np.int64)
    counts[order] = places - np.maximum.accumulate(np.where(starts_group, places, 0))
    return counts


def _not_yet_stored(series_ids: NDArray[Any], revision_ids: NDArray[Any], values: NDArray[Any]) -> Rows:
    """The rows beyond those that the database holds. A value that a commit has twice is stored twice, and no more."""
    old = fetch_rows(dict.fromkeys(np.unique(series_ids).tolist(), (0, LAST_ID)))
    if not len(old):
        return np.arange(len(values))
    known, given = (old["series"], old["revision"], old["value"]), (series_ids, revision_ids, values)
    pairs = [*zip(known, given, strict=True), (_occurrences(*known), _occurrences(*given))]
    both = [np.concatenate(pair) for pair in pairs]
    return np.flatnonzero(_occurrences(*both)[len(old) :] == 0)
