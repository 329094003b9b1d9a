"""The JSON file of pyperf and pyperformance."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ingest.formats import environment, times
from ingest.formats.documents import Fields, Samples, numbers, typed
from ingest.formats.measures import centre
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "pyperf"
LOOKS_LIKE = "a JSON object whose `benchmarks` have `runs`"
EVIDENCE = Evidence.KEYS

_MEASURES = {"second": ("time", "s"), "byte": ("memory", "B"), "integer": ("", "")}


class Metadata(Struct, frozen=True):
    name: str = ""
    unit: str = "second"
    platform: str = ""
    cpu_model_name: str = ""
    python_implementation: str = "python"
    python_version: str = ""
    python_compiler: str = ""
    perf_version: str = ""
    commit_id: str = ""
    commit_branch: str = ""
    commit_date: str = ""


class Process(Fields):
    values: Samples = None  # Already per loop. A calibration run has none.
    metadata: dict[str, Any] | None = None


class Case(Fields):
    runs: list[Process]
    metadata: dict[str, Any] | None = None


class File(Fields):
    benchmarks: list[Case]
    metadata: dict[str, Any] | None = None


def recognises(source: Source) -> bool:
    cases = source.json["benchmarks"] if source.has_keys("benchmarks", "version") else None
    is_listed = isinstance(cases, list) and bool(cases) and isinstance(cases[0], dict)
    return is_listed and "runs" in source.json["benchmarks"][0] and not source.has_keys("context")


def read(source: Source) -> Iterator[Result]:
    file = typed(source.json, File)
    shared = {key: value for key, value in (file.metadata or {}).items() if key in Metadata.__struct_fields__}
    describe = lru_cache(maxsize=16)(_environment)
    for number, case in enumerate(file.benchmarks):
        own = (case.metadata or {}) | ((case.runs[-1].metadata or {}) if case.runs else {})
        metadata = typed(shared | own, Metadata, f"The metadata of benchmark {number}")
        run, platform = describe(replace(metadata, name=""))
        metric, unit = _MEASURES.get(metadata.unit, ("", metadata.unit))
        samples = tuple(sample for process in case.runs for sample in numbers(process.values))
        yield Result(Benchmark(metadata.name, metric, unit, True, platform), run, centre(samples), samples)


def _environment(metadata: Metadata) -> tuple[Run, str]:
    version = metadata.python_version.partition(" ")[0]  # Without the word size and revision.
    tools = environment.tools({"python": version, "compiler": metadata.python_compiler, NAME: metadata.perf_version})
    time = times.from_iso(metadata.commit_date)
    run = Run(metadata.commit_id, metadata.commit_branch, time=time, machine=metadata.cpu_model_name, tools=tools)
    system, architecture = environment.system_in(metadata.platform), environment.architecture_in(metadata.platform)
    return run, environment.platform(system, architecture, environment.runtime(metadata.python_implementation, version))
