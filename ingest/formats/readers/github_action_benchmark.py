"""github-action-benchmark: its custom JSON, and the data.js in which it keeps a history."""

import json
import re
from collections.abc import Iterable, Iterator

from ingest.errors import InputError
from ingest.formats import limits, times, units
from ingest.formats.documents import Fields, Name, Number, first_number, parse_json, typed
from ingest.formats.measures import Repeats, guessed
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "github-action-benchmark"
LOOKS_LIKE = "a JSON array of objects with `name` and `value`, or `window.BENCHMARK_DATA =` and a JSON object"
EVIDENCE = Evidence.SHAPE

_ASSIGNMENT = re.compile(r"\s*window\.BENCHMARK_DATA\s*=")
_STATED_DIRECTIONS = {"customSmallerIsBetter": True, "customBiggerIsBetter": False}
_DEFAULT_SUITE = "Benchmark"
_GO_METRIC = re.compile(r"\t *+(\d++(?:\.\d++)?) ++(\S++)")


class Bench(Fields):
    name: Name
    value: Number = None
    unit: Name | None = None


class Person(Fields):
    name: str | None = None
    username: str | None = None


class Commit(Fields):
    id: str
    timestamp: str | None = None
    message: str | None = None
    author: Person | None = None


class Entry(Fields):
    commit: Commit
    benches: list[Bench]
    tool: str = ""
    date: Number = None


class History(Fields):
    entries: dict[Name, list[Entry]]


def recognises(source: Source) -> bool:
    is_history = source.has_keys("entries", "lastUpdate") or bool(_ASSIGNMENT.match(source.head))
    return is_history or source.first_item_has_keys("name", "value")


def read(source: Source) -> Iterator[Result]:
    if isinstance(source.json, list):
        yield from _results(typed(source.json, list[Bench]), Run(), "", "")
        return
    for suite, entries in typed(source.json or _assigned(source), History).entries.items():
        # Without the default suite's name, a history goes on with uploads of the custom JSON.
        prefix = "" if suite == _DEFAULT_SUITE else f"{suite} / "
        for entry in entries:
            commit, author, ran_at = entry.commit, entry.commit.author or Person(), times.from_epoch(entry.date)
            run = Run(
                commit.id,
                time=times.from_iso(commit.timestamp) or ran_at,
                author=author.name or author.username or "",
                message=commit.message or "",
                suite=suite[: limits.MAX_LABEL_LENGTH],
                label=times.as_revision(ran_at) if ran_at else "",
            )
            yield from _results(entry.benches, run, prefix, entry.tool)


def _assigned(source: Source) -> object:
    """The object is parsed as JSON, never run."""
    try:
        return parse_json(source.data.partition(b"=")[2].rstrip(b"; \t\r\n"))
    except json.JSONDecodeError as error:
        raise InputError(f"The data.js is broken at line {error.lineno}: {error.msg}.") from error


def _results(benches: list[Bench], run: Run, prefix: str, tool: str) -> Iterable[Result]:
    repeats, names = Repeats(), {bench.name for bench in benches}
    for bench in benches:
        # For Go, the action puts the rest of the line in the unit. Newer versions list those metrics again, by name.
        unit, tab, rest = (bench.unit or "").partition("\t")
        repeats.add(_benchmark(prefix + bench.name, unit.strip(), tool), run, first_number(bench.value))
        for value, other_unit in _GO_METRIC.findall(tab + rest) if rest else ():
            if f"{bench.name} - {other_unit}" not in names:
                repeats.add(guessed(prefix + bench.name, other_unit, other_unit), run, float(value))
    return repeats.results()


def _benchmark(name: str, unit: str, tool: str) -> Benchmark:
    lower = _STATED_DIRECTIONS.get(tool, units.direction(unit))
    if lower is None:
        lower = tool not in ("pytest", "benchmarkjs") and units.direction("", name) is not False
    return Benchmark(name, "", unit, lower)
