import json
import sys
from types import SimpleNamespace
from unittest.mock import Mock, create_autospec

import pytest

from tests.support.commands import invoke


@pytest.fixture
def cli():
    """Runs a command with --json. The result has `data`, and `by_name` for its rows."""

    def run(*arguments):
        result = invoke(*arguments, "--json")
        result.data = json.loads(result.stdout) if result.stdout else {"results": []}
        result.by_name = {f"{row['name']} {row['metric']}".strip(): row for row in result.data["results"]}
        return result

    return run


@pytest.fixture
def quick_arms(tmp_path_factory, monkeypatch):
    """For tests that run arms, which then start quickly and share the environments that they build."""
    monkeypatch.setenv("SHERIFF_DATA_DIR", str(tmp_path_factory.getbasetemp() / "ab-data"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Those of this project would double each run's start.
    # Or the arms would compile all of Dask again, into a cache of their own.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)


@pytest.fixture
def coiled_service(monkeypatch):
    """Stands for it, with the installed package's signatures. `cluster` is what `coiled.Cluster` returns."""
    import coiled  # It takes a second.
    from coiled.utils import GatewaySecurity

    cluster = Mock(
        security=GatewaySecurity("key", "certificate"), close=create_autospec(coiled.Cluster.close.__get__(1))
    )
    calls = {name: create_autospec(getattr(coiled, name)) for name in ("Cluster", "create_software_environment")}
    calls["Cluster"].return_value = cluster
    for name, call in calls.items():
        monkeypatch.setattr(coiled, name, call)
    return SimpleNamespace(cluster=cluster, **calls)
