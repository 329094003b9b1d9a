"""BenchmarkDotNet's JSON reports, full or brief."""

import re
from collections.abc import Iterator

from ingest.formats import environment
from ingest.formats.documents import Fields, Name, Number, Samples, first_number, numbers, typed
from ingest.formats.measures import ALERTS, NO_ALERTS
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "benchmarkdotnet"
LOOKS_LIKE = "a JSON object with `HostEnvironmentInfo` and `Benchmarks`"
EVIDENCE = Evidence.KEYS

_GENERATED_JOB_ID = re.compile(r"^(DefaultJob|Job-[A-Z]{6})")


class Statistics(Fields, rename="pascal"):
    median: Number = None
    mean: Number = None
    original_values: Samples = None


class Memory(Fields, rename="pascal"):
    bytes_allocated_per_operation: Number = None


class Descriptor(Fields, rename="pascal"):
    id: str
    unit: str | None = None
    the_greater_the_better: bool = False


class Metric(Fields, rename="pascal"):
    descriptor: Descriptor
    value: float | str | None = None


class Case(Fields, rename="pascal"):
    full_name: str | None = None
    display_info: str = ""
    namespace: str | None = None
    type: str = ""
    method: str = ""
    method_title: Name = ""
    parameters: str | None = None
    statistics: Statistics | None = None
    memory: Memory | None = None
    metrics: list[Metric] | None = None


class Host(Fields, rename="pascal"):
    benchmark_dot_net_version: str | None = None
    os_version: str | None = None
    processor_name: str | None = None
    runtime_version: str | None = None
    architecture: str | None = None


class File(Fields, rename="pascal"):
    host_environment_info: Host
    benchmarks: list[Case]


def recognises(source: Source) -> bool:
    return source.has_keys("HostEnvironmentInfo", "Benchmarks")


def read(source: Source) -> Iterator[Result]:
    file = typed(source.json, File)
    host = file.host_environment_info
    version = host.runtime_version or ""
    runtime = environment.runtime("netframework" if "Framework" in version else "dotnet", version)
    architecture = {"64bit": "x64", "32bit": "x86"}.get(host.architecture or "", host.architecture or "")
    platform = environment.platform(environment.system_in(host.os_version or ""), architecture, runtime)
    tools = environment.tools({NAME: host.benchmark_dot_net_version, "dotnet": version})
    run = Run(machine=host.processor_name or "", tools=tools)
    for case in file.benchmarks:
        name, job, statistics = _name(case), _job(case), case.statistics
        if statistics is None:
            source.warn(f"{name} failed.")
            continue
        value = first_number(statistics.median, statistics.mean)
        yield Result(
            Benchmark(name, "time", "ns", True, platform, job), run, value, numbers(statistics.original_values)
        )
        if case.memory and (allocated := case.memory.bytes_allocated_per_operation) is not None:
            yield Result(Benchmark(name, "BytesAllocatedPerOperation", "B", True, platform, job), run, allocated)
        for metric in case.metrics or ():
            about = metric.descriptor
            if isinstance(metric.value, float) and about.id != "Allocated Memory":
                # Counts of collections follow the allocations, and the heap size of the machine.
                alerting = NO_ALERTS if about.id.endswith("Collects") else ALERTS
                lower = not about.the_greater_the_better
                benchmark = Benchmark(name, about.id, about.unit or "", lower, platform, job, "", alerting)
                yield Result(benchmark, run, metric.value)


def _name(case: Case) -> str:
    method = ".".join(filter(None, (case.namespace, case.type, case.method)))
    return case.full_name or (f"{method}({case.parameters})" if case.parameters else method)


def _job(case: Case) -> str:
    """The job's settings as options, from "Type.Method: Job(Setting=1, Other=2) [Parameter=3]"."""
    job = case.display_info.partition(f"{case.method_title}: ")[2].partition(" [")[0]
    words = re.split(r"[()]|, ", _GENERATED_JOB_ID.sub("", job), maxsplit=100)
    return environment.options(*(word.strip().replace(" ", "_") for word in words))
