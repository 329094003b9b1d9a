"""JMH's result file, from -rf json."""

import re
from collections.abc import Iterator

from ingest.formats import environment, units
from ingest.formats.documents import Fields, Number, Samples, first_number, numbers, typed
from ingest.formats.measures import ALERTS, NO_ALERTS
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "jmh"
LOOKS_LIKE = "a JSON array of objects with `benchmark` and `primaryMetric`"
EVIDENCE = Evidence.KEYS

_PERCENTILE = re.compile(r"p[01]\.\d+$")


class Metric(Fields, rename="camel"):
    score: Number = None
    score_unit: str = ""
    raw_data: tuple[Samples, ...] = ()  # By fork.
    raw_data_histogram: tuple[list[list[tuple[float, float]]], ...] = ()  # By fork and iteration: (value, count).


class Case(Fields, rename="camel"):
    benchmark: str
    primary_metric: Metric
    mode: str = ""
    threads: int = 1
    params: dict[str, str | int | float | bool | None] | None = None
    secondary_metrics: dict[str, Metric] | None = None
    jmh_version: str = ""
    jdk_version: str = ""
    vm_version: str = ""


def recognises(source: Source) -> bool:
    return source.first_item_has_keys("benchmark", "primaryMetric")


def read(source: Source) -> Iterator[Result]:
    runs: dict[tuple[str, str, str], tuple[Run, str]] = {}
    for case in typed(source.json, list[Case]):
        versions = (case.jmh_version, case.jdk_version, case.vm_version)
        run, platform = runs.get(versions) or runs.setdefault(versions, _environment(case))
        name, primary = _name(case), case.primary_metric
        lower = case.mode != "thrpt" if case.mode else units.lower_is_better(primary.score_unit)
        yield _result(
            Benchmark(name, "time" if lower else "throughput", primary.score_unit, lower, platform), run, primary
        )
        for label, metric in (case.secondary_metrics or {}).items():
            unit = metric.score_unit
            if unit == primary.score_unit:  # A percentile, or one method of a group.
                is_lower, alerts = lower, not _PERCENTILE.search(label)
            else:  # Of a profiler's figures only those per operation are costs. Others rise as the code gets faster.
                is_lower, alerts = True, unit.endswith("/op") and "churn" not in label
            benchmark = Benchmark(name, label, unit, is_lower, platform, alerting=ALERTS if alerts else NO_ALERTS)
            yield _result(benchmark, run, metric)


def _environment(case: Case) -> tuple[Run, str]:
    versions = {NAME: case.jmh_version, "jdk": case.jdk_version, "vm": case.vm_version}
    major = case.jdk_version.removeprefix("1.").partition(".")[0]
    return Run(tools=environment.tools(versions)), environment.runtime("java", major)


def _name(case: Case) -> str:
    parameters = ", ".join(f"{key}={value}" for key, value in sorted((case.params or {}).items()))
    settings = ", ".join(filter(None, (case.mode, f"{case.threads} threads" if case.threads != 1 else "")))
    return case.benchmark + (f"({parameters})" if parameters else "") + (f" [{settings}]" if settings else "")


def _result(benchmark: Benchmark, run: Run, metric: Metric) -> Result:
    samples = [sample for fork in metric.raw_data for sample in numbers(fork)]
    for iteration in (iteration for fork in metric.raw_data_histogram for iteration in fork):
        if total := sum(count for _, count in iteration):
            samples.append(sum(value * count for value, count in iteration) / total)
    return Result(benchmark, run, first_number(metric.score), tuple(samples))
