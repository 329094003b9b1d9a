import pytest

from ingest.errors import InputError
from ingest.formats.results import Alerting
from tests.ingest.formats.samples import PERFHERDER, by_name, read
from tests.support.files import perfherder


def payload(value, **suite):
    return perfherder({"name": "s", "value": value, "subtests": [], **suite})


def test_a_suite_with_a_value_alerts_for_its_subtests():
    results, _ = by_name(PERFHERDER)
    suite, blur, fill = (results[name, ""].benchmark for name in ("canvas", "canvas / blur", "canvas / fill"))
    notify = ("perf@example.com",)
    assert suite.alerting == Alerting(True, 5, severity="critical", notify=notify)
    assert blur.alerting == Alerting(False, severity="critical", notify=notify)
    assert fill.alerting == Alerting(True, 1, True, "critical", notify=notify)
    assert (suite.lower_is_better, blur.lower_is_better) == (False, True)
    assert (blur.part_of, blur.options) == ("canvas", "e10s firefox pgo talos")


def test_a_suite_without_a_value_cannot_silence_its_subtests():
    link = by_name(PERFHERDER)[0]["build / link", ""].benchmark
    assert (link.part_of, link.alerting) == ("", Alerting(True, min_back_window=3, max_back_window=6, fore_window=2))


def test_the_first_value_wins_and_replicates_do_not_replace_it():
    results, warnings = by_name(PERFHERDER)
    assert results["canvas / blur", ""][2:4] == (7, (1, 2))
    assert ["twice" in warnings[0], "canvas / lost" in warnings[1]] == [True, True]


def test_monitor_overrides_should_alert():
    assert read(payload(1, shouldAlert=False, monitor=True))[0][0].benchmark.alerting.enabled


def test_a_log_keeps_its_good_payloads_once():
    lines = ["[task] time, x", payload(1), payload(1) + "\x1b[0m", payload(2), payload(3)[:-9]]
    results, warnings = read("\r\n12:00 INFO - PERFHERDER_DATA: ".join(lines))
    assert [result.value for result in results] == [1, 2]
    assert "line 5" in warnings[0]


def test_a_log_with_no_good_payload_is_refused():
    with pytest.raises(InputError, match=r"line 2.*suites\[0\].value"):
        read(f"start\nPERFHERDER_DATA: {payload('fast')}")


def test_an_invalid_setting_is_ignored_with_a_warning():
    results, warnings = read(payload(1, alertThreshold=-1, foreWindow=10**12, alertSeverity="dire"))
    assert (results[0].benchmark.alerting, len(warnings)) == (Alerting(), 3)
