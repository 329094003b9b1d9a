"""The inputs, and which work is meant to grow with each."""

import re
from typing import NamedTuple


class Shape(NamedTuple):
    series: int
    pushes: int
    steps: int = 1
    branches: int = 1


# Each has a usual size, and then ten times the points.
SHAPES = {
    "short": (Shape(2000, 60), Shape(20_000, 60)),
    "long": (Shape(10, 3000, steps=10), Shape(10, 30_000, steps=100)),
    "branches": (Shape(50, 200, branches=10), Shape(50, 200, branches=100)),
}

# Work whose job is ten times as large at the second size of these shapes. All other work should take the same time.
LARGER_JOBS = {
    r"sheriff (import|export|backup|restore|read|detect)|acknowledging all|POST \S+/releases/`": "short long branches",
    # They take in, judge or list every series, or a fixed share of them.
    r"sheriff (upload|check|plan|compare)|all series|of a history|/(checks|plan|jobs/N|pulls/N|changes)/": "short",
    r"/compare/`$|/(missing|suggestions|retire|runs)/`|PATCH /api/P/alerts/`": "short",
    r"(marking|for) the flood|the flood's|/reruns/(new|cost)/": "short",
    r"sheriff (ab|backtest)|replayed|(POST|GET) \S+/experiments/N/|POST \S+/experiments/`": "short long",
    # They list or move a whole history, or all its alerts.
    r"GET /api/P/(graph|series/N/points)/`": "long",
    r"GET /api/P/(alerts|summaries|releases/N)/`|joining two histories": "long branches",
    # They reach every branch, or a benchmark's twin on each.
    r"/api/P/(series|branches)/`|/settings/branches/|/rename/|/rules/|flood infra|flood's verdict": "branches",
}


def has_larger_job(work: str, shape: str) -> bool:
    return any(shape in shapes.split() and re.search(pattern, work) for pattern, shapes in LARGER_JOBS.items())
