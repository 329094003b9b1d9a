"""A CI job's side of a rerun: asks the service for orders, and reports until it says to finish."""

import queue
import threading
import uuid
from collections.abc import Callable
from pathlib import Path

import msgspec

from abtests.execution.orders import Done, Event, Order, Ran, Reply, Report, Said
from abtests.execution.performing import Performer
from abtests.execution.sources import Source
from ingest.display import short_revision
from ingest.git import GitError, Repository
from sheriff.client.connection import Connection

SECONDS_BETWEEN_REPORTS, SECONDS_BETWEEN_ASKS = 3, 0.2
EVENTS_IN_A_REPORT = 20


def do_job(server: Connection, key: str, job_url: str, store: Path, say: Callable[[str], None]) -> None:
    """Runs happen on a thread of their own, so that the service hears from the job however long they take."""
    machine, told, stop = f"CI job {uuid.uuid4().hex[:8]}", queue.SimpleQueue[Event](), threading.Event()
    order_id, worker = "", None

    def perform(order: Order) -> None:
        try:
            Performer(machine, _source(order, store), told.put, stop.is_set).perform(order)
        except GitError as error:
            told.put(Done(order.id, f"The CI job must run in a checkout, unless the suite names a repository. {error}"))
        except Exception as error:  # Or the job would report for ever, and do nothing.
            told.put(Done(order.id, f"The CI job failed: {error!r}"))
            raise

    try:
        while True:
            events = _take(told, SECONDS_BETWEEN_REPORTS if worker and worker.is_alive() else SECONDS_BETWEEN_ASKS)
            for event in events:
                if isinstance(event, Said):
                    say(event.text)
                elif isinstance(event, Ran) and event.failure:
                    say(f"{short_revision(event.revision)} {event.failure}")
            report = msgspec.to_builtins(Report(machine, events, job_url))
            reply = msgspec.convert(server.post_json(f"jobs/{key}/", report).body, Reply)
            if reply.finished:
                return
            if reply.order and reply.order.id != order_id:
                order_id, worker = reply.order.id, threading.Thread(target=perform, args=[reply.order], daemon=True)
                worker.start()
    finally:
        stop.set()
        if worker:
            worker.join(5)


def _take(told: queue.SimpleQueue[Event], seconds: float) -> tuple[Event, ...]:
    try:
        events = [told.get(timeout=seconds)]
    except queue.Empty:
        return ()
    while not told.empty() and len(events) < EVENTS_IN_A_REPORT:
        events.append(told.get())
    return tuple(events)


def _source(order: Order, store: Path) -> Source:
    """The job's own checkout has its credentials, so it is used unless the suite names a repository."""
    if order.repository:
        return Source(order.repository, store)
    repository = Repository(Path.cwd())
    return Source(str(repository.git_folder()), store, may_fetch=bool(repository.setting("remote.origin.url")))
