"""How often `sheriff check` fails unchanged code, and what it finds: python -m benchmarks.check_rates"""

import csv
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from abtests.stats.against_history import EARLIER_RUNS, PUSHES, Sides, judge

Shape = tuple[int, int]
NOISES: dict[str, Callable[[np.random.Generator, Shape], np.ndarray]] = {
    "normal 0.2%": lambda chance, shape: chance.normal(0, 0.002, shape),
    "normal 1%": lambda chance, shape: chance.normal(0, 0.01, shape),
    "normal 5%": lambda chance, shape: chance.normal(0, 0.05, shape),
    "1%, long tails": lambda chance, shape: 0.01 * chance.standard_t(3, shape),
    "1%, with 2% outliers": lambda chance, shape: (
        chance.normal(0, 0.01, shape) + (chance.random(shape) < 0.02) * chance.uniform(0.1, 0.5, shape)
    ),
    "1%, and 3% for the whole job": lambda chance, shape: (
        chance.normal(0, 0.01, shape) + chance.normal(0, 0.03, shape[1])
    ),
}


def sides_of(values: np.ndarray, pushes: np.ndarray, runs: int = 1) -> Sides:
    """The last runs are the change's, and the one before them is the base's."""
    past = values[:-runs][-PUSHES:]
    earlier = past[-1 - EARLIER_RUNS : -1]
    return Sides(
        past[-1:], values[-runs:], past=past, pushes=pushes[:-runs][-PUSHES:], earlier=earlier, is_duration=True
    )


def seeded_rows(chance: np.random.Generator, noise: str, benchmarks: int, runs: int = 1) -> list[Sides]:
    table = 100 * np.exp(NOISES[noise](chance, (benchmarks, PUSHES + runs)))
    return [sides_of(values, np.arange(len(values)), runs) for values in table]


def sap_checks(path: Path, every: int = 1) -> Iterator[list[Sides]]:
    """Each build against the one before it, in every series that has both and a dozen earlier ones."""
    order: dict[str, int] = {}
    points = defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            points[row["benchmark"]].append((order.setdefault(row["revision"], len(order)), float(row["value"])))
    ends = defaultdict(list)
    for series in map(np.array, points.values()):
        for at in range(12, len(series)):
            ends[int(series[at, 0])].append(series[: at + 1])
    for build in sorted(ends)[::every]:
        if len(ends[build]) >= 20:
            yield [sides_of(series[:, 1], series[:, 0]) for series in ends[build]]


def report(label: str, checks: Iterable[list[Sides]], chance: np.random.Generator) -> None:
    outcomes = []
    for rows in checks:
        at = int(chance.integers(len(rows)))
        outcomes.append([any(each.verdict == "worse" for each in judge(rows))])
        for factor in 1.05, 1.1, 1.5:
            slowed = [*rows[:at], rows[at]._replace(new=np.multiply(rows[at].new, factor)), *rows[at + 1 :]]
            outcomes[-1].append(judge(slowed)[at].verdict == "worse")
    failed, *found = np.mean(outcomes, axis=0)
    print(
        f"| {label} | {len(outcomes):,} | {failed:.1%} | {' | '.join(f'{share:.0%}' for share in found)} |", flush=True
    )


def main() -> None:
    chance = np.random.default_rng(0)
    print("| Noise | Checks | Unchanged code fails | +5% found | +10% | +50% |\n|---|---|---|---|---|---|")
    for noise in NOISES:
        report(noise, (seeded_rows(chance, noise, 300) for _ in range(300)), chance)
    noise = "1%, with 2% outliers"
    for runs in 2, 3, 5:
        report(f"{noise}, {runs} runs", (seeded_rows(chance, noise, 300, runs) for _ in range(300)), chance)
    if folder := os.environ.get("SHERIFF_TEST_DATA"):
        report("SAP HANA", sap_checks(Path(folder) / "sap-hana" / "history.csv", every=2), chance)


if __name__ == "__main__":
    main()
