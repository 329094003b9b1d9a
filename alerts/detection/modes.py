"""Finds a step that is smaller than the gaps between a series' modes, which means and ranks cannot see."""

import numpy as np
import ruptures

from alerts.detection.robust import likeness, median, odds_of_old
from alerts.detection.steps import Step, report
from alerts.detection.thresholds import passes
from alerts.detection.window import Window
from ingest.arrays import Floats

SHORTEST_LEVEL = 10  # Runs: fewer do not show where the modes are.
NEAR = 40  # Runs on either side that are compared.
PENALTY = 3.5  # In the kernel's units, where a run costs at most 1.
LEAST_EVIDENCE = 19.0  # Log likelihood ratio.
LEAST_SIZE = 2.0  # Widths of a mode.


def find(window: Window, near: range) -> list[Step]:
    """The steps at some of the window's runs."""
    if len(window) < 2 * SHORTEST_LEVEL or not (width := window.mode_width):
        return []
    scores = window.in_mode_widths(0, len(window))
    search = ruptures.KernelCPD(kernel="rbf", min_size=SHORTEST_LEVEL, params={"gamma": 1 / 8}).fit(scores)
    edges = [0, *map(int, search.predict(pen=PENALTY))]
    found = (
        _judge(window, scores, width, max(first, at - NEAR), at, min(stop, at + NEAR))
        for first, at, stop in zip(edges, edges[1:], edges[2:], strict=False)
        if at in near
    )
    return [step for step in found if step]


def _judge(window: Window, scores: Floats, width: float, first: int, at: int, stop: int) -> Step | None:
    # Runs of one mode differ by the step, and no other difference is as common.
    differences = np.sort((scores[at:stop, None] - scores[first:at]).ravel())
    span = len(differences) // 6
    densest = int((differences[span:] - differences[:-span]).argmin())
    size = median(differences[densest : densest + span + 1])
    before = median(window.values[first:at])
    after = before + size * width
    if abs(size) < LEAST_SIZE or not passes(window.settings.threshold, before, after):
        return None
    old, new, weights = scores[first:at], scores[at:stop], window.weights[first:stop]
    evidence = _contrast(old, new, weights)
    if evidence >= LEAST_EVIDENCE:
        # What differs even without the step, such as the noise or the modes' shares, is no evidence for it.
        evidence -= 2 * max(0, _contrast(old, new - size, weights) - 3)
    if evidence < LEAST_EVIDENCE:
        return None
    odds = odds_of_old(*likeness(scores[first:stop], at - first))
    return report(window, first, at, stop, before, after, width, evidence, odds)


def _contrast(old: Floats, new: Floats, weights: Floats) -> float:
    """How much better each side foretells its own runs than both sides do, as a log likelihood ratio."""
    like_old, like_new = likeness(np.concatenate([old, new]), len(old))
    own = np.concatenate([like_old[: len(old)], like_new[len(old) :]])
    return float(np.log(own * len(own) / (like_old * len(old) + like_new * len(new))) @ weights)
