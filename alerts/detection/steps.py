"""Decides whether the border between two levels is a step worth an alert, and where exactly it lies."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from alerts.detection.model import Change
from alerts.detection.robust import SIGMA_PER_MEAN_JUMP, in_order, likeness, median, odds_of_old
from alerts.detection.thresholds import passes, raised_for_noise
from alerts.detection.window import SHORTEST_LEVEL, Window
from ingest.arrays import Floats

NEAR = 24  # Runs on either side that give a step's size.
CLOSE = 12  # Runs on either side that tell whether it is sharp.
CONTEXT = 72  # Runs on either side that give the noise.
LEAST_EVIDENCE = 21.0  # The t score times the root of the sharpness. People call a change clear from about here.
BEYOND_DOUBT = 2 * LEAST_EVIDENCE  # Such a step stands even within a slope, or at a second try.
LEAST_ORDER = 6.9  # Log likelihood ratio. Two levels of five runs that do not overlap just reach it.
SETTLED = 20  # Runs after a step. Until then it must pass its threshold with a standard error to spare.
LARGEST_JUMP = 2.0  # In sizes of the step: a wilder outlier says no more against it.
RANGE = np.array([0.02, 0.85])  # The chances that the step lies before the start and the end of its range.
WITHIN_PUSH_COST = 8.0  # Log odds against a change between two runs of one commit.
TAILS = 8.0  # Degrees of freedom of the noise, when a step is placed.

_ROW = CONTEXT + 1
_OLD, _NEW = np.divmod(np.arange(_ROW * _ROW), _ROW)
# At _ROW * old + new, for a group of so many old and new runs: the log likelihood of which is which.
_PURITY = xlogy(_OLD, _OLD) + xlogy(_NEW, _NEW) - xlogy(_OLD + _NEW, _OLD + _NEW)


class Step(NamedTuple):
    change: Change
    evidence: float
    first: int  # The runs of the history that the two levels span.
    last: int

    def moved(self, runs: int) -> "Step":
        old = self.change
        change = replace(old, start=old.start + runs, end=old.end + runs, likeliest=old.likeliest + runs)
        return Step(change, self.evidence, self.first + runs, self.last + runs)


def find(window: Window, edges: list[int], borders: list[int]) -> list[Step]:
    """The steps at some of the edges, which `borders` indexes."""
    found = {at: judge(window, *edges[at - 1 : at + 2]) for at in borders}
    for at in sorted(borders):
        if at + 1 not in found or found[at] or found[at + 1]:
            continue
        # A change that lands, is backed out and lands again leaves a mixed level that blurs both of its borders.
        first, early, late, stop = edges[at - 1 : at + 3]
        old, mixed, new = window.level(first, early), window.level(early, late), window.level(late, stop)
        if late - early <= NEAR and (old < mixed) == (mixed < new):
            tries = (judge(window, first, border, stop) for border in (early, late))
            found[at] = next((step for step in tries if step and step.evidence >= BEYOND_DOUBT), None)
    return [step for step in found.values() if step]


def judge(window: Window, first: int, at: int, stop: int) -> Step | None:
    """The step at `at`, between the levels that begin at `first` and end before `stop`."""
    values, threshold = window.values, window.settings.threshold
    before, after = _levels(values[max(first, at - NEAR) : at], values[at : min(stop, at + NEAR)])
    if not passes(threshold, before, after):
        return None
    size = after - before
    t, noise = _t_score(window, first, at, stop, size)
    if t * math.sqrt(2 * CLOSE * math.log(2)) < LEAST_EVIDENCE:  # Even the cleanest break would not do.
        return None
    sharpness = _order_evidence(values, max(0, at - CLOSE), at, at + CLOSE)
    evidence = t * math.sqrt(max(0, sharpness))
    if evidence < LEAST_EVIDENCE:
        return None
    if _order_evidence(values, max(first, at - CONTEXT), at, min(stop, at + CONTEXT)) < LEAST_ORDER:
        return None
    first, stop = max(first, at - NEAR), min(stop, at + NEAR)
    scale = max(window.unit, abs(size) / 100)
    # Student's t, so that one outlier beside the step does not drag it along.
    runs, core = values[first:stop], math.sqrt(TAILS) * scale
    odds = (TAILS + 1) * (np.log(np.hypot(runs - after, core)) - np.log(np.hypot(runs - before, core)))
    if window.mode_width:
        # A run in the mode nearer to the other level says little, so each side's own density has a say too.
        odds = 0.3 * odds + 0.7 * odds_of_old(*likeness(window.in_mode_widths(first, stop), at - first))
    return report(window, first, at, stop, before, after, noise, evidence, odds)


def report(
    window: Window,
    first: int,
    at: int,
    stop: int,
    before: float,
    after: float,
    noise: float,
    evidence: float,
    odds: Floats,
) -> Step | None:
    """`odds` has the log odds of each run from `first` to `stop` being on the old level."""
    threshold = raised_for_noise(window.settings.threshold, before, noise)
    error = noise * math.sqrt(1 / window.weight(first, at) + 1 / window.weight(at, stop))
    # A young step that barely passes is apt to fall back, so it waits until its size has settled.
    doubt = min(error, abs(after - before)) * (len(window) - at < SETTLED)
    if not passes(threshold, before, after - math.copysign(doubt, after - before)):
        return None
    low, best, high = _locate(window, first, stop, odds)
    switch = next((switch for switch in window.switches if low - 2 <= switch <= high + 2), None)
    if switch is not None:
        low = best = high = switch
    margin = 2.2 * error
    start, end, likeliest, earliest, latest = [window.runs[at] for at in (low - 1, high, best, first, stop - 1)]
    size = after - before
    worse, by_machine = (size > 0) == window.settings.lower_is_better, switch is not None
    change = Change(
        start, end, likeliest, "step", before, after, size - margin, size + margin, noise, threshold, worse, by_machine
    )
    return Step(change, evidence, earliest, latest)


def _levels(old: Floats, new: Floats) -> tuple[float, float]:
    """The median of all differences (Hodges and Lehmann): a difference of medians would leap between modes."""
    shift = median((new[:, None] - old).ravel())
    before = median(np.concatenate([old, new - shift]))
    if not median(old):
        before = 0.0
    return before, before + shift


def _t_score(window: Window, first: int, at: int, stop: int, size: float) -> tuple[float, float]:
    """The difference of the clipped means in standard errors, and the noise."""
    sums = np.add.accumulate(np.minimum(window.jumps, LARGEST_JUMP * abs(size)) / window.unit)

    def jumped(low: int, high: int) -> float:
        """The sum of the jumps among some runs, as a noise in the window's unit."""
        return (sums.item(high - 2) - (sums.item(low - 1) if low else 0)) * SIGMA_PER_MEAN_JUMP

    low, high = max(0, at - CONTEXT), min(len(window), at + CONTEXT + 1)
    noise = (jumped(low, at) + jumped(at, high)) / (high - low - 2)
    if window.run_noise < window.noise:
        noise = max(noise, window.noise / window.unit)
    variance = 1e-12
    for low, high in ((first, at), (at, stop)):
        # Noise changes, so a level that is rougher than its surroundings is held to its own.
        variance += max(noise, jumped(low, high) / (high - low - 1)) ** 2 / window.weight(low, high)
    shift = window.level(at, stop) - window.level(first, at)
    return math.copysign(1, size) * shift / math.sqrt(variance), noise * window.unit


