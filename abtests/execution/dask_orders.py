"""Gives orders to Dask: to a LocalCluster, to the scheduler that runners join, or to Coiled."""

import logging
import os
import queue
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from distributed import Client, KilledWorker, Security

from abtests.execution import coiled_clusters, dask_nodes, fence
from abtests.execution.arms import Options, merged
from abtests.execution.certificates import server_certificate
from abtests.execution.clusters import ClusterError
from abtests.execution.orders import Done, Event, MachineLost, Order, RerunFailed, Said
from abtests.execution.processes import environment_without_secrets

POLL_SECONDS = 0.25
SECONDS_BETWEEN_ROLL_CALLS = 2
SECONDS_FOR_LAST_EVENTS = 10
COILED_IDLE_SECONDS = 300
# Beyond Sheriff's own settings, whatever else the service was started with that looks like a credential.
CREDENTIAL = re.compile(r"SECRET|TOKEN|PASSW|CREDENTIAL|_KEY(_ID)?$|_DSN$", re.IGNORECASE)
WORKER_LOST = "A worker was lost, so its job runs again"

logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # The rerun's own log tells of a lost scheduler.


class _WorkerGone(Exception):
    """The one that an order was bound to."""


class OwnCluster:
    """A LocalCluster in a process that never had the service's secrets. It starts on first use, and ends with us."""

    def __init__(self, data_folder: Path, host: str, port: int, workers: int) -> None:
        self._folder, self._arguments = data_folder, (host, str(port), str(workers))
        self._lock, self._address = threading.RLock(), ""
        self._process: subprocess.Popen[str] | None = None

    @contextmanager
    def connected(self) -> Iterator[Client]:
        with self._lock:
            certificate = server_certificate(self._folder)
            if not self._process or self._process.poll() is not None:
                self._start(certificate)
        with _client(self._address, dask_nodes.security(certificate)) as client:
            yield client

    def _start(self, certificate: Path) -> None:
        variables = {name: text for name, text in environment_without_secrets().items() if not CREDENTIAL.search(name)}
        if lock := os.environ.get("SHERIFF_MACHINE_LOCK"):
            variables["SHERIFF_MACHINE_LOCK"] = lock
        if not fence.why_unfenced():
            variables[fence.HIDDEN_FOLDER] = str(self._folder)
        self.close()
        self._process = subprocess.Popen(
            [sys.executable, "-Pm", dask_nodes.__name__, certificate, self._folder / "checkouts", *self._arguments],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self._process.stdout
        self._address = self._process.stdout.readline().strip()
        if not self._address.startswith("tls://"):
            is_killed = not self._address and self._process.wait() < 0
            self.close()
            if is_killed:
                raise MachineLost("Dask's scheduler was killed as it started.")
            host, port, _ = self._arguments
            raise RerunFailed(f"Dask's scheduler cannot start on {host}:{port}. {self._address}".strip())

    def close(self) -> None:
        with self._lock:  # A rerun may be starting it, and would take its end for a failure.
            if self._process:
                self._process.communicate()
                self._process = None


@contextmanager
def coiled_client(options: Options, longest_seconds: float) -> Iterator[Client]:
    """One machine, for one rerun. Unless the options name software, Coiled copies the packages that are here."""
    options = merged(options, {"n_workers": 1, "worker_options": {"nthreads": 1}})
    list(coiled_clusters.check_options(options))  # Refuses a misspelt one before anything is paid for.
    arguments = coiled_clusters.cluster_arguments(options, "", {}, COILED_IDLE_SECONDS, longest_seconds)
    if not arguments.get("software"):
        arguments.pop("software", None)
    try:
        with (
            coiled_clusters.open_coiled(arguments) as request,
            _client(request["address"], Security(require_encryption=True, **request["tls"])) as client,
        ):
            yield client
    except ClusterError as error:
        raise RerunFailed(str(error)) from error


@contextmanager
def _client(address: str, security: Security) -> Iterator[Client]:
    try:
        client = Client(address, security=security, set_as_default=False, timeout=30)
    except OSError as error:
        raise MachineLost("Dask's scheduler cannot be reached.") from error
    try:
        yield client
    finally:
        with suppress(OSError):
            client.close()


class DaskMachines:
    """The workers of one scheduler, as one rerun uses them."""

    def __init__(self, client: Client, platform: str | None, priority: int, patience: float) -> None:
        """With a `platform`, even an empty one, only runners that offer it will do. `patience` is in seconds."""
        self._client, self._platform, self._priority, self._patience = client, platform, priority, patience
        self._resource = None if platform is None else dask_nodes.resource(platform)
        self._worker: str | None = None

    def carry_out(self, order: Order, hear: Callable[[Event], None], check: Callable[[], None]) -> None:
        """Passes on the order's events, up to `Done`. `check` is called often, and raises to cancel.

        It keeps to the last worker, which has the builds and values to compare with. Dask's `allow_other_workers`
        cannot do that: it leaves the task waiting for a worker that has gone, or gives it to the wrong platform.
        """
        try:
            self._submit(order, self._worker, hear, check)
        except _WorkerGone:
            hear(Said(WORKER_LOST))
            self._submit(msgspec.structs.replace(order, id=f"{order.id}-again"), None, hear, check)

    def _submit(self, order: Order, worker: str | None, hear: Callable[[Event], None], check: Any) -> None:
        told: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            self._client.subscribe_topic(order.id, lambda stamped: told.put(stamped[1]))
            future = self._client.submit(
                dask_nodes.perform_order,
                msgspec.json.encode(order),
                key=order.id,
                pure=False,
                priority=self._priority,
                resources={self._resource: 1} if self._resource else None,
                workers=worker and [worker],
            )
        except Exception as error:  # A closed client raises the base class.
            raise MachineLost("Dask's scheduler is gone.") from error
        try:
            for event in self._events(future, told, worker, check):
                hear(event)
        finally:
            with suppress(Exception):
                future.release()
                self._client.unsubscribe_topic(order.id)

    def _events(self, future: Any, told: queue.SimpleQueue[Any], worker: str | None, check: Any) -> Iterator[Event]:
        began_on, is_waiting, polls_since_end = None, False, 0
        staffed_at = called_at = time.monotonic()
        while True:
            check()
            with suppress(queue.Empty):
                message = told.get(timeout=POLL_SECONDS)
                if began_on not in (None, message["worker"]):
                    yield Said(WORKER_LOST)
                self._worker = began_on = message["worker"]
                yield (event := msgspec.json.decode(message["event"], type=Event))
                if isinstance(event, Done):
                    return
                continue
            self._check_task(future)
            polls_since_end += future.status == "finished"
            if polls_since_end * POLL_SECONDS > SECONDS_FOR_LAST_EVENTS:
                raise MachineLost("The worker was stopped.")
            if time.monotonic() - called_at > SECONDS_BETWEEN_ROLL_CALLS:
                called_at, present = time.monotonic(), self._suitable_workers()
                runner = f"runner for {self._platform}" if self._platform else "runner"
                if worker and worker not in present:
                    raise _WorkerGone
                if present:
                    staffed_at, is_waiting = called_at, False
                elif called_at - staffed_at > self._patience:
                    raise RerunFailed(f"Timed out: no {runner} joined. Start one with `sheriff runner`.")
                elif not is_waiting:
                    yield Said(f"Waiting for a {runner} to join")
                    is_waiting = True

    def _check_task(self, future: Any) -> None:
        if self._client.status != "running" or future.status == "cancelled":
            raise MachineLost("Dask's scheduler is gone.")
        if future.status == "error":
            if isinstance(error := future.exception(), KilledWorker):
                raise MachineLost("Every worker that took the job died.")
            raise RerunFailed(f"The worker failed. Does it have this version of Sheriff? {error!r}")

    def _suitable_workers(self) -> list[str]:
        try:
            workers = self._client.scheduler_info(n_workers=-1)["workers"]
        except (OSError, AttributeError, KeyError) as error:  # A client that is reconnecting has no scheduler.
            raise MachineLost("Dask's scheduler is gone.") from error
        return [
            address for address, each in workers.items() if not self._resource or self._resource in each["resources"]
        ]
