"""pytest-benchmark's --benchmark-json file, and the files that it saves under .benchmarks."""

from collections.abc import Iterator

from ingest.formats import environment, times
from ingest.formats.documents import Fields, Number, Samples, first_number, numbers, typed
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "pytest-benchmark"
LOOKS_LIKE = "a JSON object with `machine_info` and `benchmarks`"
EVIDENCE = Evidence.KEYS


class Stats(Fields):
    median: Number = None
    mean: Number = None
    data: Samples = None


class Case(Fields):
    name: str = ""
    fullname: str = ""
    stats: Stats | None = None


class Cpu(Fields):
    brand_raw: str = ""
    brand: str = ""  # Before py-cpuinfo 6.


class Machine(Fields):
    system: str = ""
    machine: str = ""
    python_implementation: str = "python"
    python_version: str = ""
    python_compiler: str = ""
    cpu: Cpu | str | None = None


class Commit(Fields):
    id: str | None = None
    branch: str | None = None
    time: str | None = None


class File(Fields):
    benchmarks: list[Case]
    machine_info: Machine | None = None
    commit_info: Commit | None = None
    version: str = ""


def recognises(source: Source) -> bool:
    return source.has_keys("benchmarks", "machine_info") or source.has_keys("benchmarks", "commit_info")


def read(source: Source) -> Iterator[Result]:
    file = typed(source.json, File)
    machine, commit = file.machine_info or Machine(), file.commit_info or Commit()
    python = environment.runtime(machine.python_implementation, machine.python_version)
    platform = environment.platform(machine.system, machine.machine, python)
    run = Run(
        revision="" if commit.id in (None, "unversioned", "unknown") else str(commit.id),
        branch="" if commit.branch in (None, "(unknown)", "(detached head)", "HEAD") else str(commit.branch),
        time=times.from_iso(commit.time),
        machine=machine.cpu.brand_raw or machine.cpu.brand if isinstance(machine.cpu, Cpu) else machine.cpu or "",
        tools=environment.tools(
            {"python": machine.python_version, "compiler": machine.python_compiler, NAME: file.version}
        ),
    )
    for case in file.benchmarks:
        name, stats = case.fullname or case.name, case.stats or Stats()
        # One slow round moves the mean, and not the median.
        value = first_number(stats.median, stats.mean)
        yield Result(Benchmark(name, "time", "s", True, platform), run, value, numbers(stats.data))
