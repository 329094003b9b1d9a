"""Perfherder data, bare or after PERFHERDER_DATA: in the lines of a CI log."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from ingest.errors import InputError
from ingest.formats import environment, limits, times
from ingest.formats.documents import Fields, Name, Number, Samples, numbers, parse_json, typed
from ingest.formats.readers import Evidence
from ingest.formats.results import Alerting, Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "perfherder"
LOOKS_LIKE = "a JSON object with `framework` and `suites`, bare or after PERFHERDER_DATA: in a log"
EVIDENCE = Evidence.MARKER

_PAYLOAD = re.compile(rb"PERFHERDER_DATA:[ \t]*+(\{[^\r\n]*)")


class Test(Fields, rename="camel"):
    name: Name
    value: Number = None
    unit: str | None = None
    lower_is_better: bool | None = None
    replicates: Samples = None
    should_alert: bool | None = None
    alert_threshold: float | None = None
    alert_change_type: str | None = None
    alert_severity: str | None = None
    min_back_window: int | None = None
    max_back_window: int | None = None
    fore_window: int | None = None


class Suite(Test):
    subtests: tuple[Test, ...] = ()
    extra_options: tuple[str, ...] | None = None
    monitor: bool | None = None
    alert_notify_emails: tuple[str, ...] | None = None


class Named(Fields):
    name: Name = ""
    version: str | float | None = None
    platform_version: str | None = None


class Payload(Fields, rename="camel"):
    framework: Named
    suites: list[Suite]
    application: Named | None = None
    os: Named | None = None
    push_timestamp: float | None = None


def recognises(source: Source) -> bool:
    if source.json is None:
        return bool(_PAYLOAD.search(source.data))
    return source.has_keys("suites") or source.has_keys("framework")


def read(source: Source) -> Iterator[Result]:
    printed: set[tuple[Benchmark, Run, float]] = set()
    for payload in _payloads(source):
        if source.json is not None:
            yield from _results(payload, source)
            continue
        for result in _results(payload, source):
            # Logs often echo a payload. The same benchmark with another value is a rerun.
            if result[:3] not in printed:
                printed.add(result[:3])
                yield result


def _payloads(source: Source) -> Iterator[Payload]:
    if source.json is not None:
        yield typed(source.json, Payload)
        return
    line, position, count, faults = 1, 0, 0, []
    for count, match in enumerate(_PAYLOAD.finditer(source.data), 1):
        limits.enforce(count, limits.MAX_SERIES, "payloads")
        line, position = line + source.data.count(b"\n", position, match.start()), match.start()
        try:
            text = match[1][: match[1].rfind(b"}") + 1] or match[1]
            yield typed(parse_json(text), Payload)
        except (InputError, json.JSONDecodeError) as error:
            cause = f"its JSON is broken or cut short ({error.msg})." if isinstance(error, ValueError) else error
            faults.append(f"The PERFHERDER_DATA on line {line} cannot be read: {cause}")
            source.warn(faults[-1])
            if len(faults) > limits.MAX_WARNINGS:
                raise InputError(faults[0]) from error
    if len(faults) == count:
        raise InputError(faults[0])


_alerting = lru_cache(maxsize=256)(Alerting)


def _results(payload: Payload, source: Source) -> Iterator[Result]:
    application, system = payload.application or Named(), payload.os or Named()
    platform = environment.platform(system.name)
    versions = {application.name: str(application.version or ""), system.name: system.platform_version}
    run = Run(time=times.from_epoch(payload.push_timestamp), tools=environment.tools(versions))
    seen: dict[str, set[str]] = {}
    for suite in payload.suites:
        options = environment.options(payload.framework.name, application.name, *suite.extra_options or ())
        names = seen.setdefault(options, set())
        summed_up = suite.value is not None
        for test in (suite, *suite.subtests) if summed_up else suite.subtests:
            if test is suite:
                name, part_of, by_default = suite.name, "", True
            else:
                name, part_of, by_default = (
                    f"{suite.name} / {test.name}",
                    suite.name if summed_up else "",
                    not summed_up,
                )
            if test.value is None:
                source.warn(f"{name} is left out: it has no value.")
                continue
            if name in names:
                source.warn(f"{name} is in one payload twice. The first value is kept.")
                continue
            names.add(name)
            alerting = _alerting(
                suite.monitor or (by_default if test.should_alert is None else test.should_alert),
                test.alert_threshold,
                test.alert_change_type == "absolute",
                test.alert_severity or suite.alert_severity or "normal",
                test.min_back_window,
                test.max_back_window,
                test.fore_window,
                suite.alert_notify_emails or (),
            )
            lower = test.lower_is_better is not False
            benchmark = Benchmark(name, "", test.unit or "", lower, platform, options, part_of, alerting)
            samples = numbers(test.replicates) if test.replicates else ()
            yield Result(benchmark, run, test.value, samples)
