"""The one gate that the results of every format pass, after which they are safe to store."""

import re
from collections.abc import Iterable, Iterator
from math import hypot
from unicodedata import is_normalized, normalize

from ingest.errors import InputError
from ingest.formats import limits
from ingest.formats.limits import MAX_LABEL_LENGTH, MAX_LIST_LENGTH, MAX_MAGNITUDE, MAX_NAME_LENGTH
from ingest.formats.results import Alerting, Benchmark, Result, Run
from ingest.formats.source import Notes

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A byte that is not UTF-8 arrives as a surrogate. It is nearly always Windows-1252, as Excel saves it.
_MENDED = dict.fromkeys([0, *range(0xD800, 0xE000)], "\ufffd")
_MENDED |= {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)}

_BENCHMARK_LENGTHS = dict.fromkeys(("name", "options", "part_of"), MAX_NAME_LENGTH)
_BENCHMARK_LENGTHS |= dict.fromkeys(("metric", "unit", "platform"), MAX_LABEL_LENGTH)
_RUN_LENGTHS = dict.fromkeys(("revision", "branch", "suite", "label"), MAX_LABEL_LENGTH)
_RUN_LENGTHS |= {"parent": limits.MAX_URL_LENGTH, "job_url": limits.MAX_URL_LENGTH}
_SEVERITIES = ("normal", "subcritical", "critical")
_MAX_WINDOW = 10_000


def checked(results: Iterable[Result], notes: Notes, allowed: limits.Limits) -> Iterator[Result]:
    """Drops what is not a number, mends text that no database takes, and enforces the limits."""
    gate = _Gate(notes)
    benchmarks: dict[Benchmark, Benchmark] = {}
    runs: dict[Run, Run] = {}
    last_run, safe_run = None, Run()
    count, most_results = 0, allowed.results
    for count, result in enumerate(results, 1):
        benchmark, run, value, samples, excluded = result
        if count > most_results:
            limits.enforce(count, most_results, "results")
        safe_benchmark = benchmarks.get(benchmark)
        if safe_benchmark is None:
            safe_benchmark = benchmarks[benchmark] = gate.benchmark(benchmark)
            limits.enforce(len(benchmarks), allowed.series, "series")
        if not -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
            place = f" at {run.revision[:40]}" if run.revision else ""
            cause = f"its value is {value}" if value == value else "it has no value"
            notes.warn(f"{describe(safe_benchmark)}{place} is left out: {cause}.")
            continue
        if run is not last_run:
            last_run, safe_run = run, runs.get(run) or runs.setdefault(run, gate.run(run))
        if samples or excluded or safe_benchmark is not benchmark or safe_run is not run:
            if not hypot(*samples) <= MAX_MAGNITUDE:
                samples = [sample for sample in samples if abs(sample) <= MAX_MAGNITUDE]
            excluded = excluded and gate.cut(excluded, limits.MAX_MESSAGE_LENGTH)
            result = Result(safe_benchmark, safe_run, value, tuple(samples), excluded)
        yield result
    notes.commits[:] = map(gate.run, notes.commits)
    if not (count or notes.warnings or notes.commits):
        notes.warn("The file holds no results.")


def describe(benchmark: Benchmark) -> str:
    return f"{benchmark.name} ({benchmark.metric})" if benchmark.metric else benchmark.name


def _is_plain(text: str) -> bool:
    return len(text) <= MAX_LABEL_LENGTH and text.isprintable() and is_normalized("NFC", text)


class _Gate:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._mended = False
        self._alertings = {Alerting(): Alerting()}

    def cut(self, text: str, length: int) -> str:
        text = text[:length]
        if not _UNSTORABLE.search(text):
            return text
        text = text.translate(_MENDED)
        if not self._mended:
            self._mended = True
            self._notes.warn(f"Some text is not UTF-8 or holds a NUL, and was read as in {text[:80]!r}.")
        return text

    def _identifiers(self, record: Benchmark | Run, lengths: dict[str, int]) -> dict[str, str]:
        fields = {field: getattr(record, field) for field in lengths}
        for field, text in fields.items():
            limits.enforce_length(text, lengths[field], field)
        # macOS may write an accent as a character of its own, which must not start another series.
        return {field: normalize("NFC", self.cut(text, lengths[field])) for field, text in fields.items()}

    def benchmark(self, benchmark: Benchmark) -> Benchmark:
        name, metric, unit, _, platform, options, part_of, alerting = benchmark
        if not name:
            raise InputError("A benchmark has an empty name.")
        safe = self._alertings.get(alerting) or self._alertings.setdefault(alerting, self._alerting(alerting, name))
        text = f"{name}{metric}{unit}{platform}{options}{part_of}"
        if _is_plain(text) and safe == alerting:
            return benchmark
        return benchmark._replace(alerting=safe, **self._identifiers(benchmark, _BENCHMARK_LENGTHS))  # type: ignore[arg-type]

    def _alerting(self, alerting: Alerting, name: str) -> Alerting:
        faults: dict[str, str | None] = {}
        if alerting.threshold is not None and not 0 <= alerting.threshold <= MAX_MAGNITUDE:
            faults["threshold"] = None
        if alerting.severity not in _SEVERITIES:
            faults["severity"] = "normal"
        for field in ("min_back_window", "max_back_window", "fore_window"):
            if (window := getattr(alerting, field)) is not None and not 1 <= window <= _MAX_WINDOW:
                faults[field] = None
        for field in faults:
            self._notes.warn(f"{name}: the alert {field} {getattr(alerting, field)!r} is not valid, and is ignored.")
        notify = tuple(self.cut(address, MAX_NAME_LENGTH) for address in alerting.notify[:MAX_LIST_LENGTH])
        return alerting._replace(notify=notify, **faults)  # type: ignore[arg-type]

    def run(self, run: Run) -> Run:
        text = f"{run.revision}{run.branch}{run.parent}{run.author}{run.message}{run.suite}{run.label}{run.job_url}"
        text += run.machine
        if _is_plain(text) and not run.tools and not run.files:
            return run
        safe = run._replace(
            **self._identifiers(run, _RUN_LENGTHS),  # type: ignore[arg-type]
            author=self.cut(run.author, MAX_LABEL_LENGTH),
            message=self.cut(run.message, limits.MAX_MESSAGE_LENGTH),
            machine=self.cut(run.machine, MAX_LABEL_LENGTH),
            tools=tuple(
                (self.cut(name, MAX_LABEL_LENGTH), self.cut(version, MAX_LABEL_LENGTH))
                for name, version in run.tools[:MAX_LIST_LENGTH]
            ),
            files=tuple(self.cut(path, MAX_NAME_LENGTH) for path in run.files[:MAX_LIST_LENGTH]),
        )
        return run if safe == run else safe
