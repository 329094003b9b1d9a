import subprocess
import sys

import pytest

from abtests.execution.processes import run_command
from ingest.errors import InputError
from tests.support.processes import is_gone
from tests.support.service import wait_for


def test_output_log_and_status_are_kept():
    outcome = run_command(["sh", "-c", "echo out; echo err >&2; exit 7"])
    assert (outcome.stdout, outcome.log, outcome.ending) == (b"out\n", "out\nerr\n", "exited with status 7")
    assert not outcome.succeeded


def test_secrets_are_withheld(monkeypatch):
    for name in ("DATABASE_URL", "CELERY_BROKER_URL", "SHERIFF_TOKEN", "SHERIFF_SECRET_KEY"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("CFLAGS", "-O3")
    printed = run_command(["env"], variables={"SHERIFF_RESULTS": "here"}).log
    assert "hunter2" not in printed
    assert "CFLAGS=-O3" in printed
    assert "SHERIFF_RESULTS=here" in printed


def test_time_limit_kills_the_children_too():
    outcome = run_command(["sh", "-c", "sleep 60 & echo $!; wait"], time_limit=0.3)
    assert outcome.timed_out
    wait_for(lambda: is_gone(int(outcome.stdout)))


def test_a_command_can_be_cancelled():
    outcome = run_command(["sleep", "60"], should_stop=lambda: True)
    assert (outcome.succeeded, outcome.timed_out) == (False, False)


def test_the_command_dies_with_a_killed_caller(tmp_path):
    code = "from abtests.execution.processes import *; run_command(['sh', '-c', 'echo $$ >a; mv a pid; sleep 60'])"
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as caller:
        wait_for((tmp_path / "pid").exists)
        caller.kill()
    wait_for(lambda: is_gone(int((tmp_path / "pid").read_text())))


def test_a_missing_program_is_named():
    with pytest.raises(InputError, match="no-such-program"):
        run_command(["no-such-program"])
