"""Times every format on a small and a large generated file: python benchmarks/formats.py [--history ROWS]."""

import argparse
import json
import random
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ingest import formats

SMALL, LARGE = 50, 100_000
_random = random.Random(0)


def value() -> float:
    return _random.lognormvariate(3, 1)


def values() -> list[float]:
    return [value() for _ in range(5)]


def names(count: int) -> list[str]:
    return [f"parse_document_{number}" for number in range(count)]


def perfherder(count: int) -> Any:
    suites = [
        {"name": suite, "subtests": [{"name": name, "value": value(), "unit": "ms"} for name in names(50)]}
        for suite in names(count // 50)
    ]
    return {"framework": {"name": "talos"}, "suites": suites}


def pytest_benchmark(count: int) -> Any:
    cases = [{"fullname": name, "stats": {"median": value(), "data": values()}} for name in names(count)]
    return {"machine_info": {"system": "Linux"}, "benchmarks": cases}


def google_benchmark(count: int) -> Any:
    rows = [{"name": name, "real_time": value(), "cpu_time": value(), "time_unit": "ns"} for name in names(count // 2)]
    return {"context": {}, "benchmarks": rows}


def jmh(count: int) -> Any:
    return [
        {"benchmark": name, "mode": "avgt", "primaryMetric": {"score": 1, "scoreUnit": "us/op", "rawData": [values()]}}
        for name in names(count)
    ]


def hyperfine(count: int) -> Any:
    return {"results": [{"command": name, "mean": value(), "times": values()} for name in names(count)]}


def asv(count: int) -> Any:
    results = {f"time_{name}": [values(), [list("12345")]] for name in names(count // 5)}
    return {"commit_hash": "c1", "result_columns": ["result", "params"], "results": results}


def pyperf(count: int) -> Any:
    cases = [{"metadata": {"name": name}, "runs": [{"values": values()}]} for name in names(count)]
    return {"version": "1.0", "benchmarks": cases}


def benchmarkdotnet(count: int) -> Any:
    cases = [{"FullName": name, "Statistics": {"Median": value(), "OriginalValues": values()}} for name in names(count)]
    return {"HostEnvironmentInfo": {}, "Benchmarks": cases}


def data_js(count: int) -> str:
    entries = [
        {"commit": {"id": commit}, "benches": [{"name": name, "value": value(), "unit": "ms"} for name in names(50)]}
        for commit in names(count // 50)
    ]
    return f"window.BENCHMARK_DATA = {json.dumps({'entries': {'Benchmark': entries}})}"


def long_csv(count: int, first: int = 0) -> str:
    pushes = range(first, first + count // 50)
    rows = (f"c{push},{1.7e9 + push:.0f},{name},{value():.3f},ms\n" for push in pushes for name in names(50))
    return "revision,time,benchmark,value,unit\n" * (not first) + "".join(rows)


def wide_csv(count: int) -> str:
    rows = (f"c{push},{','.join(f'{value():.3f}' for _ in range(50))}\n" for push in range(count // 50))
    return f"revision,{','.join(names(50))}\n{''.join(rows)}"


FILES: dict[str, Callable[[int], Any]] = {
    "asv": asv,
    "benchmarkdotnet": benchmarkdotnet,
    "bmf": lambda count: {name: {"latency": {"value": value()}} for name in names(count)},
    "csv (long)": long_csv,
    "csv (wide)": wide_csv,
    "github-action-benchmark": data_js,
    "go-bench": lambda count: "".join(f"Benchmark_{it}-8\t100\t{value()} ns/op\t8 B/op\n" for it in names(count // 2)),
    "google-benchmark": google_benchmark,
    "histogramset": lambda count: [{"name": name, "unit": "ms", "sampleValues": values()} for name in names(count)],
    "hyperfine": hyperfine,
    "jmh": jmh,
    "perfherder": perfherder,
    "pyperf": pyperf,
    "pytest-benchmark": pytest_benchmark,
    "rust": lambda count: "".join(f"test {it} ... bench: {value():,.2f} ns/iter (+/- 5)\n" for it in names(count)),
}


def seconds_to_read(content: Any, count: int, repeats: int) -> float:
    data = (content if isinstance(content, str) else json.dumps(content)).encode()
    del content
    timings = []
    for _ in range(repeats):
        start = time.process_time()
        results = list(formats.read(data).results)
        timings.append(time.process_time() - start)
        assert len(results) == count
        del results
    return min(timings)


def time_history(rows: int) -> None:
    from ingest.formats.table import Table

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "history.csv")
        with path.open("w") as out:
            out.writelines(long_csv(LARGE, first) for first in range(0, rows // 50, LARGE // 50))
        start = time.process_time()
        points = sum(len(series.values) for series in Table.from_report(formats.read_path(path)).walk())
        seconds = time.process_time() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"{points:,} points into a Table in {seconds:.1f} s ({points / seconds:,.0f}/s), peak {megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=int, metavar="ROWS", help="time one long CSV on disk instead")
    if rows := parser.parse_args().history:
        time_history(rows)
        return
    print(f"| Format | {SMALL} results | {LARGE:,} results | Results a second |\n|---|--:|--:|--:|")
    for name, make in FILES.items():
        small, large = seconds_to_read(make(SMALL), SMALL, 20), seconds_to_read(make(LARGE), LARGE, 2)
        print(f"| {name} | {small * 1000:.2f} ms | {large:.2f} s | {round(LARGE / large, -3):,.0f} |")


if __name__ == "__main__":
    main()
