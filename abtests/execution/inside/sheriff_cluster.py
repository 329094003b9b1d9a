"""Opens a client on a local or running cluster, and asks its processes what they really run with.

Functions that are sent to a cluster are nested ones: those travel by value, and this module is not installed there.
"""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import dask.config
from distributed import Client, LocalCluster, Security

WORKER_WAIT_SECONDS = 120
LOOPBACK = "127.0.0.1"  # A scheduler runs any code that it is sent, and by default its web server listens everywhere.


@contextmanager
def connect(
    local: dict[str, Any] | None = None, address: str = "", tls: dict[str, str] | None = None, restart: bool = False
) -> Iterator[Client]:
    """`local` holds arguments for a new LocalCluster. Without it, `address` is a scheduler, which is left running."""
    with ExitStack() as stack:
        if local is not None:
            scheduler = {**local.get("scheduler_kwargs", {}), "dashboard": False}
            addresses = {"dashboard_address": f"{LOOPBACK}:0", "host": LOOPBACK, "scheduler_port": 0}
            cluster = stack.enter_context(
                LocalCluster(**{"protocol": "tcp://", **local, **addresses, "scheduler_kwargs": scheduler})
            )
            client = stack.enter_context(Client(cluster))
        else:
            security = Security(require_encryption=True, **tls) if tls else None
            client = stack.enter_context(Client(address, security=security))
            if restart:
                client.restart()
        client.wait_for_workers(local["n_workers"] if local else 1, timeout=WORKER_WAIT_SECONDS)
        yield client


@contextmanager
def configured(client: Client, settings: dict[str, Any]) -> Iterator[None]:
    """Lends a running cluster the settings that can still take effect.

    Those under `distributed` are read at start-up. Set now, they would read back right and change nothing.
    """

    def apply(values: dict[str, Any]) -> None:
        import dask.config

        # Kept there, so that the next run undoes it even if this one is killed.
        if previous := vars(dask.config).pop("_set_by_sheriff", None):
            previous.__exit__(None, None, None)
        vars(dask.config)["_set_by_sheriff"] = dask.config.set(values)

    late = {key: value for key, value in settings.items() if not key.startswith("distributed.")}
    client.run_on_scheduler(apply, late)
    client.run(apply, late)
    yield
    if client.status == "running":
        client.run_on_scheduler(apply, {})
        client.run(apply, {})


def observe(client: Client | None, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
    """What each process has, by a name for it."""
    probe = _probe(keys)
    places = {"the test process": probe()}
    if client:
        places["the scheduler"] = client.run_on_scheduler(probe)
        places.update({f"the worker {address}": found for address, found in client.run(probe).items()})
    return places


def _probe(keys: Sequence[str]) -> Callable[[], dict[str, Any]]:
    def probe() -> dict[str, Any]:
        import json
        import platform
        from contextlib import suppress
        from pathlib import Path

        import dask.config
        import distributed

        renamed = getattr(dask.config, "deprecations", {})
        config = {}
        for key in keys:
            for name in (renamed.get(key) or key, key):
                with suppress(KeyError, TypeError):
                    config[key] = dask.config.get(name)
        cpu = platform.machine()
        with suppress(OSError, IndexError):
            cpu = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0].strip("\t :")
        return {
            "config": json.loads(json.dumps(config, default=repr)),
            "version": f"dask {dask.__version__}, distributed {distributed.__version__}",
            "machine": cpu,
            "os": f"{platform.system()} {platform.release()}",
        }

    return probe


def undeclared(keys: Sequence[str]) -> dict[str, str]:
    """The keys in Dask's own sections that it has no default for, each with a close one that it has, or ""."""
    declared = dask.config.merge(*dask.config.defaults)
    found = {}
    for key in keys:
        section: Any = declared
        parts = key.split(".")
        for depth, part in enumerate(parts):
            # An empty section, or one with names in capitals, takes whatever the user puts there.
            if not isinstance(section, dict) or not section or not part.islower():
                break
            name = dask.config.canonical_name(part, section)
            if name not in section:
                close = difflib.get_close_matches(part, section, 1, 0.85)
                if key not in getattr(dask.config, "deprecations", {}) and (close or parts[0] == "distributed"):
                    found[key] = ".".join([*parts[:depth], *close, *parts[depth + 1 :]]) if close else ""
                break
            section = section[name]
    return found
