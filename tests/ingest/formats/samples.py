"""A small file of each format with that format's traps in it. They also seed the property tests."""

import json

from ingest import formats

NAN = float("nan")


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def read(content, format=None):
    """The results and the warnings."""
    report = formats.read(as_bytes(content), format)
    return list(report.results), report.warnings


def by_name(content):
    results, warnings = read(content)
    keyed = {(result.benchmark.name, result.benchmark.metric): result for result in results}
    assert len(keyed) == len(results)
    return keyed, warnings


PERFHERDER = {
    "framework": {"name": "talos"},
    "application": {"name": "firefox", "version": "130.0"},
    "suites": [
        {
            "name": "canvas",
            "value": 0,
            "lowerIsBetter": False,
            "alertThreshold": 5,
            "alertSeverity": "critical",
            "alertNotifyEmails": ["perf@example.com"],
            "extraOptions": ["pgo", "e10s"],
            "subtests": [
                {"name": "blur", "value": 7, "unit": "ms", "replicates": [1, 2, None]},
                {"name": "blur", "value": 8},
                {"name": "fill", "value": 3, "shouldAlert": True, "alertChangeType": "absolute", "alertThreshold": 1},
                {"name": "lost", "value": NAN},
            ],
        },
        {
            "name": "build",
            "shouldAlert": False,
            "subtests": [{"name": "link", "value": 9, "minBackWindow": 3, "maxBackWindow": 6, "foreWindow": 2}],
        },
    ],
}
PYTEST_BENCHMARK = {
    "machine_info": {
        "node": "secret-host",
        "system": "Linux",
        "machine": "x86_64",
        "python_implementation": "CPython",
        "python_version": "3.12.4",
        "cpu": {"brand_raw": "Model A"},
    },
    "commit_info": {"id": "abc", "branch": "(detached head)", "time": "2024-05-01T10:00:00+02:00"},
    "benchmarks": [
        {"name": "test_a[1]", "fullname": "a.py::test_a[1]", "stats": {"mean": 4, "median": 2, "data": [1, 2, 9]}},
        {"name": "test_a[1]", "fullname": "b.py::test_a[1]", "stats": {"mean": 5}},
    ],
}
GOOGLE_BENCHMARK = {
    "context": {"host_name": "secret-host", "library_version": "v1.9.1"},
    "benchmarks": [
        *(
            {"name": "A/8", "run_type": "iteration", "real_time": time, "time_unit": "us", "iterations": 9}
            | {"bytes_per_second": 100, "n": 8}
            for time in (1, 2, 9)
        ),
        {"name": "A/8_mean", "run_name": "A/8", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 4},
        {"name": "B_median", "run_name": "B", "run_type": "aggregate", "aggregate_name": "median", "real_time": 6},
        {"name": "B_cv", "run_name": "B", "run_type": "aggregate", "aggregate_name": "cv", "real_time": 0.1},
        {"name": "running_mean", "real_time": 3},
        {"name": "E", "real_time": 0, "error_occurred": True, "error_message": "boom"},
        {"name": "S", "real_time": 0, "skipped": True, "skip_message": "later"},
    ],
}
JMH = [
    {
        "benchmark": "p.B.run",
        "mode": "thrpt",
        "threads": 4,
        "jdkVersion": "21.0.2",
        "params": {"size": "10", "kind": "a"},
        "primaryMetric": {"score": 2, "scoreError": "NaN", "scoreUnit": "ops/ms", "rawData": [[1], [2, 3]]},
        "secondaryMetrics": {
            "gc.alloc.rate": {"score": 5, "scoreUnit": "MB/sec"},
            "gc.alloc.rate.norm": {"score": 64, "scoreUnit": "B/op"},
            "gc.time": {"score": "NaN", "scoreUnit": "ms"},
        },
    },
    {
        "benchmark": "p.B.run",
        "mode": "sample",
        "jdkVersion": "21",
        "primaryMetric": {"score": 3, "scoreUnit": "us/op", "rawDataHistogram": [[[[1, 3], [5, 1]], [[4, 2]]]]},
    },
]
GO = """goos: linux
goarch: amd64
pkg: m/a
cpu: Model A
Unit hits better=higher
BenchmarkA
BenchmarkA-8 \t 100\t 10 ns/op\t 5.5 MB/s\t 3 widgets\t 4 hits
BenchmarkPrints-8 \thello
hello again
     100\t 7 ns/op
BenchmarkA-8 \t 100\t 30 ns/op
Benchmarking is 100 5 times fun
--- FAIL: BenchmarkBad
pkg: m/b
BenchmarkA-8 \t 100\t 99 ns/op
"""
RUST = """     Running benches/one.rs (target/release/deps/one-0123456789abcdef)
test unit_test ... ignored
test a: b ... bench:   1,234.50 ns/iter (+/- 5) = 80 MB/s
test broken ... FAILED
short                   time:   [999.0 ps 1.5 ns 2.0 ns]
                        change: [-1.0% +2.0% +3.0%] (p = 0.1 > 0.05)
a/name that is too long for its line
                        time:   [1.0 µs 2.0 µs 3.0 µs]
                        thrpt:  [1.0 MiB/s 2.5 MiB/s 3.0 MiB/s]
                 change:
                        time:   [1.0% 2.0% 3.0%]
     Running benches/two.rs (target/release/deps/two-0123456789abcdef)
test a: b ... bench:   7 ns/iter (+/- 5)
"""
HYPERFINE = {
    "results": [
        {"command": "go", "mean": 4, "median": 2, "user": 1, "times": [1, 2, 9], "parameters": {"n": "1"}},
        {"command": "flaky", "mean": 3, "times": [0.1, 5, 7], "exit_codes": [1, 0, 0]},
        {"command": "killed", "mean": 0.1, "stddev": None, "times": [0.1], "exit_codes": [None]},
    ]
}
ASV = {
    "version": 2,
    "commit_hash": "c1",
    "date": 1_700_000_000_000,
    "python": "3.12",
    "requirements": {"numpy": "2.0", "six": ""},
    "params": {"machine": "secret-host", "os": "Linux 6.1", "arch": "aarch64", "cpu": "Model A"},
    "result_columns": ["result", "params", "version", "samples"],
    "results": {
        "m.time_grid": [[1, None, NAN, 4], [["1", "2"], ["'a'", "'b'"]], "0123456789", [[0.5, 1.5], None]],
        "m.peakmem_load": [[2048], []],
        "m.track_served": [[5], []],
        "m.time_broken": [None, []],
    },
}
PYPERF = {
    "version": "1.0",
    "metadata": {"name": "nbody", "hostname": "secret-host", "platform": "macOS-14.1-arm64-arm-64bit", "loops": 8}
    | {"python_implementation": "cpython", "python_version": "3.13.0b1 (64-bit)", "commit_id": "c1"},
    "benchmarks": [{"runs": [{"warmups": [[1, 50]]}, {"values": [1, 2]}, {"values": [9]}]}],
}
BENCHMARKDOTNET = {
    "HostEnvironmentInfo": {"OsVersion": "Ubuntu 22.04", "Architecture": "X64", "RuntimeVersion": ".NET 8.0.4"},
    "Benchmarks": [
        {
            "FullName": "N.T.Run(N: 1)",
            "MethodTitle": "Run",
            "DisplayInfo": "T.Run: Job-ABCDEF(Runtime=.NET 8.0, Server=True) [N=1]",
            "Statistics": {"Median": 2, "Mean": 4, "OriginalValues": [1, 2, 9]},
            "Memory": {"BytesAllocatedPerOperation": 0},
            "Metrics": [{"Value": 3, "Descriptor": {"Id": "Gen0Collects", "Unit": "Count"}}],
        },
        {"FullName": "N.T.Bad", "Statistics": None},
    ],
}
BMF = {
    "parse": {"latency": {"value": 0, "lower_value": 3}, "throughput": {"value": 7}, "widgets": {"value": 2}},
    "load": [{"parameters": {"n": 1}, "measures": {"gadgets": {"value": 4}}}],
}
CUSTOM_JSON = [{"name": "serve", "unit": "req/s", "value": 70, "range": 3}, {"name": "boot", "unit": "s", "value": 1}]
DATA_JS = "window.BENCHMARK_DATA = " + json.dumps(
    {
        "entries": {
            "Go": [
                {
                    "commit": {"id": "c1", "timestamp": "2024-05-01T10:00:00Z", "author": {"name": "A"}},
                    "date": date,
                    "tool": "go",
                    "benches": [{"name": "B", "value": value, "unit": "ns/op\t 8 B/op"} for value in (1, 2, 9)],
                }
                for date in (1_714_557_600_000, 1_714_557_700_000)
            ],
            "Benchmark": [
                {"commit": {"id": "c2"}, "tool": "customBiggerIsBetter", "benches": [{"name": "free", "value": 5}]}
            ],
        }
    }
)
HISTOGRAMSET = [
    {"type": "GenericSet", "guid": "g1", "values": ["news"]},
    *(
        {"name": "fps", "unit": "unitless_biggerIsBetter", "sampleValues": values}
        | {"diagnostics": {"stories": "g1", "benchmarks": {"type": "GenericSet", "values": ["ui"]}, "bots": "gone"}}
        for values in ([1, None], [2, 9])
    ),
    {"name": "heap", "unit": "sizeInBytes", "running": [2, 9, 1.5, 5, 1, 10, 0]},
    {"name": "empty", "unit": "ms_smallerIsBetter"},
]
LONG_CSV = """revision,time,benchmark,value,unit
a1,2024-03-01T10:00:00Z,café,1234.5,ms
a1,2024-03-01T10:00:00Z,encode,5000,ops/s
b2,2024-03-14T11:30:00Z,café,0.125,ms
"""
WIDE_CSV = "Results\n\ndate;parse (ms);load\n01.03.2024;1.234,5;10\n14.03.2024;0,125;\n"

ALL = {
    "perfherder": [PERFHERDER, f"INFO - PERFHERDER_DATA: {json.dumps(PERFHERDER)}\n"],
    "pytest-benchmark": [PYTEST_BENCHMARK],
    "google-benchmark": [GOOGLE_BENCHMARK],
    "jmh": [JMH],
    "go-bench": [GO],
    "rust": [RUST],
    "hyperfine": [HYPERFINE],
    "asv": [ASV],
    "pyperf": [PYPERF],
    "benchmarkdotnet": [BENCHMARKDOTNET],
    "bmf": [BMF],
    "github-action-benchmark": [CUSTOM_JSON, DATA_JS],
    "histogramset": [HISTOGRAMSET],
    "csv": [LONG_CSV, WIDE_CSV],
}
