import json
from datetime import UTC, datetime

from tests.ingest.formats import samples
from tests.ingest.formats.samples import by_name, read


def summary(results):
    """Value, unit, whether lower is better, and whether it alerts."""
    return {
        key: (value, benchmark.unit, benchmark.lower_is_better, benchmark.alerting.enabled)
        for key, (benchmark, _, value, _, _) in results.items()
    }


def test_pytest_benchmark():
    results, _ = by_name(samples.PYTEST_BENCHMARK)
    benchmark, run, value, rounds, _ = results["a.py::test_a[1]", "time"]
    assert (value, rounds, results["b.py::test_a[1]", "time"].value) == (2, (1, 2, 9), 5)
    assert (benchmark.unit, benchmark.platform) == ("s", "linux-x86_64-cpython3.12")
    assert (run.revision, run.branch, run.machine, run.tools) == ("abc", "", "Model A", (("python", "3.12.4"),))
    assert run.time == datetime(2024, 5, 1, 8, tzinfo=UTC)


def test_google_benchmark():
    results, warnings = by_name(samples.GOOGLE_BENCHMARK)
    assert summary(results) == {
        ("A/8", "real_time"): (2, "us", True, True),
        ("A/8", "bytes_per_second"): (100, "B/s", False, True),
        ("A/8", "n"): (8, "", True, False),
        ("B", "real_time"): (6, "ns", True, True),
        ("running_mean", "real_time"): (3, "ns", True, True),
    }
    assert results["A/8", "real_time"].samples == (1, 2, 9)
    assert warnings == ["E failed: boom", "S was skipped: later"]


def test_jmh():
    results, warnings = by_name(samples.JMH)
    name = "p.B.run(kind=a, size=10) [thrpt, 4 threads]"
    assert summary(results) == {
        (name, "throughput"): (2, "ops/ms", False, True),
        (name, "gc.alloc.rate"): (5, "MB/sec", True, False),
        (name, "gc.alloc.rate.norm"): (64, "B/op", True, True),
        ("p.B.run [sample]", "time"): (3, "us/op", True, True),
    }
    assert (results[name, "throughput"].samples, results["p.B.run [sample]", "time"].samples) == ((1, 2, 3), (2, 4))
    assert {result.benchmark.platform for result in results.values()} == {"java21"}
    assert "gc.time" in warnings[0]


def test_go():
    results, warnings = by_name(samples.GO)
    assert summary(results) == {
        ("m/a.BenchmarkA-8", "ns/op"): (20, "ns/op", True, True),
        ("m/a.BenchmarkA-8", "MB/s"): (5.5, "MB/s", False, True),
        ("m/a.BenchmarkA-8", "widgets"): (3, "widgets", True, False),
        ("m/a.BenchmarkA-8", "hits"): (4, "hits", False, True),
        ("m/a.BenchmarkPrints-8", "ns/op"): (7, "ns/op", True, True),
        ("m/b.BenchmarkA-8", "ns/op"): (99, "ns/op", True, True),
    }
    benchmark, run, _, repeats, _ = results["m/a.BenchmarkA-8", "ns/op"]
    assert (benchmark.platform, run.machine, repeats) == ("linux-x86_64", "Model A", (10, 30))
    assert warnings == ["BenchmarkBad failed."]


def test_go_json_with_split_lines_and_packages_taking_turns():
    outputs = [("a", "BenchmarkX \t"), ("b", "BenchmarkX \t 1\t 7 ns/op\n"), ("a", " 1\t 5 ns/op\n")]
    events = (json.dumps({"Action": "output", "Package": package, "Output": text}) for package, text in outputs)
    results, _ = read("\n".join(events))
    assert {result.benchmark.name: result.value for result in results} == {"a.BenchmarkX": 5, "b.BenchmarkX": 7}


def test_a_saved_ci_log_reads_like_the_plain_output():
    log = "".join(f"2024-05-01T10:00:00.1234567Z \x1b[32m{line}\x1b[0m\r\n" for line in samples.GO.splitlines())
    assert read(log) == read(samples.GO)


