"""Times detection, beside Apache Otava if that is installed (apache-otava): python benchmarks/detection.py

The rows on real histories need SHERIFF_TEST_DATA.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from alerts.detection import History, detect, replay
from alerts.detection.default import remembered
from alerts.detection.tables import histories_of
from ingest.formats import read_path
from ingest.formats.table import Table


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of some runs, none of which profits from an earlier one."""
    times = []
    for _ in range(repeats):
        remembered.cache_clear()
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def generated(count: int, length: int, noise: float, step: float = 0, models: int = 1) -> list[History]:
    rng, pushes, histories = np.random.default_rng(0), np.arange(length), []
    for _ in range(count):
        machines = rng.integers(0, models, length)
        level = 100 + step * (pushes >= rng.integers(length))
        histories.append(History(rng.normal(level, noise) * (1 + 0.15 * machines), pushes, machines))
    return histories


def after_an_upload(histories: list[History], uploads: int = 4) -> float:
    """As the service works: each upload adds a push to every tail and drops its oldest."""
    times, length = [], len(histories[0].values) - uploads
    remembered.cache_clear()
    for first in range(uploads + 1):
        part = slice(first, first + length)
        tails = [History(it.values[part], it.pushes[part], it.machines[part], is_tail=True) for it in histories]
        began = time.process_time()
        detect(tails)
        times.append(time.process_time() - began)
    return min(times[1:])


def otava(histories: list[History]) -> None:
    """With its default window and p-value, and the same 2% threshold."""
    from otava.series import AnalysisOptions, Metric, Series

    options = AnalysisOptions()
    options.min_magnitude = 0.02
    for history in histories:
        data = {"value": history.values.tolist()}
        Series("", None, history.pushes.tolist(), {"value": Metric()}, data, {}).analyze(options)


def report(name: str, histories: list[History], taken: float) -> None:
    points = sum(len(history.values) for history in histories)
    print(f"{name:46}{taken:8.3f} s{points / taken:12,.0f} points/s{1000 * taken / len(histories):10.3f} ms a history")


def main() -> None:
    batches = {
        "500 × 300, 1% noise": generated(500, 300, 1),
        "500 × 300, 3% noise": generated(500, 300, 3),
        "500 × 300, a step in each": generated(500, 300, 1, step=10),
        "500 × 300, three machine models": generated(500, 300, 3, models=3),
        "20,000 × 20": generated(20_000, 20, 1),
        "1 × 1,000,000": generated(1, 1_000_000, 1),
    }
    for name, histories in batches.items():
        report(name, histories, seconds(partial(detect, histories)))
    for name, kind in {"1% noise": (1,), "a step in each": (1, 10), "three machine models": (3, 0, 3)}.items():
        histories = generated(500, 424, *kind)
        report(f"Next upload, 500 × 420, {name}", histories, after_an_upload(histories))
    if not (folder := os.environ.get("SHERIFF_TEST_DATA")):
        return
    table = Table.from_report(read_path(Path(folder) / "sap-hana" / "history.csv"))
    histories = [each.history for each in histories_of(table)]
    report("SAP HANA", histories, seconds(lambda: detect(histories)))
    report("SAP HANA, ttest", histories, seconds(lambda: detect(histories, "ttest"), 1))
    report("SAP HANA, replay", histories, seconds(lambda: replay(histories), 1))
    if find_spec("otava"):
        report("SAP HANA, Otava", histories, seconds(lambda: otava(histories)))


if __name__ == "__main__":
    main()
