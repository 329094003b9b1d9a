"""The inputs besides the history. They grow with the shape."""

import json
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.service import data
from benchmarks.service.wide.shapes import Shape

ODD_PUSHES, ODD_SUITE = 60, "odd"


def odd_history(shape: Shape, revisions: list[str], chance: np.random.Generator) -> bytes:
    """A suite of restless series, which rise three times, and of as many that have stopped reporting."""
    rows = ["revision,branch,suite,benchmark,value,unit\n"]
    for push, revision in enumerate(revisions[-ODD_PUSHES:]):
        levels = {"restless": 100 * 1.05 ** (push // 15)} | ({"gone": 100} if push < ODD_PUSHES - 5 else {})
        for kind, level in levels.items():
            values = chance.normal(level, 0.2, max(5, shape.series // 100))
            rows += (f"{revision},main,{ODD_SUITE},{kind}-{at},{value:.3f},ms\n" for at, value in enumerate(values))
    return "".join(rows).encode()


def write_excerpt(path: Path, history: Path, shape: Shape) -> Path:
    """The start of a few series, as the branch `excerpt`. A back-test of the whole history would take minutes."""
    series, pushes = max(1, shape.series // 200), max(60, shape.pushes // 50)
    with history.open() as lines:
        header, rows = next(lines), list(islice(lines, pushes * (width := shape.series * shape.branches)))
    kept = (row.replace(",main,", ",excerpt,") for at, row in enumerate(rows) if at % width < series)
    path.write_text(header + "".join(kept))
    return path


def write_pairs(path: Path, shape: Shape, chance: np.random.Generator) -> Path:
    """An A/B test of one series in ten, which has more pairs where the history is long. Nothing differs."""
    rows = [
        f"{pair},{arm},{data.name(series)},{chance.normal(100, 0.2):.3f},ms\n"
        for series in range(shape.series // 10)
        for pair in range(max(6, shape.pushes // 300))
        for arm in ("baseline", "candidate")
    ]
    path.write_text("pair,arm,benchmark,value,unit\n" + "".join(rows))
    return path


def write_samples(path: Path, levels: np.ndarray, chance: np.random.Generator) -> Path:
    """Ten samples of each series, in hyperfine's format."""
    samples = (levels[:, None] * chance.normal(1, 0.002, (len(levels), 10))).round(3).tolist()
    results = [{"command": data.name(at), "mean": each[0], "times": each} for at, each in enumerate(samples)]
    path.write_text(json.dumps({"results": results}))
    return path
