"""A history in CSV: long (a row per result) or wide (a row per run, a column per benchmark)."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

from ingest.errors import InputError
from ingest.formats import limits, units
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source
from ingest.formats.spreadsheet import records
from ingest.formats.spreadsheet.dates import Dates, is_count
from ingest.formats.spreadsheet.header import ALERTING_COLUMNS, BENCHMARK_COLUMNS, RUN_COLUMNS, find_header, rows_of
from ingest.formats.spreadsheet.numbers import Numbers
from ingest.formats.spreadsheet.text import unescape

NAME = "csv"
LOOKS_LIKE = "a header with `revision,benchmark,value`, or with `revision` or `time` and a column per benchmark"
EVIDENCE = Evidence.HEADER

_UNIT_IN_TITLE = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]$")
# In a wide file, these are benchmarks when they hold numbers.
_MAYBE_MEASURED = {*ALERTING_COLUMNS, "value", "samples", "excluded", "files", "tools", "metric", "benchmark"}


def recognises(source: Source) -> bool:
    return source.json is None and not source.json_fault and find_header(source.head) is not None


def read(source: Source) -> Iterator[Result]:
    return _Sheet(source).results()


class _Sheet:
    def __init__(self, source: Source) -> None:
        header = find_header(source.head)
        assert header
        self.source, self.header = source, header
        self.roles = dict(header.roles)
        self.width = len(header.titles)
        self.clean = unescape if header.is_export else lambda cell: unescape(cell.strip())
        self.is_long = self.roles.keys() >= {"benchmark", "value"}
        measured = [self.roles["value"]] if self.is_long else self._measured_columns()
        self.measured = measured
        self.dates = Dates(lambda: _cells(self._rows(), [self.roles["time"]]))
        self.numbers = Numbers(
            _cells(header.first_rows, measured), lambda: _cells(self._rows(), measured), header.delimiter
        )
        self.rows = self._rows(report_progress=True)

    def _rows(self, report_progress: bool = False) -> Any:
        lines = self.source.lines(self.header.delimiter, report_progress)
        return rows_of(islice(lines, self.header.lines_above + 1, None), self.header.delimiter)

    @property
    def line(self) -> int:
        return self.header.lines_above + 1 + self.rows.line_num

    def _measured_columns(self) -> list[int]:
        """The columns of a wide file that may be benchmarks."""
        for role, index in list(self.roles.items()):
            cells = list(filter(None, _cells(self.header.first_rows[:50], [index])))
            is_duration = role == "time" and "revision" in self.roles and cells and all(map(is_count, cells))
            if is_duration or (role in _MAYBE_MEASURED and any(map(is_count, cells))):
                del self.roles[role]
        if "value" in self.header.roles and "benchmark" not in self.header.roles and self.width > len(self.roles) + 1:
            self.source.warn("There is a `value` column but no `benchmark` column, so each column is a benchmark.")
        taken = set(self.roles.values())
        return [index for index, title in enumerate(self.header.titles) if title and index not in taken]

    def results(self) -> Iterator[Result]:
        titles = Counter(title if not self.is_long else title.lower() for title in self.header.titles)
        for index in (*self.roles.values(), *self.measured):
            if titles[(title := self.header.titles[index]).lower() if self.is_long else self.header.titles[index]] > 1:
                raise InputError(f"Line {self.line}: two columns are named {title[:60]!r}.")
        try:
            yield from self._long() if self.is_long else self._wide()
        except (ValueError, csv.Error) as error:
            raise InputError(f"Line {self.line}, {error}.") from error

    def _fit(self, row: list[str]) -> bool:
        """Brings a row to the header's width. False for a row that holds no data."""
        if not "".join(row).strip() or (row[0].startswith("#") and not "".join(row[1:]).strip()):
            return False
        if "".join(row[self.width :]).strip():
            if row[0].startswith("#"):
                return False
            raise ValueError(
                f"{len(row)} cells under a header of {self.width}; quote a cell that holds {self.header.delimiter!r}"
            )
        if len(row) < self.width and any("\n" in cell for cell in row):
            raise ValueError("a quote on this or an earlier line is never closed")
        row[:] = (row + [""] * self.width)[: self.width]
        return True

    def _is_filler(self, row: list[str]) -> bool:
        """An empty row, a comment, or the header again where files were joined."""
        return not self._fit(row) or [cell.strip(" \ufeff") for cell in row] == self.header.titles

    def _key(self, columns: Iterable[str]) -> Callable[[list[str]], object]:
        indexes = [self.roles[column] for column in columns if column in self.roles]
        return itemgetter(*indexes) if indexes else lambda _: None

    def _named(self, row: list[str], columns: Iterable[str]) -> records.Cells:
        roles, clean = self.roles, self.clean
        return {column: text for column in columns if column in roles and (text := clean(row[roles[column]]))}

    def _run(self, row: list[str]) -> Run:
        run = records.run_of(self._named(row, RUN_COLUMNS), self.dates)
        if not run.revision and self.roles.keys() & {"revision", "time"} and not self.header.is_export:
            raise ValueError(f"column {'revision' if 'revision' in self.roles else 'time'}: the cell is empty")
        return run

    def _number(self, row: list[str], index: int) -> float:
        try:
            return self.numbers.parse(row[index])
        except ValueError as error:
            raise ValueError(f"column {self.header.titles[index][:60]}: {error}") from error

    def _long(self) -> Iterator[Result]:
        benchmark_columns = (*BENCHMARK_COLUMNS, *ALERTING_COLUMNS)
        benchmark_key, run_key = self._key(benchmark_columns), self._key(RUN_COLUMNS)
        benchmarks: dict[object, Benchmark] = {}
        runs: dict[object, Run] = {}
        width, number, at_value = self.width, self.numbers.quick, self.roles["value"]
        at_samples, at_excluded = self.roles.get("samples"), self.roles.get("excluded")
        unit, new = _unit_in(self.header.titles[at_value]), tuple.__new__
        if unused := [title for i, title in enumerate(self.header.titles) if title and i not in self.roles.values()]:
            self.source.warn(f"These columns are not used: {', '.join(unused)}.")
        for row in self.rows:
            if len(row) != width and not self._fit(row):
                continue
            try:
                value = number(row[at_value])
            except ValueError:
                if self._is_filler(row) or self._keep_commit(row):
                    continue
                value = self._number(row, at_value)
            if value != value:
                self.source.warn(f"Line {self.line}: {row[self.roles['benchmark']]} is left out: it has no value.")
                continue
            benchmark = benchmarks.get(key := benchmark_key(row))
            if benchmark is None:
                benchmark = benchmarks[key] = records.benchmark_of({"unit": unit} | self._named(row, benchmark_columns))
                if not benchmark.name:
                    raise ValueError("column benchmark: the cell is empty")
            run = runs.get(key := run_key(row))
            if run is None:
                run = runs[key] = self._run(row)
            samples = () if at_samples is None or not row[at_samples] else _samples(row[at_samples])
            excluded = "" if at_excluded is None else row[at_excluded] and self.clean(row[at_excluded])
            yield new(Result, (benchmark, run, value, samples, excluded))  # Twice as quick as Result(…).

    def _keep_commit(self, row: list[str]) -> bool:
        """A row with neither benchmark nor value lists a commit."""
        if row[self.roles["benchmark"]].strip() or row[self.roles["value"]].strip():
            return False
        self.source.notes.commits.append(self._run(row))
        limits.enforce(len(self.source.notes.commits), self.source.limits.results, "commits")
        return True

    def _wide(self) -> Iterator[Result]:
        columns = self._numeric_columns()
        shared_key = self._key(BENCHMARK_COLUMNS)
        known: dict[object, dict[int, Benchmark]] = {}
        number, new = self.numbers.quick, tuple.__new__
        for row in self.rows:
            if self._is_filler(row):
                continue
            run, benchmarks, has_results = self._run(row), known.setdefault(shared_key(row), {}), False
            for index in columns:
                if not row[index]:
                    continue
                try:
                    value = number(row[index])
                except ValueError:
                    value = self._number(row, index)
                benchmark = benchmarks.get(index) or benchmarks.setdefault(index, self._wide_benchmark(row, index))
                has_results = True
                yield new(Result, (benchmark, run, value, (), ""))
            if not has_results:
                self.source.notes.commits.append(run)

    def _wide_benchmark(self, row: list[str], index: int) -> Benchmark:
        title = unescape(self.header.titles[index])
        cells = {"unit": _unit_in(title), "benchmark": title} | self._named(
            row, (*BENCHMARK_COLUMNS, *ALERTING_COLUMNS)
        )
        if "benchmark" in self.roles:  # A row per benchmark, and a column per metric.
            cells["metric"] = title
        return records.benchmark_of(cells)

    def _numeric_columns(self) -> list[int]:
        """Leaves out columns of text, such as notes. Text among numbers is an error when its row is read."""
        columns = []
        for index in self.measured:
            cells = list(islice(filter(None, _cells(self.header.first_rows, [index])), 20))
            if sum(map(self.numbers.is_text, cells)) * 2 > len(cells):
                self.source.warn(f"The column {self.header.titles[index]} is not used: it holds text.")
            else:
                columns.append(index)
        if not columns:
            raise ValueError(f"the header: no column holds numbers. A CSV has {LOOKS_LIKE}")
        return columns


def _cells(rows: Iterable[list[str]], indexes: list[int]) -> Iterator[str]:
    for row in rows:
        for index in indexes:
            if index >= len(row):
                break
            yield row[index].strip()


def _unit_in(title: str) -> str:
    """The unit of a column such as "parse (ms)"."""
    match = _UNIT_IN_TITLE.search(title)
    return match[1] if match and units.is_known(match[1]) else ""


def _samples(cell: str) -> Sequence[float]:
    limits.enforce(cell.count(" "), limits.MAX_VALUES, "samples in a result")
    try:
        return tuple(map(float, unescape(cell).replace(",", ".").split()))
    except ValueError as error:
        raise ValueError(f"column samples: {cell[:40]!r} is not numbers with spaces between") from error
