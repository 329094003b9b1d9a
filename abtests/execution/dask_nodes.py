"""The Dask processes that do reruns: a cluster of the service's own, and the worker of `sheriff runner`.

Workers listen on loopback only. They tell their results as events, over their own connection to the scheduler.
"""

import asyncio
import logging
import os
import socket
import ssl
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dask.config
import msgspec
import platformdirs
from distributed import LocalCluster, Security, Worker, get_worker
from distributed.core import Status

from abtests.execution.machine import Say
from abtests.execution.orders import Order
from abtests.execution.performing import Performer
from abtests.execution.sources import Source
from ingest.errors import InputError

SECONDS_BETWEEN_KNOCKS = 2
CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.admin.low-level-log-length": 1,  # Or the scheduler would keep every run's results.
    # These would take CPU time from the benchmark beside them.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing-interval": "2s",
    # A machine that loses power closes no connection.
    "distributed.scheduler.worker-ttl": "2 minutes",
}
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def security(certificate: Path) -> Security:
    roles = {f"tls_{role}_cert": str(certificate) for role in ("client", "scheduler", "worker")}
    return Security(require_encryption=True, tls_ca_file=str(certificate), **roles)


def resource(platform: str) -> str:
    """A runner has one of each that it offers, and a task takes it."""
    return f"platform {platform}" if platform else "bench"


def perform_order(encoded: bytes) -> None:
    """The Dask task. Its key is the order's id, and so is the topic of its events."""
    worker, order = get_worker(), msgspec.json.decode(encoded, type=Order)
    store = Path(dask.config.get("sheriff.store", None) or platformdirs.user_cache_path("sheriff") / "checkouts")

    def should_stop() -> bool:
        task = worker.state.tasks.get(order.id)
        return worker.status not in (Status.running, Status.paused) or not task or task.state == "cancelled"

    def tell(event: object) -> None:
        worker.log_event(order.id, {"worker": worker.address, "event": msgspec.json.encode(event)})

    # Two machines can have one name.
    machine = f"{dask.config.get('sheriff.machine', None) or socket.gethostname()} ({worker.id[-6:]})"
    Performer(machine, Source(order.repository, store), tell, should_stop).perform(order)


def offer_machine(
    scheduler: tuple[str, int], certificate: Path, name: str, platforms: Sequence[str], store: Path, say: Say
) -> None:
    """Joins the scheduler whenever it is up, which is while there are reruns. Returns only by an exception."""
    dask.config.set(CONFIG | {"sheriff.store": str(store), "sheriff.machine": name})
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    host, port = scheduler
    address = f"tls://[{host}]:{port}" if ":" in host else f"tls://{host}:{port}"
    options: dict[str, Any] = NO_DASHBOARD | {
        "host": "127.0.0.1",
        "nthreads": 1,
        "memory_limit": 0,
        "death_timeout": 20,
        "resources": {resource(each): 1 for each in ("", *platforms)},
    }
    try:
        tls = security(certificate)
        context = tls.get_connection_args("worker")["ssl_context"]
    except OSError as error:
        raise InputError(f"{certificate} is not a file from `sheriff suite certificate`.") from error

    async def serve() -> None:
        while True:
            try:
                _, knock = await asyncio.wait_for(asyncio.open_connection(host, port, ssl=context), 10)
                knock.close()
                async with Worker(address, security=tls, **options) as worker:
                    say("Joined the scheduler.")
                    await worker.finished()
                say("Left the scheduler. Waiting for the next rerun.")
            except ssl.SSLCertVerificationError as error:
                raise InputError(f"{certificate} was not made by the Sheriff at {host}:{port}.") from error
            except socket.gaierror as error:
                say(f"Cannot find {host}: {error.strerror}.")
            except RuntimeError as error:  # The worker did not start.
                say(f"Cannot join: {error.__cause__ or error}")
            except OSError:
                pass
            await asyncio.sleep(SECONDS_BETWEEN_KNOCKS)

    asyncio.run(serve())


def _serve_cluster(certificate: str, store: str, host: str, port: str, workers: str) -> None:
    """Prints the scheduler's address, and serves until standard input closes."""
    dask.config.set(CONFIG | {"sheriff.store": store, "sheriff.machine": "the server"})
    try:
        cluster = LocalCluster(
            n_workers=int(workers),
            threads_per_worker=1,
            processes=False,
            memory_limit=0,
            protocol="tls://",
            security=security(Path(certificate)),
            host=host,
            scheduler_port=int(port),
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    except RuntimeError as error:
        print(error.__cause__ or error, flush=True)
    else:
        reached = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        assert cluster.scheduler
        print(f"tls://{reached}:{cluster.scheduler.port}", flush=True)
        sys.stdin.read()
    os._exit(0)  # A benchmark that is running dies with this process, and a runner finds the scheduler gone.


if __name__ == "__main__":
    _serve_cluster(*sys.argv[1:])
