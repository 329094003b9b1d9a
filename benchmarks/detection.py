"""Times detection: python -m benchmarks.detection

The peers, Apache Otava and asv, come with the `bench` extra, which `make bench` installs.
The rows on real histories need SHERIFF_TEST_DATA.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from alerts.detection import History, detect, replay
from alerts.detection.memory import remembered
from alerts.detection.tables import histories_of
from ingest.formats import read_path
from ingest.formats.table import Table

TAIL = 420  # Pushes that the service loads for a new point.
KINDS: dict[str, dict[str, Any]] = {
    "1% noise": {"noise": 1},
    "3% noise": {"noise": 3},
    "a step in each": {"noise": 1, "step": 10},
    "two modes": {"noise": 1, "gap": 20},
    "three machine models": {"noise": 3, "models": 3},
    "six runs a push": {"noise": 2, "runs": 6},
}


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of some runs, none of which profits from an earlier one."""
    times = []
    for _ in range(repeats):
        remembered.clear()
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def generated(
    count: int, length: int, noise: float, step: float = 0, models: int = 1, gap: float = 0, runs: int = 1
) -> list[History]:
    """`gap` parts two modes. The `runs` of a push differ far less than pushes do."""
    rng, pushes, histories = np.random.default_rng(0), np.arange(length).repeat(runs), []
    for _ in range(count):
        machines = rng.integers(0, models, len(pushes))
        level = 100 + step * (np.arange(length) >= rng.integers(length)) + gap * rng.integers(0, 2, length)
        values = rng.normal(rng.normal(level, noise)[pushes], (runs > 1) * noise / 6)
        histories.append(History(values * (1 + 0.15 * machines), pushes, machines))
    return histories


def after_an_upload(histories: list[History], uploads: int = 4) -> float:
    """As the service works: each upload adds a push to every tail and drops its oldest."""
    times = []
    remembered.clear()
    for first in range(uploads + 1):
        part = slice(*histories[0].pushes.searchsorted([first, first + TAIL]))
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


def asv(histories: list[History]) -> None:
    from asv.step_detect import detect_steps

    for history in histories:
        detect_steps(history.values.tolist())


def report(name: str, histories: list[History], taken: float) -> None:
    points = sum(len(history.values) for history in histories)
    print(f"{name:46}{taken:8.3f} s{points / taken:12,.0f} points/s{1000 * taken / len(histories):10.3f} ms a history")


def race(histories: list[History], rounds: int = 3) -> None:
    """Sheriff and the peers take turns, so that a busy spell of the machine slows them alike."""
    peers = {peer.__name__: peer for peer in (otava, asv) if find_spec(peer.__name__)}
    runners: dict[str, Callable[[list[History]], object]] = {"Sheriff": detect, **peers}
    times = [{name: seconds(partial(run, histories), 1) for name, run in runners.items()} for _ in range(rounds)]
    best = {name: min(each[name] for each in times) for name in runners}
    for name, taken in best.items():
        report(f"SAP HANA, {name}", histories, taken)
    for name in peers:
        print(f"Sheriff is {best[name] / best['Sheriff']:.1f} times as fast as {name}.")
    if not peers:
        print("No peer is installed: see the `bench` extra.")


def main() -> None:
    batches = {f"500 × 300, {name}": generated(500, 300, **kind) for name, kind in KINDS.items()}
    batches |= {"20,000 × 20": generated(20_000, 20, 1), "1 × 1,000,000": generated(1, 1_000_000, 1)}
    for name, histories in batches.items():
        report(name, histories, seconds(partial(detect, histories)))
    for name, kind in KINDS.items():
        histories = generated(500, TAIL + 4, **kind)
        report(f"Next upload, 500 × {TAIL}, {name}", histories, after_an_upload(histories))
    if not (folder := os.environ.get("SHERIFF_TEST_DATA")):
        return
    table = Table.from_report(read_path(Path(folder) / "sap-hana" / "history.csv"))
    histories = [each.history for each in histories_of(table)]
    report("SAP HANA, ttest", histories, seconds(lambda: detect(histories, "ttest"), 1))
    report("SAP HANA, replay", histories, seconds(lambda: replay(histories), 1))
    race(histories)


if __name__ == "__main__":
    main()
