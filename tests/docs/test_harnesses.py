"""Each recipe of formats.md. Where the harness is not installed, a sample of its output stands in for its line."""

import shutil
import sys
from typing import NamedTuple

import pytest

from tests.docs.manual import claim
from tests.ingest.formats import samples

pytestmark = pytest.mark.slow


class Harness(NamedTuple):
    benchmark: str  # A part of the name of a series that the upload makes.
    files: dict = {}  # What the harness needs in the checkout.
    program: str = "sh"
    output: tuple = ()  # Without the program: a file's name, and its content.
    variables: dict = {}


GOOGLE_BENCHMARK = f"""#!{sys.executable}
import google_benchmark

@google_benchmark.register
@google_benchmark.option.iterations(100)
def parse(state):
    while state:
        int("1")

google_benchmark.main()
"""
PYPERF = "import pyperf\npyperf.Runner(processes=1, loops=10).bench_func('parse', int, '1')"
ASV = """{"version": 1, "project": "web", "repo": ".", "branches": ["main"], "environment_type": "virtualenv",
"env_dir": ".asv/env", "results_dir": ".asv/results", "build_command": [], "install_command": [],
"uninstall_command": []}"""
GO = 'package web\nimport "testing"\nfunc BenchmarkParse(b *testing.B) { for i := 0; i < b.N; i++ {} }\n'
RUST = "#![feature(test)]\nextern crate test;\n#[bench]\nfn parse(b: &mut test::Bencher) { b.iter(|| 1) }\n"
HARNESSES = {
    "pytest-benchmark": Harness(
        "test_speed.py::test_parse",
        {"test_speed.py": "def test_parse(benchmark): benchmark.pedantic(int, ['1'], rounds=5)"},
    ),
    "Google Benchmark": Harness("parse", {"bench": GOOGLE_BENCHMARK}),
    "JMH": Harness("B.run", program="", output=("results.json", samples.JMH)),
    "Go": Harness(
        "web.Benchmark",
        {"go.mod": "module web\n", "web_test.go": GO},
        "go",
        ("results.txt", "pkg: web\nBenchmarkParse-8 100 10 ns/op\n"),
        {"GOFLAGS": "-benchtime=100x"},
    ),
    "Rust": Harness(
        "parse",
        {"Cargo.toml": '[package]\nname = "web"\nversion = "0.1.0"\nedition = "2021"\n', "src/lib.rs": RUST},
        "cargo",
        ("results.txt", "test parse ... bench: 1,234 ns/iter (+/- 5)\n"),
        {"RUSTC_BOOTSTRAP": "1"},  # libtest's benchmarks otherwise need a nightly compiler.
    ),
    "hyperfine": Harness(
        "startup",
        {"app": "#!/bin/sh\nsleep 0.05"},
        "hyperfine",
        ("results.json", {"results": [{"command": "startup", "mean": 2, "times": [1, 2, 3]}]}),
    ),
    "asv": Harness(
        "speed.time_parse",
        {"asv.conf.json": ASV, "benchmarks/__init__.py": "", "benchmarks/speed.py": "def time_parse(): int('1')"},
    ),
    "pyperf": Harness("parse", {"bench.py": PYPERF}),
    "BenchmarkDotNet": Harness(
        "N.T.Run", program="", output=("BenchmarkDotNet.Artifacts/results/T-report.json", samples.BENCHMARKDOTNET)
    ),
    "Perfherder": Harness("canvas", program="", output=("talos.log", samples.ALL["perfherder"][1])),
    "Chromium histograms": Harness("ui / fps", program="", output=("out/histograms.json", samples.HISTOGRAMSET)),
    "Bencher Metric Format": Harness("parse"),
    "github-action-benchmark": Harness("serve"),
    "CSV": Harness("parse"),
}
RECIPES = claim("formats.md", "# pytest-benchmark")


def recipes():
    return RECIPES.text.split("\n\n")


def test_each_recipe_has_a_harness():
    assert [recipe for recipe in recipes() if not recipe.removeprefix("# ").startswith(tuple(HARNESSES))] == []


@pytest.mark.parametrize("name", HARNESSES)
def test_a_recipe_gives_the_commit_its_points(name, terminal, web, tmp_path):
    harness = HARNESSES[name]
    [recipe] = [each for each in recipes() if each.startswith(tuple(f"# {name}{end}" for end in "\n:,' "))]
    if shutil.which(harness.program):
        for file, text in harness.files.items():
            terminal.write(file, text).chmod(0o755)
    else:
        terminal.write(harness.output[0], samples.as_bytes(harness.output[1]).decode())
        recipe = recipe.splitlines()[-1]
    home = {"HOME": str(tmp_path)} if name == "asv" else {}  # It writes a file there.
    terminal.run(f"set -o pipefail\n{recipe}", **harness.variables, **home)
    series = [each for each in web.list("series/", branch="main") if harness.benchmark in each["name"]]
    assert [point["revision"] for point in web.list(f"series/{series[0]['id']}/points/")] == terminal.commits[-1:]
