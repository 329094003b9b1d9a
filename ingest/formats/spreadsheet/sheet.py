"""A CSV under its header: what its columns hold, and its rows. Methods raise ValueError with the column and cause."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING

from ingest.formats import limits
from ingest.formats.results import Run
from ingest.formats.source import Source
from ingest.formats.spreadsheet import records
from ingest.formats.spreadsheet.dates import Dates, is_count
from ingest.formats.spreadsheet.header import ALERTING_COLUMNS, RUN_COLUMNS, Header, is_about_time, plain, rows_of
from ingest.formats.spreadsheet.numbers import Numbers
from ingest.formats.spreadsheet.text import unescape

if TYPE_CHECKING:
    from _csv import Reader

# In a wide file, these are benchmarks when they hold numbers.
_MAYBE_MEASURED = {*ALERTING_COLUMNS, "value", "samples", "excluded", "files", "tools", "metric", "benchmark"}
_CLOCK = re.compile(r"\d\d?:\d\d")


class Sheet:
    def __init__(self, source: Source, header: Header) -> None:
        self.source, self.header = source, header
        self.titles, self.roles, self.width = header.titles, dict(header.roles), len(header.titles)
        self.rows = self._rows(report_progress=True)
        self._is_export = header.is_export
        self._padding = 0
        self._first_rows = list(islice(self._rows(), max(20, 5000 // self.width)))
        if not self._first_rows and "\n" not in source.head:
            raise ValueError("the header: nothing follows it. If curl sent the file, it needs --data-binary, not -d")
        self._place_time()
        self.measured = [self.roles["value"]] if header.is_long else self._measured_columns()
        self._dates = Dates(lambda: _cells(self._rows(), [self.roles["time"]]))
        self.numbers = Numbers(
            _cells(self._first_rows, self.measured), lambda: _cells(self._rows(), self.measured), header.delimiter
        )

    def _rows(self, report_progress: bool = False) -> "Reader":
        lines = self.source.lines(self.header.delimiter, report_progress)
        return rows_of(islice(lines, self.header.lines_above + 1, None), self.header.delimiter)

    @property
    def line(self) -> int:
        return self.header.lines_above + 1 + self.rows.line_num

    def first_cells(self, index: int) -> list[str]:
        return list(islice(filter(None, _cells(self._first_rows, [index])), 20))

    def _place_time(self) -> None:
        """A column named "time" may hold the time of day beside a date column, or how long something took."""
        if "time" not in self.roles or plain(self.titles[self.roles["time"]]) != "time":
            return
        cells = self.first_cells(self.roles["time"])
        date = next((index for index, title in enumerate(self.titles) if is_about_time(title)), None)
        if cells and date is not None and all(map(_CLOCK.match, cells)):
            self.roles["clock"], self.roles["time"] = self.roles["time"], date
        elif cells and all(map(is_count, cells)):
            if date is not None:
                self.roles["time"] = date
            elif "revision" in self.roles and not self.header.is_long:
                del self.roles["time"]

    def _measured_columns(self) -> list[int]:
        """The columns of a wide file that may be benchmarks."""
        for role, index in list(self.roles.items()):
            counts = list(map(is_count, self.first_cells(index)))
            is_hashing = plain(self.titles[index]) in ("hash", "sha") and "time" in self.roles and all(counts)
            if is_hashing or (role in _MAYBE_MEASURED and any(counts)):
                del self.roles[role]
        taken = set(self.roles.values())
        return [i for i, title in enumerate(self.titles) if title and i not in taken and not is_about_time(title)]

    def refuse_repeated_titles(self) -> None:
        titles = list(map(plain, self.titles)) if self.header.is_long else self.titles
        counts = Counter(titles)
        for index in (*self.roles.values(), *self.measured):
            if counts[titles[index]] > 1:
                raise ValueError(f"the header: two columns are named {self.titles[index][:60]!r}")

    def fit(self, row: list[str]) -> bool:
        """Brings a row to the header's width. False for an empty row, a comment or the end of a Markdown block."""
        if "".join(row).strip() in ("", "```"):
            return False
        is_too_long = len(row) > self.width and bool("".join(row[self.width :]).strip())
        if row[0].startswith("#") and not self._is_export and (is_too_long or not any(map(_ends_in_digit, row[1:]))):
            return False
        if is_too_long:
            delimiter = self.header.delimiter
            raise ValueError(f"{len(row)} cells under a header of {self.width}; quote a cell that holds {delimiter!r}")
        if len(row) < self.width:
            if any("\n" in cell for cell in row):
                raise ValueError("a quote on this or an earlier line is never closed")
            self._padding += self.width - len(row)
            limits.enforce(self._padding, self.source.limits.cells, "cells")
            row += [""] * (self.width - len(row))
        del row[self.width :]
        return True

    def is_filler(self, row: list[str]) -> bool:
        """An empty row, a comment, or the header again where files were joined."""
        if not self.fit(row):
            return True
        return row[1].strip() == self.titles[1] and [cell.strip(" \ufeff") for cell in row] == self.titles

    def key(self, columns: Iterable[str]) -> Callable[[list[str]], object]:
        """A function whose result is the same for rows that agree in these columns."""
        indexes = [self.roles[column] for column in columns if column in self.roles]
        return itemgetter(*indexes) if indexes else lambda _: None

    def text(self, cell: str) -> str:
        return unescape(cell if self._is_export else cell.strip())

    def named(self, row: list[str], columns: Iterable[str]) -> records.Cells:
        roles = self.roles
        return {column: text for column in columns if column in roles and (text := self.text(row[roles[column]]))}

    def number(self, row: list[str], index: int) -> float:
        try:
            return self.numbers.parse(row[index])
        except ValueError as error:
            raise ValueError(f"column {self.titles[index][:60]}: {error}") from error

    def run(self, row: list[str]) -> Run:
        cells = self.named(row, RUN_COLUMNS)
        if "clock" in self.roles and "time" in cells:
            cells["time"] = f"{cells['time']} {row[self.roles['clock']]}".strip()
        run = records.run_of(cells, self._dates, time_is_revision=not self._is_export)
        if not run.revision and self.roles.keys() & {"revision", "time"} and not self._is_export:
            raise ValueError(f"column {'revision' if 'revision' in self.roles else 'time'}: the cell is empty")
        return run

    def list_commit(self, commit: Run, runs_since: Iterable[Run]) -> None:
        """Keeps a row without results. The runs since the last such row go before it, so that it keeps its place."""
        commits = self.source.notes.commits
        commits += [*runs_since, commit]
        limits.enforce(len(commits), self.source.limits.results, "commits")


def _ends_in_digit(cell: str) -> bool:
    return cell.strip()[-1:].isdigit()


def _cells(rows: Iterable[list[str]], indexes: list[int]) -> Iterator[str]:
    for row in rows:
        for index in indexes:
            if index >= len(row):
                break
            yield row[index].strip()
