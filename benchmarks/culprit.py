"""Simulates culprit searches, by Sheriff's rule and by Pinpoint's, on the same kind of history.

    python benchmarks/culprit.py [--trials 300] [--seed 0] [SCENARIO...]

Pinpoint's rule needs its table of thresholds, ab/pinpoint_thresholds.json in $SHERIFF_TEST_DATA, and is left out
without it. It is told the true size and direction of the change; Sheriff is told neither.
"""

import argparse
import json
import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special, stats

from abtests.stats.culprit import Run, search

LEVEL = 100.0


@dataclass(frozen=True)
class Scenario:
    """Sizes are in standard deviations of the noise, which is `noise` percent of the level."""

    steps: tuple[float, ...]
    commits: int = 32  # Suspects: the good commit comes before them.
    noise: float = 2.0
    outliers: float = 0.02  # The share of runs that are 5 to 15 deviations slower.
    wander: float = 0.0  # The machine's random walk, per run.
    warming: float = 0.0  # Its steady slowing, per run.
    builds: float = 0.0  # How much each commit's build differs, for no reason in its code.
    batch: int = 1  # Above 1, each batch runs on a new machine, whose speed differs by about 10%.


TARGET = {"1.5σ": Scenario((1.5,)), "3σ": Scenario((3,)), "6σ": Scenario((6,))}
SCENARIOS = TARGET | {
    "none": Scenario(()),
    "two": Scenario((6, 4)),
    "three": Scenario((8, 8, 8)),
    "50σ": Scenario((50,)),
    "long": Scenario((3,), commits=1000),
    "outliers": Scenario((3,), outliers=0.15),
    "drift": Scenario((3,), wander=0.3, warming=0.1),
    "none-drift": Scenario((), wander=0.3, warming=0.1),
    "machines": Scenario((3,), batch=6),
    "builds": Scenario((50,), noise=0.1, builds=2),
}


class World:
    def __init__(self, scenario: Scenario, seed: list[int]) -> None:
        self.scenario = scenario
        self.random = np.random.default_rng(seed)
        self.culprits = sorted(self.random.choice(scenario.commits, len(scenario.steps), replace=False) + 1)
        self.sigma = LEVEL * scenario.noise / 100
        self.builds = self.random.normal(0, scenario.builds, scenario.commits + 1)
        self.offset, self.speed, self.runs = 0.0, 1.0, 0

    def measure(self, commit: int) -> float:
        scenario, random = self.scenario, self.random
        if scenario.batch > 1 and self.runs % scenario.batch == 0:
            self.speed = random.lognormal(0, 0.1)
        self.runs += 1
        self.offset += scenario.warming + scenario.wander * random.normal()
        steps = sum(step for step, culprit in zip(scenario.steps, self.culprits, strict=True) if culprit <= commit)
        outlier = random.uniform(5, 15) * (random.random() < scenario.outliers)
        return self.speed * (
            LEVEL + self.sigma * (steps + self.builds[commit] + self.offset + outlier + random.normal())
        )


def sheriff(world: World) -> list[int] | None:
    """The culprits, or None for an answer that names a range or nothing."""
    runs: list[Run] = []
    batch = world.scenario.batch
    while (finding := search(world.scenario.commits + 1, runs, batch=batch)).next_commits:
        machine = str(len(runs)) if batch > 1 else ""
        runs += [Run(commit, world.measure(commit), machine) for commit in finding.next_commits]
    if finding.verdict == "cannot tell" or any(step.first != step.last for step in finding.steps):
        return None
    return [step.last for step in finding.steps]


def pinpoint(world: World, table: dict) -> list[int]:
    samples: dict[int, list[float]] = defaultdict(list)
    expected = world.sigma * (sum(world.scenario.steps) or 3)

    def culprits(older: int, newer: int, size: int) -> list[int]:
        for commit in (older, newer):
            samples[commit] += [world.measure(commit) for _ in range(size - len(samples[commit]))]
        verdict = pinpoint_verdict(samples[older], samples[newer], expected, table)
        if verdict == "unknown":
            least = min(len(samples[older]), len(samples[newer]))
            larger = [size for size in table["sample_sizes"] if size > least]
            return culprits(older, newer, larger[0]) if larger else []
        if verdict == "same":
            return []
        if newer == older + 1:
            return [newer]
        middle = (older + newer) // 2
        return culprits(older, middle, len(samples[older])) + culprits(middle, newer, 0)

    return culprits(0, world.scenario.commits, table["sample_sizes"][0])


def pinpoint_verdict(older: list[float], newer: list[float], expected: float, table: dict) -> str:
    if np.mean(newer) - np.mean(older) < 0.1 * expected:
        return "same"
    pooled = np.sort(older + newer)
    count = len(pooled)
    magnitude = expected / (pooled[3 * count // 4] - pooled[count // 4])
    below = [np.searchsorted(np.sort(sample), pooled, side="right") / len(sample) for sample in (older, newer)]
    root = math.sqrt(len(older) * len(newer) / count)
    p = min(
        stats.mannwhitneyu(older, newer, method="asymptotic").pvalue,
        special.kolmogorov((root + 0.12 + 0.11 / root) * np.abs(below[0] - below[1]).max()),
    )
    if p <= table["low_threshold"]:
        return "different"
    row = table["high_thresholds"]["performance"][f"{min(max(math.floor(magnitude * 10) / 10, 0.3), 4.0):.1f}"]
    return "unknown" if p <= row[min(count // 2, len(row)) - 1] else "same"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenarios", nargs="*", default=list(TARGET), help=f"all, or some of: {' '.join(SCENARIOS)}")
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    names = list(SCENARIOS) if arguments.scenarios == ["all"] else arguments.scenarios
    rules = {"Sheriff": sheriff}
    thresholds = Path(os.environ.get("SHERIFF_TEST_DATA", "")) / "ab/pinpoint_thresholds.json"
    if thresholds.exists():
        table = json.loads(thresholds.read_text())
        rules["Pinpoint"] = lambda world: pinpoint(world, table)
    print(f"{'scenario':<12}{'rule':<10}{'runs':>7}{'right':>8}{'wrong':>8}{'unsure':>8}{'CPU ms/run':>12}")
    totals = defaultdict(list)
    for name in names:
        for rule, find in rules.items():
            if rule == "Pinpoint" and (SCENARIOS[name].wander or SCENARIOS[name].batch > 1):
                continue  # Its real service meets these by how it schedules runs, which is not simulated.
            rows = []
            for trial in range(arguments.trials):
                world = World(SCENARIOS[name], [arguments.seed, list(SCENARIOS).index(name), trial])
                started = time.process_time()
                answer = find(world)
                rows.append((world.runs, answer == world.culprits, answer is None, time.process_time() - started))
            show(name, rule, rows)
            totals[rule] += rows if name in TARGET else []
    if TARGET.keys() <= set(names):
        for rule, rows in totals.items():
            show("1.5, 3, 6σ", rule, rows)


def show(name: str, rule: str, rows: list[tuple[int, bool, bool, float]]) -> None:
    runs, right, unsure, seconds = np.mean(rows, axis=0)
    shares = "".join(f"{abs(share):>8.1%}" for share in (right, 1 - right - unsure, unsure))
    print(f"{name:<12}{rule:<10}{runs:>7.1f}{shares}{1000 * seconds / runs:>12.1f}", flush=True)


if __name__ == "__main__":
    main()
