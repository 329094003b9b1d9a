"""Several web processes and workers on one PostgreSQL and Redis: nothing lost, nothing doubled, and more done."""

import itertools
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np

from benchmarks.service import data
from benchmarks.service.rig import Rig, row, table, timed
from benchmarks.service.targets import Pusher

SERIES_PER_CLIENT = 50
PUSHES_PER_STEP = 60


@contextmanager
def another_worker(rig: Rig) -> Iterator[None]:
    command = [sys.executable, "-m", "sheriff", "serve", "--role", "worker"]
    with subprocess.Popen(command, env=rig.service.environment, stdout=subprocess.DEVNULL) as worker:
        try:
            time.sleep(8)
            yield
        finally:
            worker.send_signal(signal.SIGTERM)


def soak(rig: Rig, clients: int, seconds: int) -> None:
    """Each client is a CI shard with series of its own, which step by 10% at the same commits as the others'."""
    client = rig.service.client("soak")
    deadline = time.monotonic() + 8 + seconds

    def shard(number: int) -> Counter[int]:
        chance, answers = np.random.default_rng(number), Counter[int]()
        for push in itertools.count():
            # It ends well after a step, so that each step has the evidence for its alert.
            if time.monotonic() > deadline and push % PUSHES_PER_STEP > 15:
                break
            body = data.results(np.full(SERIES_PER_CLIENT, 100 * 1.1 ** (push // PUSHES_PER_STEP % 2)), chance)
            query = {"revision": data.revision(push), "parent": data.revision(push - 1), "platform": f"shard{number}"}
            answers[client.post("results/", params={"branch": "main", **query}, content=body).status_code] += 1
        return answers

    with another_worker(rig), ThreadPoolExecutor(clients) as pool:
        by_shard = list(pool.map(shard, range(clients)))
        drained = timed(lambda: rig.settle(client))
    answers = sum(by_shard, Counter[int]())
    steps = SERIES_PER_CLIENT * sum(each.total() // PUSHES_PER_STEP for each in by_shard)
    live = "Alert.objects.live()"
    table("Soak", "Expected", "Found")
    row(f"Uploads by {clients} clients in {seconds} s that got 201", answers.total(), answers[201])
    row("Points", answers[201] * SERIES_PER_CLIENT, rig.evaluate("print(Point.objects.count())"))
    row("Alerts of 5% or more", steps, rig.evaluate(f"print({live}.filter(size__gte=5).count())"))
    row(
        "Doubled alerts",
        0,
        rig.evaluate(f"print({live}.count() - {live}.values('series', 'revision').distinct().count())"),
    )
    row("Deadlocks", 0, rig.query("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"))
    row("Seconds of analysis left at the end", "", f"{drained:.1f}")


def second_worker(rig: Rig) -> None:
    pusher = Pusher(rig, "workers")
    pusher.load(10_000, 300, steps=1)
    chance = np.random.default_rng(0)

    def rate() -> str:
        stored, analysed = pusher.timings([data.results(pusher.levels, chance) for _ in range(3)])
        return f"{len(pusher.levels) / (analysed - stored):,.0f}"

    table("Workers", "Series of 300 points analysed per second")
    row(1, rate())
    with another_worker(rig):
        row(2, rate())
