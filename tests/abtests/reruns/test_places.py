"""Arms and Coiled. Coiled's service cannot be reached, so a real cluster on loopback stands behind its call."""

import threading

import dask.config
import distributed
import pytest
from coiled.utils import GatewaySecurity

from abtests.execution import arm_runner
from abtests.execution.orders import Order, Ran
from abtests.execution.performing import Performer
from abtests.execution.sources import Source
from abtests.reruns.conducting import Clusters, conduct
from ingest.errors import InputError
from tests.support.ab_folders import write_folder

pytestmark = pytest.mark.slow


def perform(repo, arm, should_stop=lambda: False, **order):
    """Runs an arm of the folder AB at a new commit, and returns the runs that were reported."""
    told, order = (
        [],
        Order(id="1", revisions=(repo.commit("Add", {"README": ""}),), environments="AB", arm=arm, **order),
    )
    Performer("here", Source(str(repo.path), repo.path.with_name("store")), told.append, should_stop).perform(order)
    return [event for event in told if isinstance(event, Ran)]


def test_an_arm_runs_the_wanted_targets_with_its_own_settings(repo, quick_arms):
    tests = "import dask\ndef test_it(): assert dask.config.get('my') == 1\ndef test_other(): pass"
    write_folder(repo.path, tests, b_dask="my: 1")
    wanted = ("work/test_work.py::test_it",)
    [good], [bad] = (perform(repo, arm, benchmarks=wanted) for arm in ("b", "missing"))
    assert {each.name for each in good.readings} == set(wanted), good.log
    assert "wall_time" in {each.metric for each in good.readings}
    assert bad.unusable and "no arm AB_missing" in bad.failure


def test_an_arms_run_can_be_cancelled_while_a_test_runs(repo, tmp_path, quick_arms):
    started = tmp_path / "started"
    write_folder(
        repo.path, f"import time\ndef test_it(): open('{started}', 'w'); time.sleep(20); open('{tmp_path}/ended', 'w')"
    )
    assert perform(repo, "b", started.exists) == []
    assert started.exists() and not (tmp_path / "ended").exists()


def test_an_environment_of_a_commits_own_files_goes_with_its_checkout(repo, tmp_path, quick_arms, monkeypatch):
    caches = []
    write_folder(repo.path, baseline_conda="dependencies: [{pip: [toolz]}]", b_conda="dependencies: [{pip: [..]}]")

    def note_and_stop(_wanted, cache, _say):
        caches.append(cache)
        raise InputError("Nothing is installed here.")

    monkeypatch.setattr(arm_runner, "prepare_environment", note_and_stop)
    for arm in ("baseline", "b"):
        perform(repo, arm)
    shared, own = caches
    assert (shared, own.name) == (tmp_path / "environments", "environments")
    assert own.with_name("tree") in (tmp_path / "store").glob("*/*/tree")


def test_coiled_gets_one_machine_for_a_rerun_and_gives_it_back(lab, tmp_path, coiled_service):
    id = lab.load(place="coiled", coiled_options={"worker_vm_types": ["m6i.large"]}).ask("confirm")
    security = distributed.Security.temporary()
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tls://", "security": security}
    with (
        dask.config.set({"sheriff.store": str(tmp_path / "store")}),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **where) as real,
    ):
        coiled_service.cluster.scheduler_address = real.scheduler_address
        coiled_service.cluster.security = GatewaySecurity(security.tls_scheduler_key, security.tls_scheduler_cert)
        conduct(id, Clusters(), threading.Event())
    assert lab.alert()["rerun_verdict"].startswith("confirmed")
    [call] = coiled_service.Cluster.call_args_list
    assert call.kwargs.items() >= {"n_workers": 1, "worker_vm_types": ["m6i.large"], "credentials": None}.items()
    coiled_service.cluster.close.assert_called_once_with(force_shutdown=True)
