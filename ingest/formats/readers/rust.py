"""The output of cargo bench: libtest, the bencher crate and Criterion."""

import re
from collections import Counter
from collections.abc import Iterator

from ingest.formats.measures import Repeats, guessed
from ingest.formats.readers import Evidence
from ingest.formats.results import Result, Run
from ingest.formats.source import Source, decode

NAME = "rust"
LOOKS_LIKE = "lines such as `test parse ... bench: 1,234 ns/iter (+/- 5)` or `parse  time: [1 µs 2 µs 3 µs]`"
EVIDENCE = Evidence.LINES

_NUMBER = rb"(\d[\d,]*+(?:\.\d++)?)"
_BENCH = re.compile(rb"bench: *+%b ([^\s(]++)(?: \(\+/- [\d,.]++\))?(?: = %b (\S++))?" % (_NUMBER, _NUMBER))
# The middle of the three is the estimate. Those under "change:" are percentages, and do not match.
_INTERVAL = re.compile(rb"(time|thrpt): ++\[[\d.]++ ++[^\s%%]++ ++%b ++(\S++) ++[\d.]++ ++[^\s\]]++\]" % _NUMBER)
_FAILURE = re.compile(rb"\ntest [^\n]{1,1000}? \.\.\. FAILED|\ntest result: \w++\. \d++ passed")
_TARGET = re.compile(rb"Running .{0,500}?([\w-]{1,100})-[0-9a-f]{16}\b")
_LINE = re.compile(rb"[^\s][^\n]*+")


def recognises(source: Source) -> bool:
    return any(pattern.search(source.log) for pattern in (_BENCH, _INTERVAL, _FAILURE))


def read(source: Source) -> Iterator[Result]:
    repeats, run = Repeats(), Run()
    first_targets: dict[bytes, bytes] = {}
    cut_names: Counter[tuple[bytes, bytes]] = Counter()
    ignored, name, target, previous = [], b"", b"", b""

    def add(metric: str, value: bytes, unit: bytes) -> None:
        # Two crates or bench files may use one name. The later one is told apart by its executable.
        options = "" if first_targets.setdefault(name, target) == target else decode(target)
        benchmark = guessed(decode(name), metric, decode(unit), options=options, main=True)
        repeats.add(benchmark, run, float(value.replace(b",", b"")))

    for line in (match[0].rstrip() for match in _LINE.finditer(source.log)):
        if line.startswith(b"test ") and b" ..." in line:
            name, _, line = line[5:].rpartition(b" ... " if b" ... " in line else b" ...")
            name, line = name.strip(), line.strip()
            if line.startswith(b"FAILED"):
                source.warn(f"{decode(name)} failed.")
            elif line.startswith(b"ignored"):
                ignored.append(name)
        bench = _BENCH.match(line)  # On a later line than its name, if the benchmark prints.
        if bench and not name:
            source.warn("A result without a name is left out. Criterion prints such lines with --quick.")
        elif bench:
            add("throughput" if bench[2].endswith(b"/s") else "time", bench[1], bench[2])
            if bench[3]:
                add("throughput", bench[3], bench[4])
            name = b""
        elif interval := _INTERVAL.search(line):
            if interval[1] == b"time":
                name = line[: interval.start()].strip() or previous
                if name.endswith(b"..."):  # Criterion cuts long names, so that different ones can look alike.
                    cut_names[target, name] += 1
                    name += b" #%d" % cut_names[target, name] if cut_names[target, name] > 1 else b""
            if name:
                add(decode(interval[1]), interval[2], interval[3])
        elif running := _TARGET.match(line):
            target = running[1]
        elif line.startswith(b"thread '") and b"panicked" in line:
            source.warn(f"A benchmark failed: {decode(line)}")
        previous = line
    # cargo bench lists every unit test as ignored, too.
    if skipped := [decode(name) for name in ignored if b"bench" in name.rpartition(b"::")[2]]:
        source.warn(f"These were skipped: {', '.join(skipped)}.")
    return repeats.results()
