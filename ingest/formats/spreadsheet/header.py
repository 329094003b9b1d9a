"""Finds a CSV's separator and header, and tells what each column is for."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ingest.formats import limits

BENCHMARK_COLUMNS = ("benchmark", "metric", "unit", "lower_is_better", "platform", "options", "part_of")
ALERTING_COLUMNS = (
    *("alerts", "threshold", "threshold_is_absolute", "severity"),
    *("min_back_window", "max_back_window", "fore_window", "notify"),
)
RUN_COLUMNS = (
    *("revision", "branch", "parent", "time", "author", "message"),
    *("suite", "run", "job_url", "machine", "tools", "files"),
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
    "parent": "parents",
    "machine": "cpu_model",
}
# These name the revision only where nothing else does, or gives a time.
_LAST_RESORTS = ("version", "build", "build_id", "build_number", "release", "tag", "push")
_DELIMITERS = ",;\t|"
_MOST_LINES_ABOVE = 200

csv.field_size_limit(limits.MAX_ROW_LENGTH)


class Header(NamedTuple):
    delimiter: str
    lines_above: int
    titles: list[str]
    roles: dict[str, int]  # The index of each column that has a meaning of its own.
    first_rows: list[list[str]]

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
    if not roles.keys() & {"revision", "time"} and (name := next(filter(indexes.__contains__, _LAST_RESORTS), None)):
        roles["revision"] = indexes[name]
    return roles


def rows_of(lines: Iterator[str], delimiter: str) -> "csv.Reader":  # type: ignore[name-defined]
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def find_header(head: str) -> Header | None:
    """The first line with known column names. Titles, comments and empty rows above it are passed over."""
    lines = list(islice(io.StringIO(head, newline=""), _MOST_LINES_ABOVE + 2000))
    candidates = []
    for number, line in enumerate(lines[:_MOST_LINES_ABOVE]):
        for delimiter in filter(line.__contains__, _DELIMITERS):
            titles = [title.strip() for title in next(rows_of(iter([line]), delimiter))]
            roles = _roles(titles)
            is_long = roles.keys() >= {"benchmark", "value"}
            if (is_long or roles.keys() & {"revision", "time"}) and sum(map(bool, titles)) > 1 and line[0] != "#":
                candidates.append((-len(roles), number, delimiter, titles, roles))
        # A title such as "Date,2024-05-01" names a column by chance, so look a little further for a better line.
        if candidates and number >= candidates[0][1] + 5:
            break
    if not candidates:
        return None
    _, number, delimiter, titles, roles = min(candidates, key=lambda candidate: candidate[:2])
    return Header(delimiter, number, titles, roles, list(rows_of(iter(lines[number + 1 :]), delimiter)))
