import gzip
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.formats import limits
from ingest.models import Branch, Point, Revision, Series, Upload
from tests.support.files import one_result, perfherder
from tests.support.team import levels


def test_an_identical_repeat_stores_nothing_and_a_differing_one_is_another_run(team):
    def send(value):
        response = team.send(f"revision,benchmark,value\nc5,parse,{value}\n", revision="c5", run="job-77")
        return response.status_code, response.json()["stored"]

    assert [send(100), send(100), send(100), send(130)] == [(201, 1), (200, 0), (200, 0), (201, 1)]
    assert team.points() == [("c5", 100), ("c5", 130)]


def test_a_csv_that_lost_its_line_breaks_is_refused(team):
    answer = team.send("revision,benchmark,value,unitc1,parse,1,ms", revision="c1")
    assert (answer.status_code, "--data-binary" in answer.json()["error"]) == (400, True)


def test_a_misspelt_parameter_is_refused_and_an_unknown_one_is_named(team):
    body = "revision,benchmark,value\nc1,parse,1\n"
    for typed, meant in ("pull-request", "pull_request"), ("plattform", "platform"), ("Branch", "branch"):
        answer = team.send(body, **{typed: "12"})
        assert (answer.status_code, answer.json()["field"]) == (400, meant)
    assert not Point.objects.exists()
    [warning] = team.send(body, project="web").json()["warnings"]
    assert "'project'" in warning


def test_reruns_of_a_commit_are_all_kept(team):
    for job, value in enumerate([100, 104, 98, 100]):
        team.upload(value, "c7", run=f"job-{job}")
    assert team.points() == [("c7", 100), ("c7", 104), ("c7", 98), ("c7", 100)]


def test_a_point_keeps_its_samples_machine_and_job(team):
    body = perfherder({"name": "tp", "subtests": [{"name": "load", "value": 2.5, "replicates": [2, 2.5, 4.25]}]})
    team.send(gzip.compress(body.encode()), revision="c1", machine="EPYC", job_url="http://jenkins/job/7")
    [series] = team.list("series/")
    [point] = team.list(f"series/{series['id']}/points/")
    detail = team.call("get", f"series/{series['id']}/points/{point['run']}/")
    assert (detail["samples"], detail["machine"], detail["job_url"]) == ([2, 2.5, 4.25], "EPYC", "http://jenkins/job/7")


@pytest.mark.parametrize(
    ("body", "parameters", "cause"),
    [
        (b"", {}, "empty"),
        (b"\x00\xff\x13 nonsense", {}, "in none of the formats"),
        (one_result(1)[:-9], {}, "JSON"),
        (one_result(1), {"revision": ""}, "revision"),
        (one_result(1), {"branch": ""}, "branch"),
        (one_result(1), {"time": "yesterday"}, "time"),
        (one_result(1), {"job_url": "javascript:alert(1)"}, "job_url"),
        (one_result(1), {"revision": "a\0b"}, "revision"),
        (one_result(1), {"format": "xml"}, "xml"),
    ],
)
def test_a_bad_upload_names_its_cause_and_stores_nothing(team, body, parameters, cause):
    response = team.send(body, **{"revision": "c1", **parameters})
    assert response.status_code == 400
    assert cause in response.json()["error"]
    assert not any(model.objects.exists() for model in (Upload, Branch, Revision, Series, Point))


