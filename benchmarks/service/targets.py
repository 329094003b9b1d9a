"""The headline figures, each beside a floor from the same run."""

import io
import itertools
import statistics
import time
from contextlib import closing

import httpx
import numpy as np
import psycopg2

from benchmarks.service import data
from benchmarks.service.rig import Rig, median_ms, row, table, timed
from sheriff.memory import REST_SECONDS

chance = np.random.default_rng(1)


class Pusher:
    """Uploads results for one new commit after another."""

    def __init__(self, rig: Rig, project: str, pushes: int = 0) -> None:
        self.rig, self.project, self.client = rig, project, rig.service.client(project)
        self.numbers = itertools.count(pushes)

    def load(self, series: int, pushes: int, steps: int = 0, branches: int = 1) -> tuple[float, float]:
        self.levels = data.write_history(path := self.rig.folder / "history.csv", series, pushes, steps, branches)
        self.numbers = itertools.count(pushes)
        seconds, megabytes = self.rig.load(self.project, path)
        return seconds + timed(lambda: self.rig.settle(self.client, pause=0.2)), megabytes

    def push(self, body: bytes) -> httpx.Response:
        number = next(self.numbers)
        query = {"branch": "main", "revision": data.revision(number), "parent": data.revision(number - 1)}
        return self.client.post("results/", params=query, content=body)

    def timings(self, bodies: list[bytes]) -> tuple[float, float]:
        """Median seconds until the answer, and until the analysis has ended."""
        stored, analysed = [], []
        for body in bodies:
            stored.append(timed(lambda body=body: self.push(body)))
            analysed.append(stored[-1] + timed(lambda: self.rig.settle(self.client, pause=max(0.02, stored[-1] / 4))))
        return statistics.median(stored), statistics.median(analysed)


def bare_copy(rig: Rig, rows: int) -> str:
    """What the database alone needs to store as many points."""
    if rig.database != "PostgreSQL":
        return ""
    with closing(psycopg2.connect(rig.service.environment["DATABASE_URL"])) as database, database.cursor() as cursor:
        cursor.execute("CREATE TABLE floor (LIKE ingest_point INCLUDING ALL)")
        timings = []
        for run in range(7):
            text = io.StringIO("".join(f"{series}\t{run}\t{run}\t1.5\n" for series in range(rows)))
            start = time.perf_counter()
            cursor.copy_from(text, "floor", columns=("series_id", "revision_id", "run_id", "value"))
            database.commit()
            timings.append(time.perf_counter() - start)
        cursor.execute("DROP TABLE floor")
        database.commit()
    seconds = statistics.median(timings)
    return f"bare COPY {1000 * seconds:.1f} ms" if rows < 1000 else f"bare COPY {rows / seconds:,.0f} rows/s"


def measure(rig: Rig, series: int, pushes: int) -> None:
    def empty() -> str:
        return f"empty endpoint {median_ms(lambda: rig.browser.get('/healthz'), 50):.1f} ms"

    time.sleep(6)  # The timer has woken every chore once.
    idle = rig.memory()
    big = Pusher(rig, "big")
    seconds, megabytes = big.load(series, pushes, steps=5)
    alerts = int(rig.evaluate("print(Alert.objects.count())"))
    if rig.database == "PostgreSQL":  # Else it would tidy up after the import in the middle of other timings.
        rig.query("VACUUM ANALYZE")
        rig.query("CHECKPOINT")
    print(f"\n{rig.database}, with {series:,} series, {series * pushes:,} points and {alerts:,} alerts loaded")
    table("Work", "Measured", "Floor")
    row(
        "Import, with its analysis",
        f"{series * pushes / seconds:,.0f} points/s, {megabytes:.0f} MB",
        bare_copy(rig, 50_000),
    )
    if rig.database == "PostgreSQL":
        size = rig.query("SELECT pg_total_relation_size('ingest_point')")
        row("Bytes per point, with its index", round(size / (series * pushes)), "")

    stored, _ = big.timings([data.talos_job(chance) for _ in range(200)])
    row("Upload of 51 results with 500 samples", f"{1000 * stored:.1f} ms", f"{empty()}; {bare_copy(rig, 51)}")
    count = min(series, 10_000)
    stored, _ = big.timings([data.results(big.levels[:count], chance) for _ in range(5)])
    row(f"Upload of {count:,} results to known series", f"{count / stored:,.0f} results/s", bare_copy(rig, count))

    cost = {}
    for length in (300, 3000):
        pusher, count = Pusher(rig, f"long{length}"), min(series, 1000)
        pusher.load(count, length, steps=length // 300)
        stored, analysed = pusher.timings([data.results(pusher.levels, chance) for _ in range(7)])
        cost[length] = analysed - stored
        row(f"Upload and analysis, histories of {length:,}", f"{count / analysed:,.0f} results/s", "")
    row("Analysis of a new point, history of 3,000 against 300", f"{cost[3000] / cost[300]:.2f} times", "")

    row(f"Inbox, with {alerts:,} alerts stored", f"{median_ms(lambda: rig.browser.get('/p/big/')):.0f} ms", empty())
    single = Pusher(rig, "single")
    single.load(1, 10_000)
    points = f"series/{single.client.get('series/').json()['results'][0]['id']}/points/"
    row("Points of a 10,000-point series", f"{median_ms(lambda: single.client.get(points)):.0f} ms", empty())
    row("From a small upload to its alert in the inbox", f"{time_to_alert(rig):.2f} s", "")
    time.sleep(2 * REST_SECONDS + 1)
    row("Memory of Sheriff's processes, idle", f"{idle:.0f} MB at the start, {rig.memory():.0f} MB after all this", "")


def time_to_alert(rig: Rig) -> float:
    """Each round makes one more of 51 series slower, until an upload tips it into the inbox."""
    pusher = Pusher(rig, "small")
    pusher.load(51, 100)
    waits = []
    for slowed in range(5):
        pusher.levels[slowed] *= 1.3
        shown, pushed = "", 0
        while f"{data.name(slowed)} " not in shown:
            assert (pushed := pushed + 1) < 20, "no alert came"
            start = time.perf_counter()
            pusher.push(data.results(pusher.levels, chance)).raise_for_status()
            rig.settle(pusher.client)
            shown = rig.browser.get("/p/small/").text
        waits.append(time.perf_counter() - start)
    return statistics.median(waits)
