"""Bencher Metric Format."""

from collections.abc import Iterator
from typing import Any

from ingest.formats.documents import Fields, Name, Number, first_number, typed
from ingest.formats.measures import guessed
from ingest.formats.readers import Evidence
from ingest.formats.results import Result, Run
from ingest.formats.source import Source

NAME = "bmf"
LOOKS_LIKE = 'a JSON object such as {"parse": {"latency": {"value": 88.0}}}'
EVIDENCE = Evidence.SHAPE

# The units of Bencher's built-in measures.
_UNITS = {"latency": "ns", "throughput": "ops/s", "build-time": "s", "file-size": "B"}


class Metric(Fields):
    value: Number


class Variant(Fields):
    measures: dict[str, Metric]
    parameters: dict[str, str | int | float | bool | None] | None = None


def recognises(source: Source) -> bool:
    return isinstance(source.json, dict) and any(map(_has_measure, source.json.values()))


def _has_measure(entry: Any) -> bool:
    if isinstance(entry, list) and entry and isinstance(entry[0], dict):
        entry = entry[0].get("measures")
    return isinstance(entry, dict) and any(isinstance(it, dict) and "value" in it for it in entry.values())


def read(source: Source) -> Iterator[Result]:
    run = Run()
    for key, entry in typed(source.json, dict[Name, Any]).items():
        if isinstance(entry, list):
            variants = typed(entry, list[Variant], key)
        else:
            variants = [Variant(typed(entry, dict[str, Metric], key))]
        for variant in variants:
            parameters = ", ".join(f"{name}={value}" for name, value in sorted((variant.parameters or {}).items()))
            name = f"{key}({parameters})" if parameters else key
            for measure, metric in variant.measures.items():
                unit = _UNITS.get(measure.lower().replace(" ", "-"), "")
                benchmark = guessed(name, measure, unit, main=len(variant.measures) == 1)
                yield Result(benchmark, run, first_number(metric.value))
