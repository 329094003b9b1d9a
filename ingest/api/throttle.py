"""Stops a runaway client. Each web process counts in its own memory, so a request pays no round trip for it."""

import threading
import time
from collections import Counter
from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

WINDOW_SECONDS = 60


class Tally:
    """Requests by caller since the window began. All start again from nothing, which bounds the memory."""

    def __init__(self) -> None:
        self.lock, self.ends = threading.Lock(), 0.0
        self.counts: Counter[object] = Counter()

    def add(self, caller: object) -> int:
        with self.lock:
            if time.monotonic() >= self.ends:
                self.ends, self.counts = time.monotonic() + WINDOW_SECONDS, Counter()
            self.counts[caller] += 1
            return self.counts[caller]


class RateLimit(BaseThrottle):
    tally = Tally()

    def allow_request(self, request: Request, view: Any) -> bool:
        caller = getattr(request.auth, "digest", None) or request.user.pk or self.get_ident(request)
        return self.tally.add(caller) <= settings.REQUESTS_PER_MINUTE

    def wait(self) -> float:
        return max(1, self.tally.ends - time.monotonic())