def _order_evidence(values: Floats, first: int, at: int, stop: int) -> float:
    """How cleanly one line parts the old values from the new, as a log likelihood ratio.

    It uses their order alone, so a streak in a known mode or tail is as unremarkable as it should be.
    """
    old, new, both = in_order(values[first:at]), in_order(values[at:stop]), values[first:stop]
    below = _ROW * old.searchsorted(both) + new.searchsorted(both)  # A line just under each value.
    everything = _ROW * len(old) + len(new)
    parted = _PURITY[below] + _PURITY[everything - below]
    return parted.item(parted.argmax()) - _PURITY.item(everything)


def _locate(window: Window, first: int, stop: int, odds: Floats) -> tuple[int, int, int]:
    """The earliest, the likeliest and the latest first run of the new level."""
    likelihood = np.add.accumulate(odds[:-1])
    if window.has_retriggers:
        likelihood -= WITHIN_PUSH_COST * ~window.new_push[first : stop - 1]
    best = int(likelihood.argmax())
    chances = np.add.accumulate(np.exp(likelihood - likelihood.item(best)))
    low, high = chances.searchsorted(RANGE * chances.item(-1)).tolist()
    return first + 1 + min(low, best), first + 1 + best, first + 1 + max(high, best)


def distinct(steps: list[Step]) -> list[Step]:
    """Overlapping windows see the same step, perhaps a little apart. The best evidence stands."""
    steps = sorted(steps, key=lambda step: (step.change.likeliest, step.evidence, step.first, step.last))
    beaten = set()
    for index, step in enumerate(steps):
        for later in range(index + 1, len(steps)):
            one, other = step.change, steps[later].change
            apart = other.likeliest - one.likeliest
            if apart > NEAR:
                break
            # Two steps are two if either window saw a level end between them.
            same = steps[later].first + 2 < one.likeliest and other.likeliest < step.last - 1
            if one.is_regression == other.is_regression and (same or apart < SHORTEST_LEVEL - 1):
                beaten.add(index if steps[later].evidence >= step.evidence else later)
    return [step for index, step in enumerate(steps) if index not in beaten]
