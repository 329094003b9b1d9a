"""hyperfine's --export-json file."""

from collections.abc import Iterator

from ingest.formats.documents import Fields, Number, Samples, first_number, numbers, typed
from ingest.formats.measures import NO_ALERTS, centre
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source

NAME = "hyperfine"
LOOKS_LIKE = "a JSON object whose `results` have `command` and `mean`"
EVIDENCE = Evidence.KEYS


class Command(Fields):
    command: str
    mean: Number
    median: Number = None
    user: Number = None
    system: Number = None
    times: Samples = None
    memory_usage_byte: Samples = None
    exit_codes: tuple[int | None, ...] = ()  # None if a signal ended the run.
    parameters: dict[str, str | int | float] | None = None


class File(Fields):
    results: list[Command]


def recognises(source: Source) -> bool:
    results = source.json["results"] if source.has_keys("results") else None
    return isinstance(results, list) and all(isinstance(first, dict) and "command" in first for first in results[:1])


def read(source: Source) -> Iterator[Result]:
    run = Run()
    for case in typed(source.json, File).results:
        parameters = ", ".join(f"{key}={value}" for key, value in sorted((case.parameters or {}).items()))
        name = f"{case.command} ({parameters})" if parameters else case.command
        time, samples = Benchmark(name, "time", "s"), numbers(case.times)
        if failures := sum(code != 0 for code in case.exit_codes):
            # A run that fails early looks fast. The file's summaries include such runs.
            source.warn(f"{name} failed in {failures} of {len(case.exit_codes)} runs, which are left out.")
            if good := tuple(sample for sample, code in zip(samples, case.exit_codes, strict=False) if code == 0):
                yield Result(time, run, centre(good), good)
            continue
        yield Result(time, run, first_number(case.median, case.mean), samples)
        for metric, value in (("user", case.user), ("system", case.system)):
            if value is not None:  # The kernel splits CPU time between the two too coarsely to alert on.
                yield Result(Benchmark(name, metric, "s", alerting=NO_ALERTS), run, value)
        if any(memory := numbers(case.memory_usage_byte)):
            yield Result(Benchmark(name, "memory", "B"), run, centre(memory), memory)
