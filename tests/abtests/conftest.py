import json
import sys

import pytest
from click.testing import CliRunner

from sheriff.cli import main


@pytest.fixture
def cli():
    """Runs a command with --json. The result has `data`, and `by_name` for its rows."""

    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--json"], catch_exceptions=False)
        result.data = json.loads(result.stdout) if result.stdout else {"results": []}
        result.by_name = {f"{row['name']} {row['metric']}".strip(): row for row in result.data["results"]}
        return result

    return run


@pytest.fixture
def own_machine(tmp_path, tmp_path_factory, monkeypatch):
    """Keeps runs from waiting for real benchmarks, and their environments out of the user's data folder."""
    monkeypatch.setenv("SHERIFF_MACHINE_LOCK", str(tmp_path / "lock"))
    monkeypatch.setenv("SHERIFF_DATA_DIR", str(tmp_path_factory.getbasetemp() / "ab-data"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # Those of this project would double each run's start.
    # Or the arms would compile all of Dask again, into a cache of their own.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
