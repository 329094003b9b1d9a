"""Times detection, beside Apache Otava if that is installed: python benchmarks/detection.py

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
from alerts.detection.tables import histories_of
from ingest.formats import read_path
from ingest.formats.table import Table


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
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


def report(name: str, histories: list[History], taken: float) -> None:
    points = sum(len(history.values) for history in histories)
    print(f"{name:42}{taken:8.3f} s{points / taken:12,.0f} points/s{1000 * taken / len(histories):10.3f} ms a history")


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
    if not (folder := os.environ.get("SHERIFF_TEST_DATA")):
        return
    table = Table.from_report(read_path(Path(folder) / "sap-hana" / "history.csv"))
    histories = [each.history for each in histories_of(table)]
    report("SAP HANA", histories, seconds(lambda: detect(histories)))
    report("SAP HANA, ttest", histories, seconds(lambda: detect(histories, "ttest"), 1))
    report("SAP HANA, replay", histories, seconds(lambda: replay(histories), 1))
    if find_spec("otava"):
        from otava.analysis import compute_change_points

        taken = seconds(lambda: [compute_change_points(history.values.tolist()) for history in histories], 1)
        report("SAP HANA, Otava", histories, taken)


if __name__ == "__main__":
    main()
