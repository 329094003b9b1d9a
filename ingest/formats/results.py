"""What every format is read into. These are named tuples because a file can hold millions of results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Alerting(NamedTuple):
    """A benchmark's own wishes about its alerts."""

    enabled: bool = True
    threshold: float | None = None
    absolute: bool = False  # The threshold is in the benchmark's unit, not in percent.
    severity: str = "normal"
    min_back_window: int | None = None
    max_back_window: int | None = None
    fore_window: int | None = None
    notify: tuple[str, ...] = ()


class Benchmark(NamedTuple):
    """What was measured. On one branch, name, metric, platform, options and the kind of unit make a series."""

    name: str
    metric: str = ""
    unit: str = ""
    lower_is_better: bool = True
    platform: str = ""
    options: str = ""  # Build or run options, such as "pgo": sorted, with spaces between.
    part_of: str = ""  # The name of the benchmark whose value sums this one up with others.
    alerting: Alerting = Alerting()


class Run(NamedTuple):
    """One execution of a suite, as far as the file describes it."""

    revision: str = ""
    branch: str = ""
    parent: str = ""  # A merge's parents have commas between, first parent first.
    time: datetime | None = None  # The commit's time, with a zone.
    author: str = ""
    message: str = ""
    suite: str = ""
    label: str = ""  # The CI's name for this execution.
    job_url: str = ""
    machine: str = ""  # The CPU model, never the host name.
    tools: tuple[tuple[str, str], ...] = ()  # Sorted (name, version) pairs.
    files: tuple[str, ...] = ()  # The files that the commit changed.
    abandoned: bool = False  # The branch was reset to leave the commit behind; only Sheriff's own export says.


class Result(NamedTuple):
    benchmark: Benchmark
    run: Run
    value: float  # Always finite.
    samples: Sequence[float] = ()
    excluded: str = ""  # Why a sheriff took the point out of detection; only Sheriff's own export says.


@dataclass(frozen=True)
class Report:
    """A file being read. `results` can be walked once and may raise InputError; the lists are whole after that."""

    format: str
    results: Iterator[Result]
    warnings: list[str] = field(default_factory=list)
    commits: list[Run] = field(default_factory=list)  # Commits that the file lists apart from any result.
