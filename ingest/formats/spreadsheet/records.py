"""Makes a Benchmark or a Run from the cells of a row. Each function raises ValueError with the column and cause."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from ingest.formats import times, units
from ingest.formats.results import Alerting, Benchmark, Run
from ingest.formats.spreadsheet.dates import Dates
from ingest.formats.spreadsheet.header import ALERTING_COLUMNS

T = TypeVar("T")
Cells = dict[str, str]  # By column, without the empty ones.

_USUAL_ALERTING = Alerting()
_TRUE = {"true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "lower"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "higher"}


def _cell(cells: Cells, column: str, parse: Callable[[str], T], default: T) -> T:
    try:
        return parse(cells[column]) if column in cells else default
    except ValueError as error:
        raise ValueError(f"column {column}: {error}") from error


def _flag(cell: str) -> bool:
    if cell.lower() not in _TRUE and cell.lower() not in _FALSE:
        raise ValueError(f"{cell[:40]!r} is neither true nor false")
    return cell.lower() in _TRUE


def _json(cell: str, declared: Any, example: str) -> Any:
    try:
        return msgspec.json.decode(cell, type=declared)
    except (ValueError, msgspec.DecodeError) as error:
        raise ValueError(f"{cell[:40]!r} is not JSON such as {example}") from error


def _texts(cell: str) -> tuple[str, ...]:
    return _json(cell, tuple[str, ...], '["a", "b"]') if cell.startswith("[") else tuple(cell.split())


def _tools(cell: str) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(_json(cell, dict[str, str], '{"python": "3.12.1"}').items()))


def _alerting(cells: Cells) -> Alerting:
    return Alerting(
        _cell(cells, "alerts", _flag, True),
        _cell(cells, "threshold", lambda cell: float(cell.replace(",", ".").removesuffix("%")), None),
        _cell(cells, "threshold_is_absolute", _flag, False),
        cells.get("severity", "normal").lower(),
        _cell(cells, "min_back_window", int, None),
        _cell(cells, "max_back_window", int, None),
        _cell(cells, "fore_window", int, None),
        _cell(cells, "notify", _texts, ()),
    )


def benchmark_of(cells: Cells) -> Benchmark:
    unit = cells.get("unit", "")
    return Benchmark(
        cells.get("benchmark", ""),
        cells.get("metric", ""),
        unit,
        _cell(cells, "lower_is_better", _flag, units.lower_is_better(unit)),
        cells.get("platform", ""),
        cells.get("options", ""),
        cells.get("part_of", ""),
        _USUAL_ALERTING if cells.keys().isdisjoint(ALERTING_COLUMNS) else _alerting(cells),
    )


def run_of(cells: Cells, dates: Dates, time_is_revision: bool) -> Run:
    time = _cell(cells, "time", dates.parse, None)
    return Run(
        cells.get("revision") or (times.as_revision(time) if time and time_is_revision else ""),
        cells.get("branch", ""),
        cells.get("parent", ""),
        time,
        cells.get("author", ""),
        cells.get("message", ""),
        cells.get("suite", ""),
        cells.get("run", ""),
        cells.get("job_url", ""),
        cells.get("machine", ""),
        _cell(cells, "tools", _tools, ()),
        _cell(cells, "files", _texts, ()),
        _cell(cells, "abandoned", _flag, False),
    )
