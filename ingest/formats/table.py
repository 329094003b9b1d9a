"""A whole history in memory, as columns: 16 bytes a point."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ingest.formats import units
from ingest.formats.checks import describe
from ingest.formats.order import Commit, branch_order
from ingest.formats.results import Benchmark, Report, Run
from ingest.formats.source import Notes


class Series(NamedTuple):
    benchmark: Benchmark  # With the unit of its first row, and the direction and alert settings of its last.
    branch: str


class SeriesRows(NamedTuple):
    """One series' points in push order. Reruns share a position, and keep the file's order."""

    series: Series
    number: int  # Its index in `Table.series`.
    rows: NDArray[np.intp]  # Indexes into the table's columns, and keys of its samples and exclusions.
    positions: NDArray[np.int32]  # Indexes into `Table.order(series.branch)`.
    values: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Table:
    format: str
    series: list[Series]
    runs: list[Run]  # Distinct, in order of first appearance, each with its branch filled in.
    commits: list[Run]  # Commits that the file lists apart from any result, likewise.
    series_index: NDArray[np.int32]  # The three columns, in file order.
    run_index: NDArray[np.int32]
    values: NDArray[np.float64]
    samples: dict[int, Sequence[float]]  # By row, for the rows that have any.
    excluded: dict[int, str]
    warnings: list[str]

    @classmethod
    def from_report(cls, report: Report, branch: str = "") -> "Table":
        """Walks the report. `branch` is for the rows that name none."""
        catalogue = _Catalogue()
        runs: dict[Run, int] = {}
        run_numbers: dict[Run, int] = {}
        by_branch: dict[str, dict[Benchmark, tuple[int, str | None]]] = defaultdict(dict)
        series_index, run_index, values = array("i"), array("i"), array("d")
        all_samples: dict[int, Sequence[float]] = {}
        exclusions: dict[int, str] = {}
        last_run, run_number, known = None, 0, by_branch[branch]
        for benchmark, run, value, samples, excluded in report.results:
            if run is not last_run:
                last_run, run_number, known = run, run_numbers.get(run, -1), by_branch[run.branch or branch]
                if run_number < 0:
                    run_number = run_numbers[run] = runs.setdefault(_on_branch(run, branch), len(runs))
            found = known.get(benchmark)
            if found is None:
                found = known[benchmark] = catalogue.add(benchmark, run.branch or branch)
            series_number, other_unit = found
            if other_unit is not None:
                value = units.convert(value, benchmark.unit, other_unit)
                samples = [units.convert(sample, benchmark.unit, other_unit) for sample in samples]
            if samples:
                all_samples[len(values)] = array("d", samples)
            if excluded:
                exclusions[len(values)] = excluded
            series_index.append(series_number)
            run_index.append(run_number)
            values.append(value)
        return cls(
            report.format,
            catalogue.series,
            list(runs),
            [_on_branch(commit, branch) for commit in report.commits],
            np.frombuffer(series_index, np.int32),
            np.frombuffer(run_index, np.int32),
            np.frombuffer(values, np.float64),
            all_samples,
            exclusions,
            report.warnings + catalogue.notes.warnings,
        )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def branches(self) -> list[str]:
        return list(self._orders)

    def order(self, branch: str) -> list[str]:
        """The branch's revisions, oldest first: by parents where given, else by time, else as in the file."""
        return self._orders.get(branch, [])

    @cached_property
    def run_positions(self) -> NDArray[np.int32]:
        """Each run's index in its branch's order, or -1 if a force push took its revision off the branch."""
        places = {branch: {name: i for i, name in enumerate(order)} for branch, order in self._orders.items()}
        return np.array([places[run.branch].get(run.revision, -1) for run in self.runs], np.int32)

    def walk(self) -> Iterator[SeriesRows]:
        """Each series with its points, excluded ones too. Points that are off the branch are left out."""
        for number, rows in enumerate(self.rows_by_series()):
            positions = self.run_positions[self.run_index[rows]]
            order = np.argsort(positions, kind="stable")[np.count_nonzero(positions < 0) :]
            yield SeriesRows(self.series[number], number, rows[order], positions[order], self.values[rows[order]])

    def rows_by_series(self) -> list[NDArray[np.intp]]:
        ends = np.cumsum(np.bincount(self.series_index, minlength=len(self.series)))
        return np.split(np.argsort(self.series_index, kind="stable"), ends)[:-1]

    @cached_property
    def _orders(self) -> dict[str, list[str]]:
        commits: dict[str, dict[str, Commit]] = defaultdict(dict)
        for run in self._arrivals():
            parent, time = run.parent, run.time.timestamp() if run.time else None
            if known := commits[run.branch].get(run.revision):
                # The earliest time stands, since a later one is that of a rerun.
                times = [moment for moment in (known.time, time) if moment is not None]
                parent, time = known.parent or parent, min(times, default=None)
            commits[run.branch][run.revision] = Commit(run.revision, parent, time, (known or run).abandoned)
        # A harness's own file may name no revision, and its results then stand alone at the start.
        return {
            branch: [""] * ("" in named) + branch_order([commit for commit in named.values() if commit.name])
            for branch, named in commits.items()
        }

    def _arrivals(self) -> list[Run]:
        """Commits and runs in file order.

        A file that lists one benchmark after another may first name an early revision late, where the first
        benchmark did not run on it. So the order within each series counts before that of first appearance.
        """
        runs = [*self.commits, *self.runs]
        if len(runs) == 1 or all(run.time for run in runs):
            return runs
        numbers: dict[tuple[str, str], int] = {}
        revision_of = np.array([numbers.setdefault((run.branch, run.revision), len(numbers)) for run in runs], np.intp)
        listed, measured = revision_of[: len(self.commits)], revision_of[len(self.commits) :]
        if set(listed.tolist()) >= set(measured.tolist()):
            return runs
        sequences = [listed, *(measured[self.run_index[rows]] for rows in self.rows_by_series())]
        ranks = _merge_orders(sequences, len(numbers))
        return [runs[index] for index in np.argsort(ranks[revision_of], kind="stable")]


