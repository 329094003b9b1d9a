"""Builds a commit and runs a benchmark command at it."""

import shlex
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from abtests.execution.checkouts import Checkouts
from abtests.execution.machine import Say, exclusive_machine
from abtests.execution.processes import Outcome, run_command
from ingest import formats
from ingest.display import short_revision
from ingest.errors import InputError
from ingest.formats import units
from ingest.formats.results import Benchmark, Result, Run
from ingest.git import GitError

SKIP_STATUS = 125  # As in `git bisect run`.
WALL_TIME = Benchmark("wall time", unit="s")
MAX_BENCHMARKS_BYTES = 100_000  # Linux allows a variable 128 KiB.


@dataclass(frozen=True)
class Recipe:
    """How to measure a commit. Both commands run in the top folder of its checkout."""

    command: Sequence[str]
    build: Sequence[str] = ()
    wall_time: bool = False  # Time the command, instead of reading its results.
    format: str | None = None
    time_limit: float | None = None  # In seconds, for the build and for each run.


class RunFailed(Exception):
    """A run gave no results, though another at the same commit might. The message follows a commit's name."""

    def __init__(self, reason: str, log: str = "") -> None:
        super().__init__(reason)
        self.log = log


class Unusable(RunFailed):
    """The commit does not build, or asked to be skipped."""

    def __init__(self, reason: str, log: str = "", asked: bool = False) -> None:
        super().__init__(reason, log)
        self.asked = asked


class Cancelled(Exception):
    """`should_stop` ended a build or a run, which says nothing about the commit."""


@dataclass(frozen=True)
class Measurement:
    results: Sequence[Result]
    seconds: float
    log: str

    def values(self) -> dict[Benchmark, float]:
        """One value per benchmark. Its unit is the base unit, since harnesses pick one to suit each value."""
        repeats = defaultdict(list)
        for result in self.results:
            found = result.benchmark
            unit = units.kind_of(found.unit)
            benchmark = Benchmark(found.name, found.metric, unit, found.lower_is_better, options=found.options)
            repeats[benchmark].append(result.value * units.factor(found.unit, unit))
        return {benchmark: statistics.median(values) for benchmark, values in repeats.items()}


def in_shell(script: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", script) if script else ()


@dataclass
class Runner:
    checkouts: Checkouts
    recipe: Recipe
    on_progress: Say = lambda message: None
    should_stop: Callable[[], bool] = lambda: False
    runs: int = field(default=0, init=False)  # How often the command was started.
    _warm: set[str] = field(default_factory=set, init=False)

    def measure(self, revision: str, benchmarks: Sequence[str] = ()) -> Measurement:
        """One run at a commit, while no other benchmark runs or builds here. Raises RunFailed or Cancelled."""
        wanted = "\n".join(benchmarks)
        if len(wanted.encode()) > MAX_BENCHMARKS_BYTES or "\0" in wanted:
            wanted = ""
        with exclusive_machine(self.on_progress):
            tree = self._built(revision)
            if self.recipe.wall_time and revision not in self._warm:
                self._run(tree, revision, wanted)  # The first run fills caches, and would make every new commit slow.
                self._warm.add(revision)
            return self._run(tree, revision, wanted)

    def _built(self, revision: str) -> Path:
        try:
            return self.checkouts.built(revision, shlex.join(self.recipe.build), lambda at: self._build(at, revision))
        except GitError as error:
            raise RunFailed("cannot be checked out", str(error)) from error

    def _build(self, tree: Path, revision: str) -> None:
        if self.recipe.build:
            self.on_progress(f"Building {short_revision(revision)}")
            outcome = self._execute(self.recipe.build, tree, revision, {})
            if not outcome.succeeded:
                reason = f"does not build: the build {outcome.ending}"
                raise Unusable(reason, outcome.log, asked=outcome.returncode == SKIP_STATUS)

    def _run(self, tree: Path, revision: str, wanted: str) -> Measurement:
        with tempfile.TemporaryDirectory(prefix="sheriff-run-", ignore_cleanup_errors=True) as folder:
            file = Path(folder) / "results"
            self.runs += 1
            variables = {"SHERIFF_RESULTS": str(file), "SHERIFF_BENCHMARKS": wanted}
            outcome = self._execute(self.recipe.command, tree, revision, variables)
            if outcome.returncode == SKIP_STATUS:
                raise Unusable(f"asked to be skipped (exit status {SKIP_STATUS})", outcome.log, asked=True)
            if not outcome.succeeded:
                raise RunFailed(f"failed: the command {outcome.ending}", outcome.log)
            if self.recipe.wall_time:
                return Measurement([Result(WALL_TIME, Run(), outcome.seconds)], outcome.seconds, outcome.log)
            try:
                has_file = file.is_dir() or (file.is_file() and file.stat().st_size > 0)
                name = self.recipe.format
                report = formats.read_path(file, name) if has_file else formats.read(outcome.stdout, name)
                return Measurement(list(report.results), outcome.seconds, outcome.log)
            except InputError as error:
                raise RunFailed(f"gave no results: {str(error).rstrip('.')}", outcome.log) from error

    def _execute(self, command: Sequence[str], tree: Path, revision: str, variables: dict[str, str]) -> Outcome:
        try:
            outcome = run_command(
                command,
                cwd=tree,
                time_limit=self.recipe.time_limit,
                variables=variables | {"SHERIFF_REVISION": revision, "PWD": str(tree)},
                should_stop=self.should_stop,
            )
        except InputError as error:
            raise Unusable(f"failed: {str(error).rstrip('.')}") from error
        if not outcome.succeeded and self.should_stop():
            raise Cancelled
        return outcome
