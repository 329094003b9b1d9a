"""A short trial, on PostgreSQL and Redis of its own if DATABASE_URL is set. `benchmarks.faults` is the long one."""

import os
import sys

import pytest

from tests.faults.faults import possible
from tests.faults.trial import run_trial
from tests.support import servers
from tests.support.needs import need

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
