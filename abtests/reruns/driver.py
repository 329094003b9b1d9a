"""The process that conducts reruns, a thread for each. The Celery worker starts it, and it ends when idle.

So reruns never hold up analysis, and an idle service keeps neither Dask nor a cluster in memory.
"""

import threading
import time
from typing import NamedTuple

from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from abtests.models import Rerun
from abtests.reruns import stopping
from abtests.reruns.conducting import Clusters, conduct
from alerts.models.retries import is_due

POLL_SECONDS = 0.3
IDLE_SECONDS = 5  # Enough for autopilot to start its next rerun.
AT_ONCE, AT_ONCE_IN_A_SUITE = 12, 3
MOST_FRESH_STARTS = 10  # Without a run in between. By then it is the rerun that kills its conductor.


class Held(NamedTuple):
    rerun: Rerun
    thread: threading.Thread
    stop: threading.Event


class Driver:
    def __init__(self) -> None:
        self._clusters, self._held = Clusters(), list[Held]()

    def drive(self, stop: threading.Event) -> None:
        busy_at = time.monotonic()
        try:
            while not stop.is_set() and time.monotonic() - busy_at < IDLE_SECONDS:
                self._held = [held for held in self._held if held.thread.is_alive()]
                self._keep_leases()
                self._claim()
                if self._held:
                    busy_at = time.monotonic()
                stop.wait(POLL_SECONDS)
        finally:
            self._let_go()

    def _keep_leases(self) -> None:
        owed = Rerun.objects.filter(id__in=[held.rerun.id for held in self._held]).exclude(due=None)
        leases = dict(owed.values_list("id", "leased_until"))
        for rerun, _, stop in self._held:
            assert rerun.leased_until
            is_ours = leases.get(rerun.id) == rerun.leased_until
            if not is_ours or (rerun.leased_until - timezone.now() < rerun.LEASE * 0.75 and not rerun.renew()):
                stop.set()

    def _claim(self) -> None:
        waiting = Rerun.objects.filter(is_due()).exclude(id__in=[held.rerun.id for held in self._held])
        for rerun in waiting.alias(is_automatic=Q(actor="")).order_by("is_automatic", "id").defer("line"):
            in_suite = sum(held.rerun.suite_id == rerun.suite_id for held in self._held)
            if len(self._held) >= AT_ONCE or in_suite >= AT_ONCE_IN_A_SUITE or not rerun.claim():
                continue
            if rerun.failures >= MOST_FRESH_STARTS:
                stopping.fail(rerun, f"It was interrupted {MOST_FRESH_STARTS} times without a run.")
                continue
            Rerun.objects.filter(id=rerun.id).update(failures=F("failures") + 1)
            stop = threading.Event()
            thread = threading.Thread(target=self._conduct, args=(rerun.id, stop), daemon=True)
            self._held.append(Held(rerun, thread, stop))
            thread.start()

    def _conduct(self, rerun_id: int, stop: threading.Event) -> None:
        try:
            conduct(rerun_id, self._clusters, stop)
        finally:
            connection.close()

    def _let_go(self) -> None:
        """The next driver need not wait for the leases to run out."""
        for held in self._held:
            held.stop.set()
        for rerun, thread, _ in self._held:
            thread.join(2)
            Rerun.objects.filter(id=rerun.id, leased_until=rerun.leased_until).update(leased_until=None)
        self._clusters.close()
