"""Culprit search: from the runs so far, the answer or the commits to run next.

Commits are numbered along their line, from 0 (the good one) to the bad one. A search keeps no state, so it can be
driven from stored runs, resumed after a lost worker, or given runs that it did not ask for.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress, cycle, islice
from statistics import NormalDist, median_low
from typing import Literal, NamedTuple

import numpy as np

from abtests.stats.culprit_choice import most_telling
from abtests.stats.culprit_posterior import Explanation, Posterior
from ingest.arrays import Flags

Verdict = Literal["culprit", "several", "range", "no difference", "cannot tell"]

RUNS_AT_EACH_END = 3  # Before the first look; with fewer, the noise is anyone's guess.
# Real noise is wilder than any model of it, so no answer rests on fewer runs than these.
LEAST_RUNS, LEAST_RUNS_BESIDE_A_STEP, LEAST_RUNS_FOR_NO_DIFFERENCE = 10, 3, 24
CHANCE_OF_A_MISSED_STEP = 0.1  # The search goes on while a further step is likelier than this.
MINOR_STEP = 0.25  # A step is ignored if it is below both the threshold and this share of the largest.
CONFIDENCE_AT_BUDGET = 0.95  # With no runs left, an answer this sure is still worth giving.


class Run(NamedTuple):
    commit: int
    value: float
    machine: str = ""  # Values are compared only with others from the same machine or CI job.


@dataclass(frozen=True)
class Rules:
    confidence: float = 0.99
    budget: int = 200  # Runs, and commits that were skipped.
    threshold: float = 2.0  # "No difference" rules out a change of this many percent, however noisy the runs are.


@dataclass(frozen=True)
class Step:
    """A change that one of the commits from `first` to `last` made."""

    first: int
    last: int
    confidence: float
    likeliest: int  # The commit among them, and the chance that it is the one.
    likeliest_confidence: float
    before: float
    after: float
    margin: float  # `after - before` is known to within this, at about 95%.

    @property
    def percent(self) -> float | None:
        return 100 * (self.after - self.before) / abs(self.before) if self.before else None


@dataclass(frozen=True)
class Finding:
    """What the runs show so far. It is final once `next_commits` is empty."""

    verdict: Verdict
    confidence: float = 0.0  # That all of `steps` are where they are said to be, or that there is no difference.
    steps: tuple[Step, ...] = ()  # Oldest first.
    overall: Step | None = None  # From the good commit to the bad one.
    next_commits: tuple[int, ...] = ()

    @property
    def main_step(self) -> Step | None:
        """The step that does most to explain the difference between the ends."""
        direction = math.copysign(1, sum(step.after - step.before for step in self.steps))
        return max(self.steps, key=lambda step: direction * (step.after - step.before), default=None)


def search(
    commits: int, runs: Sequence[Run], skipped: Collection[int] = (), rules: Rules | None = None, batch: int = 1
) -> Finding:
    """Looks at `runs`, in the order that they were made, on a line of `commits` that includes both ends.

    `skipped` commits cannot be run. Up to `batch` commits are asked for, to be run on one machine in that order.
    If each batch gets a machine of its own, ask for four or more.
    """
    rules = rules or Rules()
    runs = [run for run in runs if math.isfinite(run.value)]
    left = max(0, rules.budget - len(runs) - len(skipped))
    wanted = min(batch, left)
    ends = (0, commits - 1)
    if not _ends_are_measured(runs, ends):
        if set(ends) & set(skipped):
            return Finding("cannot tell")
        return Finding("cannot tell", next_commits=tuple(ends[(len(runs) + turn) % 2] for turn in range(wanted)))
    evidence = _Evidence(runs, rules.threshold)
    finding, is_settled = evidence.judge(skipped, rules.confidence, widest_margin=1)
    if is_settled:
        candidates = [commit for commit in _double_checks(finding, runs, ends) if commit not in skipped]
        if not candidates or not wanted:
            return finding
    elif not wanted or not (candidates := most_telling(evidence.posterior, evidence.explanations, skipped, wanted)):
        return evidence.judge(skipped, min(rules.confidence, CONFIDENCE_AT_BUDGET), widest_margin=2)[0]
    return replace(finding, next_commits=tuple(islice(cycle(candidates), wanted)))


def _double_checks(finding: Finding, runs: Sequence[Run], ends: tuple[int, int]) -> list[int]:
    """The commits that a settled finding still needs, least measured first."""
    counts = Counter(run.commit for run in runs)
    sides = [(step.first - 1, step.last) for step in finding.steps] or [ends]
    least = LEAST_RUNS if finding.steps or len({run.value for run in runs}) == 1 else LEAST_RUNS_FOR_NO_DIFFERENCE
    thin = [
        pair for pair in sides if len(runs) < least or min(map(counts.__getitem__, pair)) < LEAST_RUNS_BESIDE_A_STEP
    ]
    return sorted({commit for pair in thin for commit in pair}, key=counts.__getitem__)


def _ends_are_measured(runs: Sequence[Run], ends: tuple[int, int]) -> bool:
    """Only a machine that has run more than one commit tells anything."""
    first_commit = {run.machine: run.commit for run in runs}
    compared = {run.machine for run in runs if run.commit != first_commit[run.machine]}
    useful = [run.commit for run in runs if run.machine in compared]
    return all(useful.count(end) >= RUNS_AT_EACH_END for end in ends)


class _Evidence:
    def __init__(self, runs: Sequence[Run], threshold: float) -> None:
        commits, values, machines = (np.array(column) for column in zip(*runs, strict=True))
        self.level = float(median_low(values[commits == 0]))
        # A slower machine stretches every time by one factor, which logarithms turn into a level.
        self.is_logarithmic = bool(values.min() > 0)
        self.unit = 1.0 if self.is_logarithmic else float(np.abs(values).max()) or 1.0
        scaled = np.log(values) if self.is_logarithmic else values / self.unit
        self.is_constant = bool(np.ptp(scaled) == 0)
        # Counts and sizes repeat exactly, and are then reported as they are.
        exact = {run.commit: float(run.value) for run in runs}
        self.exact = exact if all(run.value == exact[run.commit] for run in runs) else {}
        self.posterior = Posterior(commits, scaled, np.unique(machines, return_inverse=True)[1])
        self.threshold = (
            math.log1p(threshold / 100) if self.is_logarithmic else threshold / 100 * abs(self.level) / self.unit
        )
        self.explanations = self._without_minor_steps()
        self.probabilities = np.array([explanation.probability for explanation in self.explanations])
        self.has_step = np.zeros((len(self.explanations), self.posterior.gaps), dtype=bool)
        for row, explanation in zip(self.has_step, self.explanations, strict=True):
            row[list(explanation.gaps)] = True

    def _without_minor_steps(self) -> list[Explanation]:
        """Each build differs a little from the last. On a quiet machine, chasing all that would spend the budget."""
        merged: dict[tuple[int, ...], Explanation] = {}
        for explanation in self.posterior.explanations:
            gaps = explanation.gaps
            if len(gaps) > 1:
                sizes = np.abs(self.posterior.step_sizes(explanation))
                gaps = tuple(compress(gaps, sizes >= min(self.threshold, sizes.max() * MINOR_STEP)))
            leader = merged.get(gaps) or explanation._replace(gaps=gaps, probability=0.0)
            merged[gaps] = leader._replace(probability=leader.probability + explanation.probability)
        return sorted(merged.values(), key=lambda explanation: -explanation.probability)

    def judge(self, skipped: Collection[int], confidence: float, widest_margin: float) -> tuple[Finding, bool]:
        """What can be said at `confidence`, and whether more runs are needless.

        Steps are expected to be large beside the noise, so very noisy runs soon make "none" the likeliest. That is
        only an answer once the difference between the ends is known to within `widest_margin` thresholds.
        """
        everything = (0, self.posterior.gaps - 1)
        overall = self._step(everything)
        if self.is_constant:
            return Finding("no difference", 1.0, overall=overall), True
        spans = [span for span in self._spans(confidence) if self._chance([span]) >= confidence]
        if not spans:
            same = self._chance_of_no_difference()
            margin = self._change(everything)[2]
            if same >= confidence and margin <= widest_margin * (self.threshold or math.inf):
                return Finding("no difference", same, overall=overall), True
            return Finding("cannot tell", overall=overall), False
        steps = tuple(self._step(span) for span in spans)
        is_narrow = all(commit in skipped for step in steps for commit in range(step.first, step.last))
        other_gaps = [all(not low <= gap <= high for low, high in spans) for gap in range(self.posterior.gaps)]
        elsewhere = float(self.probabilities @ self.has_step[:, other_gaps].any(axis=1))
        verdict: Verdict = "several" if len(steps) > 1 else "culprit" if steps[0].first == steps[0].last else "range"
        sure = self._chance(spans)
        is_settled = is_narrow and sure >= confidence and elsewhere < CHANCE_OF_A_MISSED_STEP
        return Finding(verdict, sure, steps, overall), is_settled

    def _spans(self, confidence: float) -> list[tuple[int, int]]:
        """Around each step of the likeliest explanation, the gaps that it takes to be sure of a step."""
        likeliest = next((explanation.gaps for explanation in self.explanations if explanation.gaps), ())
        spans = [(gap, gap) for gap in likeliest]
        index = 0
        while index < len(spans):
            if self._chance([spans[index]]) >= confidence or spans[index] == (0, self.posterior.gaps - 1):
                index += 1
                continue
            low, high = self._widened(spans[index])
            rest = [span for span in spans if span != spans[index]]
            if any(first <= high and low <= last for first, last in rest):
                spans, index = rest, 0  # It may be no more than another view of its neighbour.
            else:
                spans[index] = (low, high)
        return spans

    def _widened(self, span: tuple[int, int]) -> tuple[int, int]:
        """The wider span that gains most probability per commit."""
        (low, high), chance, width = span, self._chance([span]), self._width(span)
        wider = [(first, high) for first in reversed(range(low))]
        wider += [(low, last) for last in range(high + 1, self.posterior.gaps)]
        return max(wider, key=lambda other: (self._chance([other]) - chance) / (self._width(other) - width))

    def _width(self, span: tuple[int, int]) -> int:
        return int(self.posterior.measured[span[1] + 1] - self.posterior.measured[span[0]])

    def _chance(self, spans: Sequence[tuple[int, int]]) -> float:
        """That each of the spans has a step."""
        return min(1.0, float(self.probabilities @ self._has_steps_in(spans)))

    def _has_steps_in(self, spans: Sequence[tuple[int, int]]) -> Flags:
        return np.all([self.has_step[:, low : high + 1].any(axis=1) for low, high in spans], axis=0)

    def _chance_of_no_difference(self) -> float:
        """That the ends differ by less than the threshold, and by less than the noise of one run."""
        chance = 0.0
        for explanation in self.explanations:
            change, error, noise = self.posterior.change(explanation, 0, self.posterior.gaps - 1)
            small = min(self.threshold or noise, noise)
            size = NormalDist(change, error * self._tails() or 1e-300)
            chance += explanation.probability * (size.cdf(small) - size.cdf(-small))
        return min(1.0, chance)

    def _tails(self) -> float:
        """How much wider Student's t is than the normal, near its 95% point."""
        return 1 + 1.5 / self.posterior.freedom

    def _step(self, span: tuple[int, int]) -> Step:
        low, high = span
        earlier, change, margin = self._change(span)
        before, after = self._value(earlier), self._value(earlier + change)
        margin = self._value(earlier + change + margin) - after
        first, last = self.posterior.measured[[low, high + 1]].tolist()
        if self.exact:
            before, after, margin = self.exact[first], self.exact[last], 0.0
        chance, gap = max((self._chance([(gap, gap)]) / self._width((gap, gap)), gap) for gap in range(low, high + 1))
        likeliest = int(self.posterior.measured[gap + 1])
        return Step(first + 1, last, self._chance([span]), likeliest, chance, before, after, margin)

    def _change(self, span: tuple[int, int]) -> tuple[float, float, float]:
        """If there is a step in the span: the change before it, the change within it, and that one's 95% margin."""
        explanation = self.explanations[int(self._has_steps_in([span]).argmax())]
        change, error, _ = self.posterior.change(explanation, *span)
        return self.posterior.change(explanation, 0, span[0] - 1)[0], change, 1.96 * self._tails() * error

    def _value(self, change: float) -> float:
        return self.level * math.exp(min(change, 700)) if self.is_logarithmic else self.level + change * self.unit
