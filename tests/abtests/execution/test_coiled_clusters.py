"""Coiled's service cannot be reached, so its two calls are held to the installed package's signatures."""

import re

import distributed
import pytest
from coiled.utils import GatewaySecurity
from dask.utils import parse_timedelta

from abtests.execution.arms import load_plan
from abtests.execution.clusters import OpenClusters
from abtests.execution.coiled_clusters import check_options, cluster_arguments, open_coiled
from ingest.errors import InputError
from tests.support.ab_folders import write_folder


@pytest.mark.parametrize("date", ["2023-01", "2024-03", "2025-06"])
def test_coileds_own_options_are_made_safe(coiled_service, shared_data, date):
    for options in load_plan(shared_data / "ab" / "coiled" / date / "AB_environments").arms[0].clusters.values():
        assert "package_sync" in next(check_options(options))
        with open_coiled(cluster_arguments(options, "software", {}, 60, 600)):
            given = coiled_service.Cluster.call_args.kwargs
        assert (given["spot_policy"], given["n_workers"]) == ("on-demand", options.get("n_workers", 4))
        assert not {"package_sync", "spot"} & {*given, *given.get("backend_options", {})}


def test_the_arguments_are_safe_and_the_cluster_is_closed_on_interrupt(coiled_service):
    first, second = (cluster_arguments({"n_workers": [2, 8], "wait_for_workers": 0.3}, "s", {}, 60, 600) for _ in "12")
    with pytest.raises(KeyboardInterrupt), open_coiled(first):
        raise KeyboardInterrupt
    coiled_service.cluster.close.assert_called_once_with(force_shutdown=True)
    safe = {"credentials": None, "send_dask_config": False, "wait_for_workers": True, "allow_ingress_from": "me"}
    assert first.items() >= (safe | {"n_workers": 8, "software": "s"}).items()
    assert parse_timedelta(first["cluster_timeout"]) > 600
    assert first["name"] != second["name"]


def test_an_unknown_option_is_refused():
    with pytest.raises(InputError, match="no option called n_wokers"):
        list(check_options({"n_wokers": 2}))


def test_no_more_clusters_than_allowed_are_open():
    closed, clusters = [], OpenClusters(most=2)
    for arm in "abbc":
        clusters.get(arm, "default", lambda stack, arm=arm: stack.callback(closed.append, arm))
    assert closed == ["a"]
    clusters.close()
    assert sorted(closed) == ["a", "b", "c"]


@pytest.mark.slow
def test_a_run_reaches_its_cluster_over_tls(cli, coiled_service, tmp_path, quick_arms):
    security = distributed.Security.temporary()
    folder = write_folder(tmp_path, "def test_it(client): assert client.submit(abs, -1).result() == 1", b_dask="my: 1")
    with distributed.LocalCluster(
        n_workers=1, security=security, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as real:
        coiled_service.cluster.scheduler_address = real.scheduler_address
        coiled_service.cluster.security = GatewaySecurity(security.tls_scheduler_key, security.tls_scheduler_cert)
        result = cli("ab", "run", folder, "--out", tmp_path / "out", "--cluster", "coiled")
    assert [row["pairs"] for row in result.data["results"]] == [1, 1, 1], result.stderr
    assert [call.kwargs["environ"] for call in coiled_service.Cluster.call_args_list] == [{}, {"DASK_MY": "1"}]
    software = coiled_service.create_software_environment.call_args.kwargs
    assert re.fullmatch(r"[a-z0-9_-]+", software["name"])
    assert f"distributed=={distributed.__version__}" in software["pip"]
    assert coiled_service.cluster.close.call_count == 2
