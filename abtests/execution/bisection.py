"""Runs a whole culprit search on this machine."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from abtests.execution.commands import RunFailed, Runner, Unusable
from abtests.stats.culprit import Finding, Rules, Run, search
from ingest.display import counted, short_revision
from ingest.errors import InputError
from ingest.formats.results import Benchmark
from ingest.formats.units import format_value
from ingest.git import Repository

TRIES = 3  # A commit whose runs fail this often in a row is skipped.
SCREENING_RUNS = 5  # At each end, to choose among several benchmarks.
CLEAR_REGRESSION = 4.0  # In deviations of the noise.


class EndFailed(Exception):
    """The good or the bad commit cannot be measured, so there is nothing to search for."""

    def __init__(self, end: str, revision: str, failure: RunFailed) -> None:
        super().__init__(f"The {end} commit, {short_revision(revision)}, {failure}.")
        self.failure = failure


def line_of_suspects(repository: Repository, good: str, bad: str) -> list[str]:
    """The good commit, then the commits that lead from it to the bad one."""
    older, newer = repository.resolve(good), repository.resolve(bad)
    if older == newer:
        raise InputError(f"{good!r} and {bad!r} are the same commit.")
    if line := repository.line_between(older, newer):
        return line
    if repository.is_ancestor(newer, older):
        raise InputError(f"{bad!r} is older than {good!r}. Swap them: the search finds a speed-up as well.")
    raise InputError(
        f"{good!r} is not an ancestor of {bad!r}. Start from their `git merge-base`; in a shallow clone, fetch more."
    )


def title(benchmark: Benchmark) -> str:
    details = " ".join(filter(None, (benchmark.metric, benchmark.options)))
    return f"{benchmark.name} ({details})" if details else benchmark.name


@dataclass
class Bisection:
    runner: Runner
    line: Sequence[str]
    rules: Rules = field(default_factory=Rules)
    name: str | None = None  # Without these, the benchmark that differs most between the ends is followed.
    metric: str | None = None

    benchmark: Benchmark = field(init=False)
    choices: int = field(init=False)  # How many benchmarks it was chosen from.
    runs: list[Run] = field(default_factory=list, init=False)
    skipped: dict[int, str] = field(default_factory=dict, init=False)  # With the reason.
    _failures: Counter[int] = field(default_factory=Counter, init=False)

    def find(self) -> Finding:
        """Raises InputError if no benchmark has the name, and EndFailed."""
        self._choose_benchmark()
        wanted = [] if self.runner.recipe.wall_time else [self.benchmark.name]
        while True:
            # Warm-ups, screening and failed runs cost time too.
            spent_otherwise = max(0, self.runner.runs - len(self.runs) - len(self.skipped))
            rules = replace(self.rules, budget=self.rules.budget - spent_otherwise)
            finding = search(len(self.line), self.runs, self.skipped, rules)
            if not finding.next_commits:
                return finding
            [commit] = finding.next_commits
            if values := self._measure(commit, wanted, self.benchmark):
                self.runs.append(Run(commit, values[self.benchmark]))
                value = format_value(values[self.benchmark], self.benchmark.unit)
                self.runner.on_progress(
                    f"Run {self.runner.runs}: {short_revision(self.line[commit])} {value}{_narrowed(finding)}"
                )

    def _choose_benchmark(self) -> None:
        ends = (0, len(self.line) - 1)
        good, bad = [self._measure_end(ends[0])], [self._measure_end(ends[1])]
        reported = [benchmark for benchmark in good[0] if benchmark in bad[0]]
        choices = [each for each in reported if self.name in (None, each.name) and self.metric in (None, each.metric)]
        if not choices:
            wish = " ".join(repr(part) for part in (self.name, self.metric) if part)
            listing = ", ".join(map(title, reported[:20])) + (", …" if len(reported) > 20 else "")
            raise InputError(
                f"The good and the bad commit do not both report {wish or 'any benchmark'}. "
                f"They both report: {listing or 'none'}."
            )
        self.choices = len(choices)
        if len(choices) == 1:
            [self.benchmark] = choices
            # A whole suite can time a benchmark differently than when it runs alone, as it may from here on.
            if self.name or len({each.name for each in reported}) == 1:
                self.runs += [Run(ends[0], good[0][self.benchmark]), Run(ends[1], bad[0][self.benchmark])]
            return
        self.runner.on_progress(f"Comparing the ends to choose among {len(choices)} benchmarks")
        for _ in range(SCREENING_RUNS - 1):
            good.append(self._measure_end(ends[0]))
            bad.append(self._measure_end(ends[1]))
        # These runs are then set aside: the largest of many differences looks real even when it is chance.
        worse_by = {benchmark: _worse_by(benchmark, good, bad) for benchmark in choices}
        has_regression = max(worse_by.values()) >= CLEAR_REGRESSION
        self.benchmark = max(choices, key=lambda each: worse_by[each] if has_regression else abs(worse_by[each]))
        self.runner.on_progress(f"Following {title(self.benchmark)}")

    def _measure_end(self, commit: int) -> dict[Benchmark, float]:
        while not (values := self._measure(commit, [self.name] if self.name else [])):
            pass
        return values

    def _measure(self, commit: int, wanted: Sequence[str], needed: Benchmark | None = None) -> dict[Benchmark, float]:
        """Gives no values if the run fails."""
        revision = self.line[commit]
        try:
            measurement = self.runner.measure(revision, wanted)
            values = measurement.values()
            if not values or (needed and needed not in values):
                raise RunFailed(f"does not report {title(needed) if needed else 'anything'}", measurement.log)
        except RunFailed as failure:
            self._failures[commit] += 1
            self.runner.on_progress(f"{short_revision(revision)} {failure}")
            if isinstance(failure, Unusable) or self._failures[commit] >= TRIES:
                if commit in (0, len(self.line) - 1) and sum(run.commit == commit for run in self.runs) < TRIES:
                    raise EndFailed("bad" if commit else "good", revision, failure) from failure
                self.skipped[commit] = str(failure)
            return {}
        self._failures[commit] = 0
        return values


def _worse_by(benchmark: Benchmark, *ends: list[dict[Benchmark, float]]) -> float:
    """How much worse the bad end is, in deviations of the noise. A change under 0.5% counts for little."""
    good, bad = ([values[benchmark] for values in end if benchmark in values] for end in ends)
    before, after = statistics.median(good), statistics.median(bad)
    deviations = sorted([abs(value - before) for value in good] + [abs(value - after) for value in bad])
    noise = deviations[len(deviations) * 7 // 10] + 0.005 * max(abs(before), abs(after))
    return (after - before) / (noise or 1) * (1 if benchmark.lower_is_better else -1)


def _narrowed(finding: Finding) -> str:
    suspects = sum(step.last - step.first + 1 for step in finding.steps)
    return f", {counted(suspects, 'suspect')} left" if suspects else ""
