"""Google Benchmark's JSON output."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ingest.formats import environment, units
from ingest.formats.documents import Fields, Name, typed
from ingest.formats.measures import ALERTS, NO_ALERTS, Repeats
from ingest.formats.readers import Evidence
from ingest.formats.results import Alerting, Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "google-benchmark"
LOOKS_LIKE = "a JSON object with `context` and `benchmarks`"
EVIDENCE = Evidence.KEYS

_NOT_METRICS = {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"}
_NOT_METRICS |= {"complexity_n"}
_OLD_AGGREGATES = ("mean", "median", "stddev", "cv", "BigO", "RMS")
_INPUT_SIZE = re.compile("size|bytes", re.IGNORECASE)


class Row(Fields):
    name: Name
    run_name: Name = ""
    run_type: str = ""
    aggregate_name: str = ""
    time_unit: str = "ns"
    error_occurred: bool = False
    error_message: str = ""
    skipped: bool = False
    skip_message: str = ""


class Context(Fields):
    library_version: str = ""


class File(Fields):
    context: Context
    benchmarks: list[Row]


def recognises(source: Source) -> bool:
    return source.has_keys("context", "benchmarks") and isinstance(source.json["benchmarks"], list)


def read(source: Source) -> Iterator[Result]:
    file = typed(source.json, File)
    run = Run(tools=environment.tools({NAME: file.context.library_version}))
    names = {row.name for row in file.benchmarks}
    cases: dict[str, dict[str, list[tuple[Row, dict[str, Any]]]]] = {}
    for row, cells in zip(file.benchmarks, source.json["benchmarks"], strict=True):
        name, aggregate = _identify(row, names)
        if row.error_occurred or row.skipped:  # Its times are 0.
            outcome = f"failed: {row.error_message}" if row.error_occurred else f"was skipped: {row.skip_message}"
            source.warn(f"{name} {outcome}")
        else:
            cases.setdefault(name, {}).setdefault(aggregate, []).append((row, cells))
    repeats = Repeats()
    for name, rows in cases.items():
        for row, cells in rows.get("") or rows.get("median") or rows.get("mean") or ():
            for key, value in cells.items():
                is_number = type(value) is float or (type(value) is int and value.bit_length() < 1000)
                if is_number and key not in _NOT_METRICS:
                    unit, lower, alerting = _meaning(key, row.time_unit)
                    repeats.add(Benchmark(name, key, unit, lower, "", "", "", alerting), run, float(value))
    return repeats.results()


def _identify(row: Row, names: set[str]) -> tuple[str, str]:
    """The row's benchmark, and which aggregate the row is, if any."""
    stem, _, suffix = row.name.rpartition("_")
    if row.run_type == "aggregate":
        return row.run_name or stem, row.aggregate_name or suffix
    # Before version 1.5, only a suffix marks an aggregate. A benchmark may also be named so.
    if not row.run_type and suffix in _OLD_AGGREGATES and (f"{stem}_stddev" in names or f"{stem}_RMS" in names):
        return stem, suffix
    return row.run_name or row.name, ""


@lru_cache(maxsize=256)
def _meaning(key: str, time_unit: str) -> tuple[str, bool, Alerting]:
    if key in ("real_time", "cpu_time"):
        return time_unit, True, ALERTS
    if key in ("bytes_per_second", "items_per_second"):
        return "B/s" if key == "bytes_per_second" else "items/s", False, ALERTS
    if key in ("max_bytes_used", "total_allocated_bytes", "net_heap_growth"):
        return "B", True, ALERTS
    lower = units.direction(key[:200])
    return "", lower is not False, NO_ALERTS if lower is None or (lower and _INPUT_SIZE.search(key)) else ALERTS
