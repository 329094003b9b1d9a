"""Keeps the server's processes small. Left alone, each keeps the most that it ever needed, once for each thread."""

import ctypes
import gc
import os
import platform
import threading
import time

from django.urls import get_resolver

HAS_GLIBC = platform.libc_ver()[0] == "glibc"
M_ARENA_MAX = -8  # From malloc.h.
SECONDS_BETWEEN_TRIMS = 10


def share_with_children() -> None:
    """Call it before forking: the children share all that is imported by then, until they write to it."""
    _ = get_resolver().url_patterns
    gc.freeze()
    gc.set_threshold(20_000)  # At the default of 700, collecting takes a third of a request for 20,000 series.
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would touch most of it.
    if HAS_GLIBC:
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)


def keep_returning_free_memory() -> None:
    def trim() -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_TRIMS)
            ctypes.CDLL(None).malloc_trim(0)

    if HAS_GLIBC:
        threading.Thread(target=trim, daemon=True).start()
