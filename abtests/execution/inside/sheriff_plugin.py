"""The pytest plugin that lists an arm's tests, or measures one, and writes what it found as JSON."""

from __future__ import annotations

import json
import platform
import sys
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from distributed import Client
from sheriff_cluster import configured, connect, observe, undeclared
from sheriff_memory import sampled_memory

# Client and cluster must agree on these to understand each other.
SHARED_PACKAGES = ("dask", "distributed", "cloudpickle", "msgpack", "tornado", "toolz", "numpy", "pandas", "pyarrow")


class Plugin:
    def __init__(self, task: dict[str, Any]) -> None:
        self._task = task
        self._found: dict[str, Any] = {}
        self._client: Client | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any, args: list[str]) -> None:
        if early_config.known_args_namespace.importmode == "prepend":  # It would put the working tree first.
            early_config.known_args_namespace.importmode = "append"
            args.insert(0, "--import-mode=append")
        if early_config.pluginmanager.hasplugin("xdist"):
            args.append("-n0")
        # Registered now, it overrides the `client` of installed plugins such as pytest-django, but not a conftest's.
        early_config.pluginmanager.register(_Fixtures(self.open_client))

    def pytest_configure(self, config: Any) -> None:
        config.addinivalue_line("markers", "cluster(name): the named cluster that the fixture `client` connects to")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if "test" in self._task:
            items[:] = [item for item in items if item.nodeid == self._task["test"]][:1]
            return
        self._found["tests"] = [
            {"id": item.nodeid, "file": str(item.fspath), "cluster": _cluster_name(item)} for item in items
        ]
        self._found["python"] = platform.python_version()
        self._found["pins"] = _pins()
        self._found["undeclared"] = undeclared(self._task["keys"])
        self._found["places"] = observe(None, self._task["keys"])

    def open_client(self, request: Any) -> Iterator[Client]:
        with ExitStack() as stack:
            try:
                client = stack.enter_context(connect(**self._task["cluster"]))
            except Exception as error:
                cause: BaseException = error
                while cause.__cause__:
                    cause = cause.__cause__
                self._found["cluster_error"] = f"{type(cause).__name__}: {cause}"
                raise
            if client.cluster is None:
                stack.enter_context(configured(client, self._task["settings"]))
                # Those workers cannot import the test's module. With it out of sight, its functions go by value.
                name = request.module.__name__
                stack.callback(sys.modules.update, {name: request.module})
                sys.modules[name] = ModuleType(name)
            self._client = client
            yield client

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self, item: Any) -> Generator[None, Any, None]:
        own = getattr(item, "funcargs", {}).values()  # A conftest may make clients of its own.
        client = self._client or next((value for value in own if isinstance(value, Client)), None)
        self._found["places"] = observe(client, self._task["keys"])
        values = self._found["values"] = {}
        with sampled_memory(client, values):
            started = time.perf_counter()
            yield
            values["wall_time"] = time.perf_counter() - started

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            cause = crash.message if crash else getattr(report.longrepr, "errorstring", str(report.longrepr))
            self._found.setdefault("failure", cause.strip().partition("\n")[0][:200] or "no message")
        elif report.skipped:
            self._found["skipped"] = True

    def pytest_sessionfinish(self) -> None:
        Path(self._task["answer"]).write_text(json.dumps(self._found))


class _Fixtures:
    def __init__(self, open_client: Callable[[Any], Iterator[Client]]) -> None:
        self._open_client = open_client

    @pytest.fixture
    def client(self, request: Any) -> Iterator[Client]:
        """A client of the arm's cluster."""
        yield from self._open_client(request)


def _cluster_name(item: Any) -> str:
    """Empty for a test that does not use the cluster."""
    if "client" not in getattr(item, "fixturenames", ()):
        return ""
    marker = item.get_closest_marker("cluster")
    return str(next(iter([*marker.args, *marker.kwargs.values()]), "default")) if marker else "default"


def _pins() -> list[str]:
    pins = []
    for name in SHARED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            package = metadata.distribution(name)
            if "vcs_info" not in (package.read_text("direct_url.json") or ""):
                pins.append(f"{name}=={package.version}")
    return pins
