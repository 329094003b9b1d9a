"""A history in CSV: long (a row per result) or wide (a row per run, a column per benchmark)."""

import csv
import re
from collections.abc import Iterator

from ingest.display import visible
from ingest.errors import InputError
from ingest.formats import limits, units
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source
from ingest.formats.spreadsheet import records
from ingest.formats.spreadsheet.header import ALERTING_COLUMNS, BENCHMARK_COLUMNS, RUN_COLUMNS, find_header
from ingest.formats.spreadsheet.sheet import Sheet
from ingest.formats.spreadsheet.text import unescape

NAME = "csv"
LOOKS_LIKE = "a header with `revision,benchmark,value`, or with `revision` or `time` and a column per benchmark"
EVIDENCE = Evidence.HEADER

_UNIT_IN_TITLE = re.compile(r"[(\[]([^()\[\]]{1,20})[)\]]$")
_SERIES_COLUMNS = (*BENCHMARK_COLUMNS, *ALERTING_COLUMNS)
_new = tuple.__new__  # Twice as quick as calling Result.


def recognises(source: Source) -> bool:
    return source.json is None and not source.json_fault and find_header(source.head) is not None


def read(source: Source) -> Iterator[Result]:
    header = find_header(source.head)
    assert header
    sheet = None
    try:
        sheet = Sheet(source, header)
        sheet.refuse_repeated_titles()
        yield from _long(sheet) if header.is_long else _wide(sheet)
    except (ValueError, csv.Error) as error:
        raise InputError(f"Line {sheet.line if sheet else header.lines_above + 1}, {visible(str(error))}.") from error


def _long(sheet: Sheet) -> Iterator[Result]:
    benchmark_key, run_key = sheet.key(_SERIES_COLUMNS), sheet.key((*RUN_COLUMNS, "clock"))
    benchmarks: dict[object, Benchmark] = {}
    runs: dict[object, Run] = {}
    unlisted: list[Run] = []
    width, number, roles = sheet.width, sheet.numbers.quick, sheet.roles
    at_name, at_value = roles["benchmark"], roles["value"]
    at_samples, at_excluded = roles.get("samples"), roles.get("excluded")
    defaults = {"unit": _unit_in(sheet.titles[at_value])}
    if unused := [title for index, title in enumerate(sheet.titles) if title and index not in roles.values()]:
        sheet.source.warn(f"These columns are not used: {', '.join(unused)}.")
    for row in sheet.rows:
        if len(row) != width and not sheet.fit(row):
            continue
        try:
            value = number(row[at_value])
        except ValueError:
            if sheet.is_filler(row):
                continue
            if not row[at_name].strip() and not row[at_value].strip():
                sheet.list_commit(sheet.run(row), unlisted)
                unlisted.clear()
                continue
            value = sheet.number(row, at_value)
        if value != value:
            sheet.source.warn(f"Line {sheet.line}: {row[at_name]} is left out: it has no value.")
            continue
        benchmark = benchmarks.get(key := benchmark_key(row))
        if benchmark is None:
            benchmark = benchmarks[key] = records.benchmark_of(defaults | sheet.named(row, _SERIES_COLUMNS))
            if not benchmark.name:
                raise ValueError("column benchmark: the cell is empty")
        run = runs.get(key := run_key(row))
        if run is None:
            run = runs[key] = sheet.run(row)
            unlisted.append(run)
        samples = () if at_samples is None or not row[at_samples] else _samples(row[at_samples])
        excluded = "" if at_excluded is None else row[at_excluded] and sheet.text(row[at_excluded])
        yield _new(Result, (benchmark, run, value, samples, excluded))


def _wide(sheet: Sheet) -> Iterator[Result]:
    columns, shared_key, number = _numeric_columns(sheet), sheet.key(_SERIES_COLUMNS), sheet.numbers.quick
    known: dict[object, dict[int, Benchmark]] = {}
    unlisted: list[Run] = []
    for row in sheet.rows:
        if sheet.is_filler(row):
            continue
        run, benchmarks, has_results = sheet.run(row), known.setdefault(shared_key(row), {}), False
        for index in columns:
            if not row[index]:
                continue
            try:
                value = number(row[index])
            except ValueError:
                if row[index].isspace():
                    continue
                value = sheet.number(row, index)
            benchmark = benchmarks.get(index) or benchmarks.setdefault(index, _wide_benchmark(sheet, row, index))
            has_results = True
            yield _new(Result, (benchmark, run, value, (), ""))
        if has_results:
            unlisted.append(run)
        else:
            sheet.list_commit(run, unlisted)
            unlisted.clear()


def _wide_benchmark(sheet: Sheet, row: list[str], index: int) -> Benchmark:
    title = unescape(sheet.titles[index])
    cells = {"unit": _unit_in(title), "benchmark": title} | sheet.named(row, _SERIES_COLUMNS)
    if "benchmark" in sheet.roles:  # A row per benchmark, and a column per metric.
        cells["metric"] = title
    return records.benchmark_of(cells)


def _numeric_columns(sheet: Sheet) -> list[int]:
    """Leaves out columns of text, such as notes. Text among numbers is an error when its row is read."""
    columns = []
    for index in sheet.measured:
        cells, title = sheet.first_cells(index), sheet.titles[index]
        if sum(map(sheet.numbers.is_text, cells)) * 2 <= len(cells):
            columns.append(index)
        elif "value" in sheet.header.roles:
            raise ValueError(f"the header: no column is named benchmark. If {title[:60]!r} has the names, rename it")
        else:
            sheet.source.warn(f"The column {title} is not used: it holds text.")
    if not columns:
        raise ValueError(f"the header: no column holds numbers. A CSV has {LOOKS_LIKE}")
    if "value" in sheet.header.roles and "benchmark" not in sheet.roles:
        sheet.source.warn("No column is named benchmark, so each column of numbers is read as one benchmark.")
    return columns


def _unit_in(title: str) -> str:
    """The unit of a column such as "parse (ms)"."""
    match = _UNIT_IN_TITLE.search(title)
    return match[1] if match and units.is_known(match[1]) else ""


def _samples(cell: str) -> tuple[float, ...]:
    words = unescape(cell).replace(",", ".").split(maxsplit=limits.MAX_VALUES)
    limits.enforce(len(words), limits.MAX_VALUES, "samples in a result")
    try:
        return tuple(map(float, words))
    except ValueError as error:
        raise ValueError(f"column samples: {cell[:40]!r} is not numbers with spaces between") from error
