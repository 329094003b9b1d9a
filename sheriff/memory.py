"""Keeps the server's processes small. Left alone, each keeps the most that it ever needed, once for each thread."""

import ctypes
import gc
import os
import platform
import threading
import time

from celery import current_app
from django.urls import get_resolver

from ingest.formats.reading import readers

HAS_GLIBC = platform.libc_ver()[0] == "glibc"
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # From malloc.h.
# Threads share one heap, and a busy process keeps what it has freed rather than ask the kernel for it again.
HEAP_OPTIONS = {M_ARENA_MAX: 1, M_TRIM_THRESHOLD: 256 << 20, M_MMAP_THRESHOLD: 32 << 20}
REST_SECONDS = 5
BUSY_SHARE = 0.05  # Of one core. The timer's wake-ups take less.


def share_with_children() -> None:
    """Call it before forking: the children share all that is imported by then, until they write to it."""
    _ = get_resolver().url_patterns, current_app.connection().get_transport_cls(), current_app.amqp, readers()
    gc.freeze()
    gc.set_threshold(20_000)  # At the default of 700, collecting takes a third of a request for 20,000 series.
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would touch most of it.
    if HAS_GLIBC:
        for option, value in HEAP_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def shrink_whenever_idle() -> None:
    if HAS_GLIBC:
        threading.Thread(target=_shrink_after_work, daemon=True).start()


def _shrink_after_work() -> None:
    has_worked = False
    while True:
        start = time.process_time()
        time.sleep(REST_SECONDS)
        is_busy = time.process_time() - start > BUSY_SHARE * REST_SECONDS
        if has_worked and not is_busy:
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)
        has_worked = is_busy
