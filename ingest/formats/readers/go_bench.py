"""The output of go test -bench, as text or with -json."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from ingest.formats import environment, limits, times
from ingest.formats.documents import Fields
from ingest.formats.measures import ALERTS, Repeats, guessed
from ingest.formats.readers import Evidence
from ingest.formats.results import Benchmark, Result, Run
from ingest.formats.source import Source, decode

NAME = "go-bench"
LOOKS_LIKE = "lines such as `BenchmarkParse-8  1000  1234 ns/op`"
EVIDENCE = Evidence.LINES

_NAME = rb"Benchmark(?![a-z])\S*+"
_VALUES = rb"[ \t]*+\d++((?:[ \t]++[-+]?(?:[\d.]++(?:[eE][-+]?\d++)?|NaN|Inf)[ \t]++\S++){1,500}+)[ \t]*+(?=\n)"
_FAILURE = rb"--- (FAIL|SKIP): (%b)" % _NAME
_SIGNS = (rb"\n[ \t]*+%b[ \t]%b" % (_NAME, _VALUES), rb"\ngoarch: \w", _FAILURE, rb'"Output": ?"Benchmark')
_LINE = re.compile(
    rb"\n[ \t]*+(?:(goos|goarch|pkg|cpu|commit|commit-time|branch): ([^\n]*+)|%b|(%b)(?:[ \t]%b|([^\n]*+))|%b)"
    % (_FAILURE, _NAME, _VALUES, _VALUES)
)
_DIRECTION = re.compile(rb"\nUnit (\S++)[^\n]{0,200}? better=(higher|lower)")
_EVENT = re.compile(rb'\n\{"(?:Time|Action|ImportPath)"')


class Event(Fields, rename="pascal"):
    package: str = ""
    output: str = ""


def recognises(source: Source) -> bool:
    return any(re.search(sign, source.log) for sign in _SIGNS)


def read(source: Source) -> Iterator[Result]:
    log = _unwrap(source.log) if _EVENT.search(source.log) else source.log
    declared = {decode(match[1]): match[2] == b"lower" for match in _DIRECTION.finditer(log)}
    repeats, settings = Repeats(), defaultdict[bytes, str](str)
    benchmarks: dict[tuple[bytes, bytes], Benchmark] = {}
    run, platform, interrupted, setting_count = Run(), "", None, 0
    for match in _LINE.finditer(log):
        key, setting, outcome, failed, name, values, other_output, late_values = match.groups()
        if key:
            setting_count += 1
            limits.enforce(setting_count, limits.MAX_SERIES, "lines such as pkg:")
            settings[key] = decode(setting).strip()[: limits.MAX_NAME_LENGTH]
            run = Run(settings[b"commit"], settings[b"branch"], "", times.from_iso(settings[b"commit-time"]))
            run = run._replace(machine=settings[b"cpu"])
            if key in (b"goos", b"goarch"):
                platform = environment.platform(settings[b"goos"], settings[b"goarch"])
            benchmarks.clear()
        elif outcome or (other_output and b"--- FAIL" in other_output):
            source.warn(f"{decode(failed or name)} {'was skipped' if outcome == b'SKIP' else 'failed'}.")
            interrupted = None
        elif other_output is not None:
            interrupted = name  # A benchmark that prints pushes its numbers onto a later line.
        elif name := name or (interrupted if b"\t" in late_values else None):
            interrupted, words = None, (values or late_values).split()
            for value, unit in zip(words[::2], words[1::2], strict=True):
                if (benchmark := benchmarks.get((name, unit))) is None:
                    full_name = f"{settings[b'pkg']}.{decode(name)}" if settings[b"pkg"] else decode(name)
                    benchmark = benchmarks[name, unit] = _benchmark(full_name, decode(unit), platform, declared)
                repeats.add(benchmark, run, _number(value))
    return repeats.results()


def _number(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")


def _benchmark(name: str, unit: str, platform: str, declared: dict[str, bool]) -> Benchmark:
    benchmark = guessed(name, unit, unit, platform)
    return benchmark._replace(lower_is_better=declared[unit], alerting=ALERTS) if unit in declared else benchmark


def _unwrap(log: bytes) -> bytes:
    """The text inside -json events. One line may be split over events, and packages may take turns."""
    outputs, decoder = defaultdict(list), msgspec.json.Decoder(Event)
    for line in io.BytesIO(log):
        if line.startswith(b'{"'):
            try:
                event = decoder.decode(line)
            except (ValueError, RecursionError, msgspec.DecodeError):
                continue  # The build's own output.
            outputs[event.package].append(event.output)
    return "".join(f"\npkg: {package}\n{''.join(texts)}\n" for package, texts in outputs.items()).encode()
