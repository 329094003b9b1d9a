import pytest

from abtests.execution.checkouts import Checkouts
from abtests.execution.commands import Cancelled, Recipe, RunFailed, Runner, Unusable, in_shell

TABLE = r"printf 'benchmark,value,unit\n%s,%s,%s\n'"


@pytest.fixture
def measure(repo, tmp_path):
    head = repo.commit("First", {"cost": "250"})

    def measure(script, build="", benchmarks=(), should_stop=lambda: False, **options):
        recipe = Recipe(in_shell(script), in_shell(build), **options)
        runner = Runner(Checkouts(str(repo.path), tmp_path / "store"), recipe, should_stop=should_stop)
        return runner.measure(head, benchmarks)

    return measure


def values(measurement):
    return {(benchmark.name, benchmark.unit): value for benchmark, value in measurement.values().items()}


def test_reads_what_the_built_commit_prints_in_base_units(measure):
    assert values(measure(f"{TABLE} parse $(cat built) ms", build="cp cost built")) == {("parse", "s"): 0.25}


def test_the_results_file_wins_over_the_output(measure):
    assert values(measure(f'{TABLE} log 1 s; {TABLE} file 2 s > "$SHERIFF_RESULTS"')) == {("file", "s"): 2}


def test_the_command_learns_the_wanted_benchmarks_and_no_secret(measure, monkeypatch):
    monkeypatch.setenv("SHERIFF_TOKEN", "hunter2")
    names = ["a b", "$(c), d"]
    measurement = measure('echo "$SHERIFF_TOKEN$SHERIFF_BENCHMARKS"', benchmarks=names, wall_time=True)
    assert measurement.log.splitlines() == names


def test_wall_time_counts_neither_the_build_nor_a_cold_first_run(measure):
    script = "test -e warm || sleep 1; touch warm; sleep 0.05"
    assert 0.05 <= values(measure(script, build="sleep 1", wall_time=True))["wall time", "s"] < 1


@pytest.mark.parametrize(
    ("script", "options", "kind", "message"),
    [
        ("exit 125", {}, Unusable, "asked to be skipped"),
        ("true", {"build": "exit 2"}, Unusable, "does not build"),
        (f"{TABLE} parse 1 s; exit 1", {}, RunFailed, "exited with status 1"),
        ("echo Hello", {}, RunFailed, "gave no results"),
        ("sleep 30", {"time_limit": 0.1}, RunFailed, "timed out"),
        ("sleep 30", {"should_stop": lambda: True}, Cancelled, None),
        ("true", {"build": "sleep 30", "should_stop": lambda: True}, Cancelled, None),
    ],
)
def test_a_failure_is_never_a_value(measure, script, options, kind, message):
    with pytest.raises(kind, match=message) as raised:
        measure(script, **options)
    assert type(raised.value) is kind
