"""Samples resident memory while a test runs."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from distributed import Client

LOCAL_SECONDS = 0.02
REMOTE_SECONDS = 0.25  # Each sample is a round trip to every worker.


@contextmanager
def sampled_memory(client: Client | None, into: dict[str, float]) -> Iterator[None]:
    """Of the workers together, or without a cluster, of this process. Fills `into` when the block ends."""
    read, interval = _reader(client)
    samples: list[tuple[float, int]] = []
    done = threading.Event()

    def sample() -> None:
        with suppress(Exception):  # A worker that restarts costs a sample, and must not cost the test.
            if size := read():
                samples.append((time.perf_counter(), size))

    def keep_sampling() -> None:
        while not done.wait(interval):
            sample()

    sample()
    thread = threading.Thread(target=keep_sampling, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    sample()
    if len(samples) > 1:
        # Weighted by time, since a busy machine delays samples.
        steps = [(samples[index - 1], samples[index]) for index in range(1, len(samples))]
        area = sum((end - start) * (before + after) / 2 for (start, before), (end, after) in steps)
        into["average_memory"] = area / (samples[-1][0] - samples[0][0])
        into["peak_memory"] = max(size for _, size in samples)


def _reader(client: Client | None) -> tuple[Callable[[], int], float]:
    def own() -> int:
        import psutil

        return psutil.Process().memory_info().rss

    def of_local_workers(cluster: Any) -> int:
        pids = {getattr(worker, "pid", os.getpid()) for worker in list(cluster.workers.values())}
        return sum(psutil.Process(pid).memory_info().rss for pid in pids if pid)

    if client is None:
        return own, LOCAL_SECONDS
    if client.cluster is not None:
        return lambda: of_local_workers(client.cluster), LOCAL_SECONDS
    return lambda: sum(client.run(own).values()), REMOTE_SECONDS
