import json

import pytest

from tests.support.commands import invoke
from tests.support.team import levels


def found(*arguments):
    return json.loads(invoke("detect", *arguments, "--json", status=0).stdout)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


@pytest.fixture
def write(tmp_path):
    def write(series, header="revision,benchmark,value"):
        rows = [f"c{at},{name},{value}" for name, values in series.items() for at, value in enumerate(values, 1)]
        path = tmp_path / "history.csv"
        path.write_text("\n".join([header, *rows]))
        return path

    return write


def test_a_revert_is_tied_to_its_regression(write):
    path = write({"parse": levels((30, 100), (15, 120), (20, 100))})
    assert pick(found(path), "name", "previous_revision", "revision", "kind", "is_regression", "recovered_at") == [
        ("parse", "c30", "c31", "step", True, "c46"),
        ("parse", "c45", "c46", "step", False, None),
    ]
    _, regression, improvement, _, summary = invoke("detect", path).stdout.splitlines()
    assert regression.split()[:3] == ["parse", "c30..c31", "regression"]
    assert regression.endswith("recovered at c46")
    assert improvement.endswith("undoes c31")
    assert summary == "1 regression and 1 improvement in 1 series."


def test_a_zero_baseline_has_no_percentage(write):
    path = write({"allocs": [0] * 30 + [3] * 20, "leaks": [0] * 50})
    assert pick(found(path), "name", "percent") == [("allocs", None)]
    assert " +3 " in invoke("detect", path).stdout


def test_the_threshold_is_a_rule(write):
    path = write({"chunks": [54] * 30 + [55] * 20 + [2] * 20})
    assert pick(found(path), "revision") == [("c51",)]
    rule = {"amount": 0, "kind": "percent", "source": "rule"}
    assert pick(found(path, "--threshold", 0), "revision", "threshold") == [("c31", rule), ("c51", rule)]


def test_the_unit_gives_the_direction_and_the_machine_the_cause(write):
    series = {"encode": ["5000,ops/s,a"] * 30 + ["4000,ops/s,a"] * 20, "load": ["210,ms,a"] * 30 + ["243,ms,b"] * 20}
    rows = found(write(series, "revision,benchmark,value,unit,machine"))
    assert pick(rows, "name", "is_regression", "cause") == [("encode", True, "commit"), ("load", True, "machine")]


def test_replay_says_when_an_alert_showed_and_whether_it_stands(write):
    series = {"kept": ["100,a"] * 30 + ["120,a"] * 20, "gone": ["100,a"] * 30 + ["120,b"] * 10 + ["100,a"] * 10}
    rows = found(write(series, "revision,benchmark,value,machine"), "--replay")
    assert pick(rows, "name", "revision", "raised_at", "withdrawn") == [
        ("kept", "c31", "c34", False),
        ("gone", "c31", "c38", True),
    ]


def test_too_few_runs_are_not_called_unchanged(write):
    assert "Cannot tell for 1 of them" in invoke("detect", write({"new": [1, 2, 3]})).stdout


def test_names_cannot_steer_the_terminal_or_the_page(write, tmp_path):
    result = invoke("detect", write({"<b>\x1b[2J": levels((30, 100), (20, 110))}), "--html", tmp_path / "out.html")
    assert "<b>\\x1b[2J" in result.stdout
    assert "<h2>&lt;b&gt;" in (tmp_path / "out.html").read_text()


def test_bad_options_name_their_cause(write):
    path = write({"parse": [1, 2]})
    for arguments, message in [
        (("--threshold", "nan"), "--threshold"),
        (("--threshold", "-1"), "--threshold"),
        (("--html", path), "would overwrite"),
        (("--html", path / "out.html"), "Cannot write"),
    ]:
        assert message in invoke("detect", path, *arguments, status=2).stderr


def test_ttest_marks_exactly_what_perfherder_does(shared_data):
    expected = json.loads((shared_data / "talos" / "perfherder-changes.json").read_text())
    rows = found(shared_data / "talos" / "history.csv", "--detector", "ttest", "--threshold", 0)
    assert {name: [row["revision"] for row in rows if row["name"] == name] for name in expected} == expected