def test_a_failure_half_way_stores_nothing_and_the_retry_stores_all(team, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("ingest.storing.owe_analysis", lambda *_: 1 / 0)
        team.upload(100, "c1")
    assert not Point.objects.exists()
    assert team.upload(100, "c1")["stored"] == 1


def test_a_failed_benchmark_is_a_warning_and_the_rest_is_stored(team):
    receipt = team.upload({"good": 1.0, "bad": float("nan")}, "c1")
    assert receipt["stored"] == 1
    assert "bad" in receipt["warnings"][0]


def test_a_body_past_the_limit_gets_413(team, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UPLOAD_BYTES", 100)
    assert team.send(b"x" * 101, revision="c1").status_code == 413


def test_a_real_log_is_stored_once_however_often_it_is_sent(team, shared_data):
    log = (shared_data / "formats/perfherder/talos-buildbot.log").read_bytes()
    first, second = (team.send(log, revision="c1") for _ in range(2))
    assert (first.status_code, second.status_code) == (201, 200)
    assert first.json()["stored"] == Point.objects.count() == 11


@pytest.mark.parametrize("name", ["解析/速度 🚀", 'a,"b"\t[c]\\.', "line\n\\.\nbreak\r", "<b>&amp;", "\\N", "%s"])
def test_names_come_back_unchanged(team, name):
    team.send(json.dumps([{"name": name, "unit": "ms", "value": 1}]), revision="c1")
    assert [series["name"] for series in team.list("series/")] == [name]


def test_platforms_and_build_options_keep_series_apart(team):
    variants = [{"platform": "linux"}, {"platform": "mac"}, {"platform": "linux", "options": "pgo"}]
    for variant in variants * 2:
        team.upload(100, "c1", **variant)
    assert len(team.list("series/")) == Point.objects.count() == 3


def test_units_convert(team):
    team.history({"parse": [995] * 30, "load": levels((30, 900))}, unit="us")
    team.history({"parse": [0.995] * 20, "load": levels((20, 1.2))}, first=31, unit="ms")
    assert {value for _, value in team.points()} == {995}
    [alert] = team.alerts()
    assert (alert["name"], round(alert["percent"]), alert["is_regression"]) == ("load", 33, True)


def test_a_unit_that_cannot_convert_starts_a_new_series_with_a_warning(team):
    team.upload(100, "c1", unit="ms")
    [warning] = team.upload(100, "c2", unit="bytes")["warnings"]
    assert "new series" in warning
    assert [series["unit"] for series in team.list("series/")] == ["ms", "bytes"]


def test_a_pull_request_never_enters_the_branch_that_it_names(team):
    team.history(levels((30, 100)))
    for number in range(1, 16):
        team.upload(120, f"p{number}", branch="main", pull_request=12, parent=f"p{number - 1}" if number > 1 else "c30")
    assert len(team.points()) == 30
    assert len(team.points(branch="pull/12")) == 15
    assert team.alerts() == []


def test_a_parameter_outranks_what_the_file_says(team):
    team.send("revision,branch,benchmark,value\nlocal,topic,parse,1\n", revision="c1")
    assert team.points() == [("c1", 1)]


def test_the_queries_do_not_grow_with_the_results(team):
    def queries(count, revision):
        with CaptureQueriesContext(connection) as captured:
            team.upload({f"b{number}": 1.0 for number in range(count)}, revision)
        # On SQLite, the two inserts that need their ids ask for them.
        return sum(
            not query["sql"].endswith("last_insert_rowid()") and "SAVEPOINT" not in query["sql"] for query in captured
        )

    queries(500, "c1")
    assert queries(2, "c2") == queries(500, "c3") <= 15


def test_the_same_file_packed_again_is_a_repeat(team):
    body = one_result(2.5).encode()
    bodies = [gzip.compress(body, mtime=1), gzip.compress(body, mtime=2), body]
    assert [team.send(each, revision="c1").status_code for each in bodies] == [201, 200, 200]


def test_results_that_do_not_continue_a_bare_history_say_so(team):
    team.upload(100, "c1")
    [warning] = team.upload(100, "c2", platform="linux")["warnings"]
    assert "new series as 'linux'" in warning


def test_a_full_ref_names_its_branch(team):
    team.upload(100, "c1", branch="refs/heads/main")
    assert team.points() == [("c1", 100)]


@pytest.mark.parametrize("where", ["file", "parameters"])
def test_composed_and_decomposed_names_make_one_series(team, where):
    for revision, name in (("c1", "caf\u00e9"), ("c2", "cafe\u0301")):
        team.call("post", "revisions/", [{"branch": name, "revision": revision}])
        if where == "file":
            body = f"revision,benchmark,value,branch,suite,platform\n{revision},{name},1,{name},{name},{name}\n"
            assert team.send(body, branch="").status_code == 201
        else:
            team.upload({name: 1}, revision, branch=name, suite=name, platform=name)
    [series] = team.list("series/")
    assert {series[field] for field in ("name", "branch", "suite", "platform")} == {"caf\u00e9"}
    assert len(team.list("branches/")) == 1
