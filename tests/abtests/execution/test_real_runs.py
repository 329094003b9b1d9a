"""Real pytest processes on real Dask clusters."""

import signal
import subprocess
import sys

import distributed
import psutil
import pytest

from abtests.execution.arms import load_plan
from abtests.execution.environments import prepare_environment
from abtests.execution.software import resolve
from sheriff.datadir import data_dir
from tests.support.ab_folders import write_folder
from tests.support.processes import is_gone
from tests.support.service import wait_for

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_arms")]

ONE_WORKER = dict.fromkeys(["baseline_cluster", "b_cluster"], "default: {n_workers: 1}")
IN_PROCESS = dict.fromkeys(["baseline_cluster", "b_cluster"], "default: {n_workers: 1, processes: false}")
NO_STEALING = "distributed: {scheduler: {work-stealing: false}}"
PLANTED = """
    import time
    import dask

    def work():
        ballast = b"x" * dask.config.get("planted.bytes", 0)
        time.sleep(dask.config.get("planted.seconds", 0.1))
        return len(ballast)

    def test_it(client):
        client.submit(work).result()
"""


@pytest.fixture
def run(cli, tmp_path):
    return lambda *options, **files: cli(
        "ab", "run", write_folder(tmp_path, **files), "--out", tmp_path / "out", *options
    )


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster:
        yield cluster


def test_a_planted_slowdown_is_found_and_the_null_arm_cleared(run, tmp_path):
    config, planted = "repeat: 5\ntest_null_hypothesis: true", "planted: {seconds: 1, bytes: 50000000}"
    result = run("--threshold", "25", tests=PLANTED, config=config, b_dask=planted, **IN_PROCESS)
    rows = {(row["arm"], row["metric"]): row for row in result.data["results"]}
    assert (result.exit_code, rows["b", "wall_time"]["verdict"]) == (1, "worse")
    assert rows["b", "peak_memory"]["new"] - rows["b", "peak_memory"]["base"] == pytest.approx(50e6, rel=0.1)
    assert {row["verdict"] for (arm, _), row in rows.items() if arm != "b"} <= {"same", "inconclusive"}
    assert "[15/15" in result.stderr
    assert "Null arm" in (tmp_path / "out" / "index.html").read_text()


def test_a_crash_and_a_time_out_drop_their_pairs(run):
    tests = """
        import os, time

        def test_crash():
            if os.environ["SHERIFF_ARM"] == "b":
                os._exit(9)

        def test_hang():
            time.sleep(600 * (os.environ["SHERIFF_ARM"] == "b"))
    """
    result = run("--time-limit", "6", tests=tests)
    reasons = "\n".join(result.data["gates"][0]["reasons"])
    assert result.exit_code == 3
    assert "test_crash: pair 1 is dropped, because b crashed: it exited with status 9" in reasons
    assert "test_hang: pair 1 is dropped, because b timed out" in reasons


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_cluster(tmp_path, stop):
    tests = "import time\ndef test_it(client):\n    open('started', 'w').close()\n    time.sleep(600)"
    command = [sys.executable, "-m", "sheriff", "ab", "run", write_folder(tmp_path, tests, **ONE_WORKER)]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for((tmp_path / "started").exists, 120)
            children = psutil.Process(process.pid).children(recursive=True)
            sockets = [socket for child in children for socket in child.net_connections()]
        finally:
            process.send_signal(stop)
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    wait_for(lambda: all(is_gone(child.pid) for child in children))


def test_a_running_scheduler_is_lent_the_arms_settings(run, scheduler, monkeypatch):
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p django -p xdist")  # pytest-django has a fixture `client` too.
    result = run("--cluster", scheduler.scheduler_address, tests=PLANTED, b_dask="planted: {seconds: 2}")
    row = result.by_name["work/test_work.py::test_it wall_time"]
    assert row["base"] < 2 < row["new"]
    with scheduler.get_client() as client:
        assert client.submit(lambda: __import__("dask").config.get("planted.seconds", None)).result() is None


def test_a_setting_that_did_not_apply_is_refused(run, scheduler):
    result = run("--cluster", scheduler.scheduler_address, b_dask=NO_STEALING)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "b sets distributed.scheduler.work-stealing to False, but the scheduler has True" in result.stderr


def test_arms_run_their_own_versions_of_dask(run, tmp_path):
    tests = """
        def test_it(client):
            print("worker has", client.submit(lambda: __import__("distributed").__version__).result())
    """
    older = "dependencies: [pip, {pip: ['dask==2024.8.0']}]"
    result = run(tests=tests, b_conda=older, b_dask=NO_STEALING, **ONE_WORKER)
    assert [row["pairs"] for row in result.data["results"]] == [1, 1, 1], result.stderr
    for arm, version in ("baseline", distributed.__version__), ("b", "2024.8.0"):
        assert f"worker has {version}" in next(tmp_path.glob(f"out/logs/*/AB_{arm}/*.log")).read_text()
    software = resolve(load_plan(tmp_path / "AB").arms[1].software)
    prepare_environment(software, data_dir() / "environments", lambda _: pytest.fail("built again"))
