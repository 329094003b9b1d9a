"""Background work that finds what is owed in the database. A Celery message only says that it is time to look."""

import logging
import threading
import time
from collections.abc import Callable

from celery import current_app, shared_task
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.dispatch import receiver

logger = logging.getLogger(__name__)

BROKER_REST_SECONDS = 5
INTERVALS: dict[str, float] = {}  # Seconds between the timer's wake-ups, by task name.

_request = threading.local()


class Chore:
    """A Celery task that never runs twice at once in a worker: a wake-up during a round asks for one more."""

    broker_failed_at = -float(BROKER_REST_SECONDS)

    def __init__(
        self, name: str, work: Callable[[], None], every_seconds: float, resume: Callable[[bool], None] = lambda _: None
    ) -> None:
        """`resume(False)` comes before a worker's first round, and `resume(True)` after a round that failed."""
        self.name, self.work, self.resume = name, work, resume
        self.has_failed: bool | None = None
        self.wanted, self.running = threading.Event(), threading.Lock()
        INTERVALS[name] = every_seconds

        @shared_task(name=name)
        def task() -> None:
            self.run()

    def run(self) -> None:
        self.wanted.set()
        while self.wanted.is_set() and self.running.acquire(blocking=False):
            try:
                self.wanted.clear()
                close_old_connections()
                if self.has_failed is not False:
                    self.resume(bool(self.has_failed))
                self.has_failed = True
                self.work()
                self.has_failed = False
            finally:
                self.running.release()

    def wake(self) -> None:
        """Wakes a worker once the transaction has committed, and in a request once the client has its answer."""
        transaction.on_commit(self._send)

    def _send(self) -> None:
        if (waiting := getattr(_request, "chores", None)) is not None:
            waiting.add(self)
            return
        if time.monotonic() - Chore.broker_failed_at < BROKER_REST_SECONDS:
            return
        try:
            current_app.send_task(self.name, ignore_result=True)
        except Exception as error:  # Each transport has its own errors, and none may fail a stored upload.
            Chore.broker_failed_at = time.monotonic()
            logger.warning("The broker cannot be reached, so work waits for it: %s", error)


@receiver(request_started)
def _hold_wake_ups(**_: object) -> None:
    _request.chores = set()


@receiver(request_finished)
def _send_wake_ups(**_: object) -> None:
    for chore in vars(_request).pop("chores", ()):
        chore._send()
