import itertools
from collections import Counter

import numpy as np
import pytest

from abtests.stats import culprit_posterior as model


def exact_posterior(commits, values, machines):
    """Lists every set of up to two effects, and weighs it from its full covariance matrix."""
    count, measured = len(values), np.unique(commits)
    turn, together = np.arange(count), machines[:, None] == machines
    effects = [
        (model.STEP, commits > low, (high - low) / np.ptp(commits)) for low, high in itertools.pairwise(measured)
    ]
    effects += [(model.OUTLIER, turn == run, 1) for run in turn]
    effects += [(model.SHIFT, (turn >= run) & together[run], 1) for run in turn]
    age = (together & (turn[:, None] > turn)).sum(axis=1)
    levels = (machines[:, None] == np.unique(machines)) * 1.0
    contrasts = np.linalg.svd(levels)[0][:, levels.shape[1] :]
    freedom = contrasts.shape[1]
    floor = freedom * np.diff(np.unique(values)).min() ** 2 / 12
    shares = Counter()
    for chosen in itertools.chain(*(itertools.combinations(range(len(effects)), size) for size in range(3))):
        prior, seen = 1.0, Counter()
        for kind, _, width in (effects[index] for index in chosen):
            if kind == model.STEP:
                prior *= width * (model.FURTHER_STEP_ODDS * 2 if seen[kind] else model.FIRST_STEP_ODDS)
            else:
                events, others = model.OUTLIER_RATE if kind == model.OUTLIER else model.SHIFT_RATE
                prior *= (events + seen[kind]) / (others + count - seen[kind] - 1)
            seen[kind] += 1
        for drift, *sizes in itertools.product(range(3), *[range(4)] * len(chosen)):
            covariance = np.eye(count) + model.DRIFTS[drift] * np.minimum.outer(age, age) * together
            weight = prior * model.DRIFT_SHARES[drift]
            for index, size in zip(chosen, sizes, strict=True):
                kind, column, _ = effects[index]
                covariance += model.VARIANCES[size] * np.outer(column, column)
                weight *= model.SHARES[kind, size]
            covariance, data = contrasts.T @ covariance @ contrasts, contrasts.T @ values
            squares = data @ np.linalg.solve(covariance, data) + floor
            gaps = tuple(index for index in chosen if effects[index][0] == model.STEP)
            shares[gaps] += weight * np.linalg.det(covariance) ** -0.5 * squares ** (-freedom / 2)
    return {gaps: share / shares.total() for gaps, share in shares.items()}


def test_the_beam_agrees_with_listing_every_explanation(monkeypatch):
    monkeypatch.setattr(model, "MAX_EFFECTS", 2)
    commits = np.array([0, 9, 0, 9, 4, 0, 9, 4, 6])
    values = np.array([10.2, 13.1, 9.5, 12.4, 11.3, 20.6, 23.9, 21.5, 22.8])
    machines = np.array([1, 1, 1, 1, 1, 0, 0, 0, 0])
    exact = exact_posterior(commits, values, machines)
    found = {each.gaps: each.probability for each in model.Posterior(commits, values, machines).explanations}
    assert max(exact.values()) < 0.9
    assert found == pytest.approx(exact, abs=0.005)
