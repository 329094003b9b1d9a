"""How quick and how trustworthy offline comparisons are: python -m benchmarks.ab_statistics [speed | simulation]"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from abtests.stats.verdicts import Rules, compare_paired, compare_unpaired
from sheriff.cli import main

BENCHMARKS = 200
EXPERIMENTS = 1000


def measurements(rng: np.random.Generator, shape: tuple[int, int], noise: float, outliers: float = 0) -> np.ndarray:
    """An outlier is a run that takes 1.2 to 3 times as long."""
    slowdown = np.where(rng.random(shape) < outliers, rng.uniform(1.2, 3, shape), 1)
    return 100 * rng.lognormal(0, noise, shape) * slowdown


def cpu_ms(function: Callable[[], object]) -> float:
    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    times = []
    for _ in range(5):
        started = used()
        function()
        times.append(used() - started)
    return 1000 * float(np.median(times))


def write_inputs(folder: Path, base: list[list[float]], new: list[list[float]]) -> None:
    lines = ["pair,arm,benchmark,value,unit"]
    for arm, rows in ("baseline", base), ("candidate", new):
        lines += [f"{k},{arm},b{i},{value:.4f},ms" for i, row in enumerate(rows) for k, value in enumerate(row)]
        results = [{"command": f"b{i}", "mean": np.mean(row), "times": row} for i, row in enumerate(rows)]
        (folder / f"{arm}.json").write_text(json.dumps({"results": results}))
    (folder / "pairs.csv").write_text("\n".join(lines))


def run_loaded(arguments: list[str]) -> None:
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    if result.exit_code not in (0, 1):
        raise SystemExit(result.output)


def speed() -> None:
    print("CPU milliseconds, median of 5")
    for count, pairs in (10, 5), (1000, 5), (1000, 20), (10_000, 5):
        rng = np.random.default_rng(count)
        base, new = (measurements(rng, (count, pairs), 0.02).tolist() for _ in range(2))
        print(f"\n{count} benchmarks, {pairs} runs a side")
        for name, function in {
            "compare_paired": partial(compare_paired, base, new),
            "compare_paired, Wilcoxon": partial(compare_paired, base, new, rules=Rules(test="wilcoxon")),
            "compare_unpaired": partial(compare_unpaired, base, new),
        }.items():
            print(f"  {name:28}{cpu_ms(function):7.1f}")
        with tempfile.TemporaryDirectory() as folder:
            write_inputs(Path(folder), base, new)
            for name, arguments in {
                "ab analyze": ["ab", "analyze", f"{folder}/pairs.csv"],
                "ab analyze --json": ["ab", "analyze", f"{folder}/pairs.csv", "--json"],
                "compare": ["compare", f"{folder}/baseline.json", f"{folder}/candidate.json"],
            }.items():
                whole = partial(subprocess.run, [sys.executable, "-m", "sheriff", *arguments], capture_output=True)
                print(f"  {name:28}{cpu_ms(partial(run_loaded, arguments)):7.1f}, with start-up {cpu_ms(whole):.0f}")


def simulation() -> None:
    print(f"{EXPERIMENTS} experiments of {BENCHMARKS} benchmarks (a tenth as many for Wilcoxon), 3% noise")
    print("test       pairs  outliers  coverage  A/A fails  finds one +20%")
    for test, pairs in (
        ("log-t", 5),
        ("log-t", 10),
        ("t", 5),
        ("t", 10),
        ("wilcoxon", 15),
        ("unpaired", 5),
        ("unpaired", 10),
    ):
        compare = compare_unpaired if test == "unpaired" else partial(compare_paired, rules=Rules(test=test))
        experiments = EXPERIMENTS // (10 if test == "wilcoxon" else 1)
        for outliers in 0, 0.05:
            rng = np.random.default_rng(pairs)
            covered = failed = found = 0
            for _ in range(experiments):
                base, new = (measurements(rng, (BENCHMARKS, pairs), 0.03, outliers).tolist() for _ in range(2))
                changes = compare(base, new)
                covered += sum(change.low <= 0 <= change.high for change in changes)
                failed += any(change.verdict == "worse" for change in changes)
                new[0] = [1.2 * value for value in new[0]]
                found += compare(base, new)[0].verdict == "worse"
            shares = covered / experiments / BENCHMARKS, failed / experiments, found / experiments
            print(f"{test:10}{pairs:6}{outliers:10.0%}{shares[0]:10.1%}{shares[1]:11.1%}{shares[2]:16.0%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "simulation"]:
        {"speed": speed, "simulation": simulation}[part]()
