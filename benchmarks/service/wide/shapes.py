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
    r"sheriff (import|export|backup|restore|read|detect)": "short long branches",
}


def has_larger_job(work: str, shape: str) -> bool:
    return any(shape in shapes.split() and re.search(pattern, work) for pattern, shapes in LARGER_JOBS.items())