def _merge_orders(sequences: list[NDArray[np.intp]], count: int) -> NDArray[np.intp]:
    """Ranks the numbers below `count` to agree with every sequence, lowest first. As they are, if that cannot be."""
    if all((sequence[1:] >= sequence[:-1]).all() for sequence in sequences):
        return np.arange(count)
    followers: dict[int, set[int]] = defaultdict(set)
    waits = [0] * count
    for sequence in sequences:
        firsts = list(dict.fromkeys(sequence.tolist()))  # A later repeat is a rerun.
        for earlier, later in pairwise(firsts):
            waits[later] += later not in followers[earlier]
            followers[earlier].add(later)
    ready, order = [number for number in range(count) if not waits[number]], []
    while ready:
        order.append(heapq.heappop(ready))
        for later in followers[order[-1]]:
            waits[later] -= 1
            if not waits[later]:
                heapq.heappush(ready, later)
    return np.argsort(order) if len(order) == count else np.arange(count)


def _on_branch(run: Run, branch: str) -> Run:
    return run if run.branch or not branch else run._replace(branch=branch)


class _Catalogue:
    """The series met so far."""

    def __init__(self) -> None:
        self.series: list[Series] = []
        self.notes = Notes()
        self._numbers: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)

    def add(self, benchmark: Benchmark, branch: str) -> tuple[int, str | None]:
        """The number of the benchmark's series, and the series' unit if values must be converted to it."""
        kinds = self._numbers[benchmark.name, benchmark.metric, benchmark.platform, benchmark.options, branch]
        number = kinds.setdefault(units.kind_of(benchmark.unit), len(self.series))
        if number == len(self.series):
            self.series.append(Series(benchmark, branch))
            if len(kinds) > 1:
                first_unit = self.series[next(iter(kinds.values()))].benchmark.unit
                self.notes.warn(
                    f"{describe(benchmark)} starts a new series: {benchmark.unit!r} does not convert to {first_unit!r}."
                )
            return number, None
        unit, alerting = self.series[number].benchmark.unit, benchmark.alerting
        if alerting.absolute and alerting.threshold:
            alerting = alerting._replace(threshold=units.convert(alerting.threshold, benchmark.unit, unit))
        self.series[number] = Series(benchmark._replace(unit=unit, alerting=alerting), branch)
        return number, None if units.factor(benchmark.unit, unit) == 1 else unit
