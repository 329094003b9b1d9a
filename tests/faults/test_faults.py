"""A short trial, on PostgreSQL and Redis of its own if DATABASE_URL is set. `benchmarks.faults` is the long one."""

import os
import sys

import pytest

from tests.faults.faults import possible
from tests.faults.trial import run_trial
from tests.support import servers
from tests.support.files import history_csv
from tests.support.needs import need
from tests.support.team import levels

pytestmark = pytest.mark.slow

# After the first, Sheriff waits two minutes on purpose. The others cost a start each, and add least.
LEFT_TO_THE_LONG_TRIAL = {"tracker fails", "supervisor killed", "all processes killed", "rerun driver killed"}


def test_faults_under_load_lose_nothing_double_nothing_and_change_no_answer():
    need(sys.platform == "linux", "Linux")
    database = "postgresql" if os.environ.get("DATABASE_URL") else "sqlite"
    need(database == "sqlite" or servers.INSTALLED, "the programs of PostgreSQL and Redis")
    outcome = run_trial(database, [name for name in possible(database) if name not in LEFT_TO_THE_LONG_TRIAL], seed=1)
    assert outcome.problems == []
    assert all(outcome.figures[name] for name in ("uploads", "alerts", "bugs", "reruns"))


FRAGILE_SHERIFF = """
import faulthandler
import os
import time
import alerts.detection.default
from sheriff.cli import main

def fragile(histories, detector, detect=alerts.detection.detect):
    first_values = {history.values[0] for history in histories}
    if 9 in first_values:
        os.kill(os.getpid(), 9)
    if 7 in first_values:
        time.sleep(1000)
    if 13 in first_values:
        raise ArithmeticError("unlucky")
    return detect(histories, detector)

def impatient(seconds, wait=faulthandler.dump_traceback_later, **options):
    wait(seconds / 40, **options)

alerts.detection.detect, faulthandler.dump_traceback_later = fragile, impatient
main()
"""


def test_a_series_that_fails_the_detector_or_hangs_or_kills_the_worker_stalls_no_other(service):
    service.program = (sys.executable, "-c", FRAGILE_SHERIFF)
    client = service.start().client("web")
    step = levels((30, 100), (20, 110))
    series = {"a": step, "fails": [13] * 50, "hangs": [7] * 50, "kills": [9] * 50, "z": step}
    client.upload(history_csv(series))
    assert sorted(alert["name"] for alert in client.alerts()) == ["a", "z"]
    errors = {each["name"]: each["error"] for each in client.list("series/")}
    assert errors["fails"] == "ArithmeticError: unlucky"
    assert "cut short 6 times" in errors["kills"] and "cut short 6 times" in errors["hangs"]
