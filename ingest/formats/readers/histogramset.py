"""Chromium's HistogramSet JSON."""

import re
from collections.abc import Iterator
from typing import Any

from ingest.formats import environment, limits
from ingest.formats.documents import Fields, Name, Number, Samples, numbers, typed
from ingest.formats.measures import Repeats, guessed
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "histogramset"
LOOKS_LIKE = "a JSON array of histograms with `name` and `unit`, and of diagnostics with `type` and `guid`"
EVIDENCE = Evidence.KEYS

_DIRECTED_UNIT = re.compile(r"(.*)(_smallerIsBetter|_biggerIsBetter|[+-])")
_UNITS = {"sizeInBytes": "B", "bytesPerSecond": "B/s", "unitless": ""}
_REVISIONS = ["chromiumRevisions", "chromiumCommitPositions", "v8Revisions", "v8CommitPositions", "webrtcRevisions"]
_REVISIONS += ["angleRevisions", "catapultRevisions", "skiaRevisions", "pointId"]
_MEAN = 3  # Its index in `running`.


class Item(Fields, rename="camel"):
    """A histogram, or a diagnostic that histograms share."""

    name: Name = ""
    unit: Name = ""
    sample_values: Samples = None
    running: list[Number] | None = None
    diagnostics: dict[str, Any] | None = None
    guid: str = ""
    type: str = ""
    values: Any = None


def recognises(source: Source) -> bool:
    is_histogram = source.first_item_has_keys("name", "unit") and not source.first_item_has_keys("value")
    return is_histogram or source.first_item_has_keys("type", "guid")


def read(source: Source) -> Iterator[Result]:
    items = typed(source.json, list[Item])
    shared = {item.guid: _text(item.values) for item in items if item.type}
    repeats = Repeats()
    for item in items:
        if not item.type:
            facts = {
                key: shared.get(it, "") if isinstance(it, str) else _text(it.get("values"))
                for key, it in (item.diagnostics or {}).items()
                if isinstance(it, str | dict)
            }
            versions = {"os": facts.get("osVersions"), "product": facts.get("productVersions")}
            run = Run(next(filter(None, map(facts.get, _REVISIONS)), ""), tools=environment.tools(versions))
            # An empty histogram adds no sample, so it is a warning unless a repeat has some.
            means = [mean for mean in (item.running or ())[_MEAN : _MEAN + 1] if mean is not None and item.running[0]]  # type: ignore[index]
            repeats.add(_benchmark(item, facts), run, *(numbers(item.sample_values) or means))
    return repeats.results()


def _text(values: Any) -> str:
    scalars = sorted(str(it) for it in values if isinstance(it, str | int)) if isinstance(values, list) else ()
    return ", ".join(scalars)[: limits.MAX_NAME_LENGTH + 1]


def _benchmark(item: Item, facts: dict[str, str]) -> Benchmark:
    name = " / ".join(filter(None, (facts.get("benchmarks"), item.name, facts.get("stories"))))
    platform = environment.platform(facts.get("osNames", ""), facts.get("architectures", ""))
    reference = "reference" if facts.get("isReferenceBuild") == "True" else ""
    options = environment.options(reference, *(facts.get(key, "").replace(" ", "_") for key in ("bots", "labels")))
    if directed := _DIRECTED_UNIT.fullmatch(item.unit):
        lower = directed[2] in ("_smallerIsBetter", "-")
        return Benchmark(name, "", _UNITS.get(directed[1], directed[1]), lower, platform, options)
    return guessed(name, "", _UNITS.get(item.unit, item.unit), platform, options)
