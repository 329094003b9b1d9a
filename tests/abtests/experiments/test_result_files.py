import json

import pytest

TIMES = [100, 101, 99, 100.5, 99.5, 100.2]


@pytest.fixture
def compare(cli, tmp_path):
    def run(base, new):
        (tmp_path / "base").write_text(base)
        (tmp_path / "new").write_text(new)
        return cli("compare", tmp_path / "base", tmp_path / "new")

    return run


def go(cpu="Zen", count=6, **levels):
    lines = [f"Benchmark{name}-8 100 {level * t} ns/op" for name, level in levels.items() for t in TIMES[:count]]
    return "\n".join(["goos: linux", f"cpu: {cpu}", *lines])


def test_repeated_results_are_runs_and_the_worst_comes_first(compare):
    result = compare(go(A=1, B=1, C=1, D=1), go(A=0.8, B=1.1, C=1, D=1.3))
    assert [row["verdict"] for row in result.data["results"]] == ["worse", "worse", "same", "better"]
    assert [row["percent"] for row in result.data["results"]] == pytest.approx([30, 10, 0, -20])
    assert result.exit_code == 1


def test_a_single_result_is_judged_by_its_samples(compare):
    def hyperfine(level):
        return json.dumps({"results": [{"command": "ls", "mean": level * 100, "times": [level * t for t in TIMES]}]})

    (row,) = compare(hyperfine(1), hyperfine(1.1)).data["results"]
    assert (row["verdict"], row["pairs"]) == ("worse", 6)


def test_units_are_converted(compare):
    def history(unit, scale):
        return "\n".join(["revision,benchmark,value,unit", *(f"r,a,{t * scale},{unit}" for t in TIMES)])

    assert compare(history("s", 1), history("ms", 1000)).by_name["a"]["verdict"] == "same"


def test_one_value_a_side_cannot_tell(compare):
    result = compare(go(count=1, A=1), go(count=1, A=1))
    assert (result.exit_code, result.data["results"][0]["verdict"]) == (3, "inconclusive")


def test_a_lost_benchmark_blocks_and_a_new_one_does_not(compare):
    lost, added = compare(go(A=1, Gone=1), go(A=1)), compare(go(A=1), go(A=1, Fresh=1))
    assert (lost.exit_code, added.exit_code) == (3, 0)
    assert "Gone" in lost.data["gates"][0]["reasons"][0]
    assert "Fresh" in added.stderr


def test_another_machine_is_warned_of(compare):
    assert "different machines" in compare(go(A=1), go("Xeon", A=1)).stderr


def test_the_bad_file_is_named(compare, tmp_path):
    result = compare(go(A=1), "hello")
    assert result.exit_code == 2
    assert str(tmp_path / "new") in result.stderr
