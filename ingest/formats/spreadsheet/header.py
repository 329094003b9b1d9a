"""Finds a CSV's separator and header, and tells what each column is for."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ingest.formats import limits

if TYPE_CHECKING:
    from _csv import Reader

BENCHMARK_COLUMNS = ("benchmark", "metric", "unit", "lower_is_better", "platform", "options", "part_of")
ALERTING_COLUMNS = (
    *("alerts", "threshold", "threshold_is_absolute", "severity"),
    *("min_back_window", "max_back_window", "fore_window", "notify"),
)
RUN_COLUMNS = (
    *("revision", "branch", "parent", "time", "author", "message"),
    *("suite", "run", "job_url", "machine", "tools", "abandoned", "files"),
)
EXPORT_COLUMNS = (
    *("revision", "benchmark", "value"),
    *BENCHMARK_COLUMNS[1:],
    *RUN_COLUMNS[1:],
    *ALERTING_COLUMNS,
    *("excluded", "samples"),
)

# Other names for a column, best first. One counts only where the column's own name is absent.
_ALIASES = {
    "revision": "commit commit_id commit_hash commit_sha git_commit git_sha git_hash sha hash rev changeset push_id",
    "time": "commit_time commit_date timestamp datetime date_time date push_timestamp push_time created_at",
    "benchmark": "benchmark_name name test test_name series case metric",
    "value": "result measurement",
    "unit": "units",
    "platform": "os",
    "parent": "parents",
    "machine": "cpu_model",
}
# These name the revision only where nothing else does, or gives a time.
_LAST_RESORTS = ("version", "build", "build_id", "build_number", "release", "tag", "push")
_DELIMITERS = ",;\t|"
_NUMERIC = re.compile(r"\s*+[-+]?\d[\d.,eE+\s-]*+")
_MOST_LINES_ABOVE = 200

csv.field_size_limit(limits.MAX_ROW_LENGTH)


class Header(NamedTuple):
    delimiter: str
    lines_above: int
    titles: list[str]
    roles: dict[str, int]  # The index of each column that has a meaning of its own.

    @property
    def is_long(self) -> bool:
        return self.roles.keys() >= {"benchmark", "value"}

    @property
    def is_export(self) -> bool:
        return tuple(self.titles) == EXPORT_COLUMNS


def plain(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip().lower())


def _roles(titles: list[str]) -> dict[str, int]:
    indexes = {plain(title): index for index, title in reversed(list(enumerate(titles)))}
    roles = {name: indexes[name] for name in EXPORT_COLUMNS if name in indexes}
    for role, aliases in _ALIASES.items():
        if role not in roles and (alias := next((name for name in aliases.split() if name in indexes), None)):
            roles[role] = indexes[alias]
            roles.pop(alias, None)
    with_unit = (index for name, index in indexes.items() if name.startswith(("value_(", "value_[", "value(")))
    if "value" not in roles and (index := next(with_unit, None)) is not None:
        roles["value"] = index
    if not roles.keys() & {"revision", "time"} and (name := next(filter(indexes.__contains__, _LAST_RESORTS), None)):
        roles["revision"] = indexes[name]
    return roles


def is_about_time(title: str) -> bool:
    return plain(title) in _ALIASES["time"].split()


def rows_of(lines: Iterator[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_header(head: str) -> Header | None:
    """The first line with known column names. Titles, comments and empty rows above it are passed over."""
    lines = list(islice(io.StringIO(head, newline=""), _MOST_LINES_ABOVE))
    candidates: list[Header] = []
    for number, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            if line[0] == "#" or not 0 < line.count(delimiter) <= limits.MAX_SERIES:
                continue
            titles = [title.strip() for title in next(rows_of(iter([line]), delimiter))]
            header = Header(delimiter, number, titles, _roles(titles))
            if header.is_long or _heads_wide_table(header, line, lines[number + 1 : number + 50]):
                candidates.append(header)
        # A title such as "Date,2024-05-01" names a column by chance, so look a little further for a better line.
        if candidates and number >= candidates[0].lines_above + 5:
            break
    return max(candidates, key=lambda header: (len(header.roles), len(header.titles)), default=None)


def _heads_wide_table(header: Header, line: str, lines_below: list[str]) -> bool:
    """A line of a log may also hold "time" between commas, but has no rows of numbers under it."""
    if not header.roles.keys() & {"revision", "time"} or sum(map(bool, header.titles)) < 2 or '{"' in line:
        return False
    rows = rows_of(iter(lines_below), header.delimiter)
    return not header.lines_above or any(
        len(row) == len(header.titles) and any(map(_NUMERIC.fullmatch, row)) for row in rows
    )
