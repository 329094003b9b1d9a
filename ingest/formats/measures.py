"""What several readers share: gathering repeated measurements, and metrics that should not alert."""

from collections.abc import Iterable, Iterator
from math import isfinite, nan
from statistics import median

from ingest.formats import limits, units
from ingest.formats.results import Alerting, Benchmark, Result, Run

ALERTS = Alerting()
NO_ALERTS = Alerting(enabled=False)


def centre(samples: Iterable[float]) -> float:
    """The median, which one slow repetition does not move. NaN without samples."""
    finite = list(filter(isfinite, samples))
    return median(finite) if finite else nan


def guessed(name: str, metric: str, unit: str, platform: str = "", options: str = "", main: bool = False) -> Benchmark:
    """A benchmark whose direction the file does not give.

    Where neither unit nor metric tells, lower counts as better, and only a benchmark's `main` metric alerts.
    """
    lower = units.direction(unit[: limits.MAX_LABEL_LENGTH], metric[: limits.MAX_LABEL_LENGTH])
    alerting = ALERTS if main or lower is not None else NO_ALERTS
    return Benchmark(name, metric, unit, lower is not False, platform, options, "", alerting)


class Repeats:
    """Gathers the measurements of one run of a harness. A benchmark's repeats become its samples."""

    def __init__(self) -> None:
        self._gathered: dict[tuple[str, ...], tuple[Benchmark, Run, list[float]]] = {}
        self._count = 0

    def add(self, benchmark: Benchmark, run: Run, *values: float) -> None:
        name, metric, unit, _, platform, options, _, _ = benchmark
        if len(name) + len(options) > limits.MAX_NAME_LENGTH or len(unit) > limits.MAX_LABEL_LENGTH:
            limits.enforce_length(name, limits.MAX_NAME_LENGTH, "name")
            limits.enforce_length(options, limits.MAX_NAME_LENGTH, "options")
            limits.enforce_length(unit, limits.MAX_LABEL_LENGTH, "unit")
        self._count += 1
        limits.enforce(self._count, limits.MAX_MEASUREMENTS, "measurements")
        key = (name, metric, units.kind_of(unit), platform, options, run.revision)
        if (known := self._gathered.get(key)) is None:
            self._gathered[key] = (benchmark, run, list(values))
            limits.enforce(len(self._gathered), limits.MAX_SERIES, "series")
        elif unit == known[0].unit:
            known[2].extend(values)
        else:
            known[2].extend(units.convert(value, unit, known[0].unit) for value in values)

    def results(self) -> Iterator[Result]:
        for benchmark, run, samples in self._gathered.values():
            if len(samples) == 1:
                yield Result(benchmark, run, samples[0])
            else:
                yield Result(benchmark, run, centre(samples), tuple(samples))
