import pytest

from abtests.experiments.model import Experiment
from abtests.experiments.reading import read_experiment

WOBBLE = [0.11, -0.2, 0.32, -0.13, -0.07, 0.03]


def rows(arm, level, benchmark="sort", noise=1, rest="ms", pairs=6):
    wobble = [0] * 6 if arm == "baseline" else WOBBLE
    return [f"{k + 1},{arm},{benchmark},{level + k + noise * wobble[k]:.2f},{rest}" for k in range(pairs)]


@pytest.fixture
def analyze(cli, tmp_path):
    def run(lines, *options, columns="unit"):
        (tmp_path / "pairs.csv").write_text("\n".join([f"pair,arm,benchmark,value,{columns}", *lines]))
        return cli("ab", "analyze", tmp_path / "pairs.csv", *options)

    return run


@pytest.mark.parametrize(
    ("candidate", "options", "status"),
    [
        (rows("b", 110), [], 1),
        (rows("b", 110), ["--threshold", "15%"], 0),
        (rows("b", 90), ["--strict"], 0),
        (rows("b", 100, noise=40), [], 0),
        (rows("b", 100, noise=40), ["--strict"], 3),
        ([*rows("b", 100, pairs=5), "6,b,sort,,"], [], 3),
        (rows("b", 100, pairs=5), [], 3),
        ([*rows("b", 110, pairs=5), "6,b,sort,,"], [], 1),
        (rows("b", 100), ["--threshold", "nan"], 2),
    ],
)
def test_regression_gate(analyze, candidate, options, status):
    assert analyze(rows("baseline", 100) + candidate, *options).exit_code == status


def test_one_pair_cannot_tell(analyze):
    result = analyze(rows("baseline", 100, pairs=1) + rows("b", 200, pairs=1))
    row = result.by_name["sort"]
    assert (result.exit_code, row["verdict"], row["p"]) == (3, "inconclusive", None)


def test_a_failed_run_drops_only_its_pair(analyze):
    candidate = rows("b", 110)
    candidate[1] = "2,b,sort,,"
    result = analyze(rows("baseline", 100) + candidate[::-1])
    assert (result.by_name["sort"]["pairs"], result.by_name["sort"]["verdict"]) == (5, "worse")
    assert "sort: pair 2 is dropped, because b failed" in result.data["gates"][0]["reasons"]


def test_units_convert_and_give_the_direction(analyze):
    slow = rows("baseline", 100) + [f"{k},b,sort,{(109 + k) / 1000},s" for k in range(1, 7)]
    result = analyze(slow + rows("baseline", 100, "get", rest="ops/s") + rows("b", 110, "get", rest="ops/s"))
    assert {name: row["verdict"] for name, row in result.by_name.items()} == {"sort": "worse", "get": "better"}
    assert result.by_name["sort"]["percent"] == pytest.approx(9.76, abs=0.01)


def test_groups_are_compared_apart(analyze):
    lines = rows("baseline", 100, rest="big,pgo") + rows("b", 110, rest="big,pgo")
    lines += rows("baseline", 200, rest="big,debug") + rows("b", 200, rest="big,debug")
    verdicts = {name: row["verdict"] for name, row in analyze(lines, columns="workload,build").by_name.items()}
    assert verdicts == {"sort [big, pgo]": "worse", "sort [big, debug]": "same"}


def test_a_build_per_arm_is_what_is_compared(analyze):
    result = analyze(rows("baseline", 100, rest="v1") + rows("b", 110, rest="v2"), columns="build")
    assert result.by_name["sort"]["verdict"] == "worse"


@pytest.mark.parametrize("column", ["machine", "os"])
def test_arms_on_different_machines_get_no_verdict(analyze, column):
    result = analyze(rows("baseline", 100, rest="old") + rows("b", 110, rest="new"), columns=column)
    assert (result.exit_code, result.by_name["sort"]["verdict"]) == (3, "inconclusive")
    assert "baseline ran on old and b on new" in result.data["gates"][0]["reasons"][0]


def test_a_fixed_order_is_warned_of(analyze):
    assert (
        "not counterbalanced" in analyze(rows("baseline", 100, rest=1) + rows("b", 100, rest=2), columns="order").stderr
    )


def test_the_null_arm_warns_and_does_not_gate(analyze):
    result = analyze(rows("baseline", 100) + rows("b", 100) + rows("AB_null_hypothesis", 110))
    assert result.exit_code == 0
    assert "The null arm differs from the baseline by +9.8% in sort" in result.stderr


def test_wilcoxon_warns_of_too_few_pairs(analyze):
    five, six = (analyze(rows("baseline", 100, pairs=n) + rows("b", 110, pairs=n), "--test=wilcoxon") for n in (5, 6))
    assert "cannot reach significance" in five.stderr
    assert "93.8%" in five.stderr
    assert (six.stderr, six.exit_code) == ("", 1)


def test_a_zero_baseline_has_no_percent(analyze):
    result = analyze([f"{k},{arm},allocs,{value}," for k in range(5) for arm, value in [("baseline", 0), ("b", 3)]])
    assert (result.by_name["allocs"]["percent"], result.by_name["allocs"]["verdict"]) == (None, "worse")


def test_a_spreadsheets_file_reads_as_the_clean_one(analyze, cli, tmp_path):
    lines = rows("baseline", 100) + rows("b", 110)
    saved = ["Nightly run;;;;", "", "Pair;Arm;Benchmark;Value;Unit", *lines, ";;;;"]
    text = "\r\n".join(saved).replace(",", ";").replace(".", ",").replace("baseline", "Baseline")
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8-sig")
    assert cli("ab", "analyze", tmp_path / "saved.csv").data == analyze(lines).data


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1,baseline,a,1,", "1,b,a,fast,"], "line 3: column value: 'fast' is not a number"),
        (["1,baseline,a,1,ms", "1,b,a,1,MB"], "line 3: 'MB' does not convert to 'ms'"),
        (["1,baseline,a,1,", ",b,a,1,"], "line 3: the pair is empty"),
        (["1,baseline,a,1,5,ms"], "line 2 has 6 cells"),
        (["1,old,a,1,", "1,new,a,1,"], "needs the arm 'baseline'"),
        ([], "no rows"),
    ],
)
def test_faults_are_named(analyze, lines, message):
    result = analyze(lines)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_experiment_survives_json(analyze, cli, tmp_path):
    from_csv = analyze([*rows("baseline", 100), *rows("b", 110), "7,b,sort,,"])
    experiment = read_experiment(tmp_path / "pairs.csv")
    assert Experiment.from_json(experiment.to_json()) == experiment
    (tmp_path / "experiment.json").write_bytes(experiment.to_json())
    assert cli("ab", "analyze", tmp_path).data == from_csv.data
    (tmp_path / "experiment.json").write_bytes(experiment.to_json().replace(b"100.0", b'"100"'))
    assert "$.runs[0].value" in cli("ab", "analyze", tmp_path).stderr
