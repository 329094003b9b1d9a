"""Ranks commits by how much one more run of each is expected to tell about where the steps are."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from abtests.stats.culprit_posterior import Explanation, Posterior
from ingest.arrays import Floats, Ints

RIVALS = 16  # How many explanations a run is asked to tell apart.
# Three-point Gauss-Hermite quadrature over the outcomes of a run.
OUTCOMES, OUTCOME_SHARES = np.array([-(3**0.5), 0, 3**0.5]), np.array([1, 4, 1]) / 6
TAILS = 6  # Degrees of freedom of Student's t: a surprising value may be an outlier, so one run is never proof.


def most_telling(
    posterior: Posterior, explanations: Sequence[Explanation], skipped: Collection[int], count: int
) -> list[int]:
    """Up to `count` commits to run, from the measured ones and the middle of each untried stretch."""
    measured = posterior.measured.tolist()
    tried = sorted({*measured, *skipped})
    middles = [(low + high) // 2 for low, high in pairwise(tried) if high - low > 1]
    commits = np.array([commit for commit in measured if commit not in skipped] + middles)
    if not len(commits):
        return []
    gains = _information(posterior, explanations[:RIVALS], commits)
    if skipped:
        # Commits that do not build come in runs, so the neighbour of one is a poor bet.
        distance = np.abs(commits[:, None] - np.array(list(skipped))).min(axis=1)
        gains *= np.where(np.isin(commits, measured), 1, distance / (distance + 1))
    ranked = commits[np.argsort(-gains, kind="stable")].tolist()
    # A batch may run on a new machine, where a value means nothing alone. So each commit comes with known ones
    # from before and after the likeliest steps.
    gaps = next((explanation.gaps for explanation in explanations if explanation.gaps), (0,))
    chosen = []
    for commit in ranked[:count]:
        gap = min(gaps, key=lambda gap: abs(2 * commit - measured[gap] - measured[gap + 1]))
        chosen += [commit] + [side for side in measured[gap : gap + 2] if side != commit and side not in skipped]
    return chosen[:count]


def _information(posterior: Posterior, explanations: Sequence[Explanation], commits: Ints) -> Floats:
    """The mutual information between a run's value and the explanation.

    An untried commit inside a gap with a step splits the explanation in two: the step is up to it, or after it.
    """
    passed = np.clip((commits[:, None] - posterior.measured[:-1]) / np.diff(posterior.measured), 0, 1)
    inside = (passed > 0) & (passed < 1)
    sides = np.vstack([np.floor(passed), np.ceil(passed)])
    forecasts, weights = [], []
    for explanation in explanations:
        forecasts.append(posterior.next_run(explanation, sides))
        chance_passed = (passed * inside)[:, list(explanation.gaps)].sum(axis=1)
        weights += [explanation.probability * (1 - chance_passed), explanation.probability * chance_passed]
    mean, deviation = (np.reshape(part, (-1, len(commits))) for part in zip(*forecasts, strict=True))
    weight = np.array(weights) / np.sum(weights, axis=0)
    # Axes: outcome, the explanation that is true, the explanation that is judged, commit.
    outcomes = mean + deviation * OUTCOMES[:, None, None]
    surprise = (outcomes[:, :, None] - mean) / deviation
    density = (1 + surprise**2 / TAILS) ** (-(TAILS + 1) / 2) / deviation
    evidence = np.log(np.einsum("ottc->otc", density) / np.einsum("otjc,jc->otc", density, weight).clip(1e-300))
    return np.einsum("o,tc,otc->c", OUTCOME_SHARES, weight, evidence)