def test_rust():
    results, warnings = read(samples.RUST)
    long = "a/name that is too long for its line"
    assert [(it.name, it.metric, it.options, value, it.unit, it.lower_is_better) for it, _, value, *_ in results] == [
        ("a: b", "time", "", 1234.5, "ns/iter", True),
        ("a: b", "throughput", "", 80, "MB/s", False),
        ("short", "time", "", 1.5, "ns", True),
        (long, "time", "", 2, "µs", True),
        (long, "thrpt", "", 2.5, "MiB/s", False),
        ("a: b", "time", "two", 7, "ns/iter", True),
    ]
    assert warnings == ["broken failed."]


def test_rust_results_are_never_filed_under_another_name():
    cut = "long...\n  time: [1 ns 2 ns 3 ns]\n"
    results, warnings = read(f"{cut}{cut}test a ... bench: 5 ns/iter\nbench: 9 ns/iter\n")
    assert [(it.benchmark.name, it.value) for it in results] == [("long...", 2), ("long... #2", 2), ("a", 5)]
    assert "without a name" in warnings[0]


def test_repeats_in_another_unit_are_converted():
    (result,), _ = read("a time: [1 ns 995 ns 1 ns]\na time: [1 µs 0.995 µs 1 µs]")
    assert result.samples == (995, 995)


def test_hyperfine():
    results, warnings = by_name(samples.HYPERFINE)
    assert summary(results) == {
        ("go (n=1)", "time"): (2, "s", True, True),
        ("go (n=1)", "user"): (1, "s", True, False),
        ("flaky", "time"): (6, "s", True, True),
    }
    assert [warning.split(" runs")[0] for warning in warnings] == ["flaky failed in 1 of 3", "killed failed in 1 of 1"]


def test_pyperf():
    ((benchmark, run, value, values, _),), _ = read(samples.PYPERF)
    assert (benchmark.name, benchmark.platform, run.revision) == ("nbody", "macos-arm64-cpython3.13", "c1")
    assert (value, values) == (2, (1, 2, 9))


def test_benchmarkdotnet():
    results, warnings = by_name(samples.BENCHMARKDOTNET)
    name = "N.T.Run(N: 1)"
    assert summary(results) == {
        (name, "time"): (2, "ns", True, True),
        (name, "BytesAllocatedPerOperation"): (0, "B", True, True),
        (name, "Gen0Collects"): (3, "Count", True, False),
    }
    benchmark = results[name, "time"].benchmark
    assert (benchmark.options, benchmark.platform) == ("Runtime=.NET_8.0 Server=True", "linux-x86_64-dotnet8.0")
    assert warnings == ["N.T.Bad failed."]


def test_bmf():
    assert summary(by_name(samples.BMF)[0]) == {
        ("parse", "latency"): (0, "ns", True, True),
        ("parse", "throughput"): (7, "ops/s", False, True),
        ("parse", "widgets"): (2, "", True, False),
        ("load(n=1)", "gadgets"): (4, "", True, True),
    }


def test_custom_json():
    expected = {("serve", ""): (70, "req/s", False, True), ("boot", ""): (1, "s", True, True)}
    assert summary(by_name(samples.CUSTOM_JSON)[0]) == expected


def test_data_js():
    results, _ = read(samples.DATA_JS + ";\n")
    assert [(it.name, it.unit, it.lower_is_better, run.revision, value) for it, run, value, *_ in results] == [
        *[("Go / B", "ns/op", True, "c1", 2), ("Go / B", "B/op", True, "c1", 8)] * 2,
        ("free", "", False, "c2", 5),
    ]
    assert results[0].run != results[2].run


def test_histogramset():
    results, warnings = by_name(samples.HISTOGRAMSET)
    assert summary(results) == {("ui / fps / news", ""): (2, "", False, True), ("heap", ""): (5, "B", True, True)}
    assert warnings == ["empty is left out: it has no value."]
