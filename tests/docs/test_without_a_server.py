import json

import pytest

from tests.docs.manual import runs
from tests.docs.terminal import CULPRIT
from tests.support.files import one_result

pytestmark = pytest.mark.slow


@runs("formats.md", "sheriff read")
def test_read(block, terminal):
    terminal.write("results.json", one_result(12.5))
    terminal.write("out.txt", "test encode ... bench: 1,234 ns/iter (+/- 5)\n")
    table, as_json, as_rust = map(terminal.run, block.lines)
    assert "parse" in table and "12.5" in table
    assert [(result["name"], result["value"]) for result in json.loads(as_json)] == [("parse", 12.5)]
    assert "encode" in as_rust


@runs("detection.md", "sheriff detect")
def test_detect(block, terminal):
    terminal.write("history.csv", terminal.history())
    assert terminal.commits[CULPRIT][:7] in terminal.run(block.text)
    assert "parse" in (terminal.folder / "graphs.html").read_text()


@runs("bisect.md", "sheriff bisect")
def test_bisect(block, terminal):
    terminal.repo.git("tag", "v1.4", terminal.commits[0])
    printed = terminal.run(block.text)
    assert printed.startswith("Found the culprit: parse")
    assert f"{terminal.commits[CULPRIT]} Change {CULPRIT}" in printed


@runs("bisect.md", "# pytest-benchmark")
@pytest.mark.parametrize(("wanted", "count"), [("test_speed.py::test_split[a b]", 1), ("", 2)])
def test_pytest_runs_only_the_wanted_benchmarks(block, terminal, wanted, count):
    workload = "@pytest.mark.parametrize('text', ['a b', 'c'])\ndef test_split(benchmark, text): benchmark(text.split)"
    terminal.write("test_speed.py", f"import pytest\n{workload}")
    terminal.write("pytest.ini", "[pytest]\naddopts = --benchmark-max-time=0.001")
    terminal.run(block.text, SHERIFF_BENCHMARKS=wanted, SHERIFF_RESULTS="results")
    names = [result["name"] for result in json.loads(terminal.run("sheriff read results --json"))]
    assert len(names) == count and names[0] == "test_speed.py::test_split[a b]"


@runs("bisect.md", "# Go")
def test_go_is_asked_for_only_the_wanted_benchmarks(block, terminal):
    script = f'go() {{ echo "$5"; }}\n{block.text}'
    wanted = "m/json.BenchmarkParse/large-8\nm/json.BenchmarkParse/small-8\nm.BenchmarkEncode-8"
    assert terminal.run(script, SHERIFF_BENCHMARKS=wanted) == "^(BenchmarkEncode|BenchmarkParse)$\n"
    assert terminal.run(script, SHERIFF_BENCHMARKS="") == "^(.*)$\n"
