"""Weighs the explanations of a culprit search's runs. The search that uses them is in culprit.py.

A run's value is the sum of its machine's level, which wanders from run to run, the steps at commits up to its own,
and noise. An explanation is a set of effects: steps, single outliers and sudden shifts of a machine. Levels, the size
of each effect and the noise are unknown, and are integrated out exactly. There are too many sets to list, so they
are grown one effect at a time from the most probable.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from ingest.arrays import Floats, Ints

Effect = tuple[int, int]  # Its column, and an index into VARIANCES.

STEP, OUTLIER, SHIFT = range(3)
# The prior of an effect's size is a mixture of normals: these variances, in units of the noise's, with these shares.
VARIANCES = np.array([3.0, 12.0, 100.0, 3000.0]) ** 2
SHARES = np.array([[0.6, 0.28, 0.1, 0.02], [0.1, 0.8, 0.09, 0.01], [0.6, 0.37, 0.029, 0.001]])
# The variance that a machine's level gains per run, in the same unit, and its prior.
DRIFTS, DRIFT_SHARES = (0.0, 0.08, 1.0), (0.7, 0.22, 0.08)
FIRST_STEP_ODDS, FURTHER_STEP_ODDS = 1.0, 0.12
# Beta priors (events, other runs), so that a machine that has had outliers is expected to have more.
OUTLIER_RATE, SHIFT_RATE = (0.5, 15.0), (0.2, 40.0)

BEAM, NARROW_BEAM, BEAM_PER_STEP_SET = 96, 16, 12
CANDIDATES = 1500
NEGLIGIBLE = 11.0  # In log probability.
MAX_EFFECTS, MOST_OUTLIERS = 100, 0.5


class Explanation(NamedTuple):
    """A set of steps. Its probability sums over everything else; the other fields are its likeliest form."""

    gaps: tuple[int, ...]  # Gap g lies between the g-th measured commit and the next.
    probability: float
    drift: int
    effects: Ints
    variances: Floats


class Forecast(NamedTuple):
    mean: Floats
    deviation: Floats


class _Level(NamedTuple):
    """All the sets of equally many effects that were weighed. The fields but `scores` are as in _Beam."""

    scores: Floats  # Log probabilities, up to a constant.
    step_key: Ints
    drift: Ints
    effects: Ints
    sizes: Ints


@dataclass(frozen=True)
class _Beam:
    """Sets of equally many effects, a row each, with the part of the regression that they leave unexplained."""

    drift: Ints
    effects: Ints
    sizes: Ints  # Indexes into VARIANCES.
    key: Ints  # Sums of random numbers, which tell sets apart whatever order they grew in.
    step_key: Ints
    weight: Floats  # The log probability, but for the term of `squares`.
    squares: Floats
    factor: Floats  # Rows of a Cholesky factor, one per effect.
    norm: Floats  # Per possible effect, its squared length and its product with the values.
    overlap: Floats


class Posterior:
    """Given runs in the order that they were made: each one's commit, value and machine, as numbers."""

    def __init__(self, commits: Ints, values: Floats, machines: Ints) -> None:
        self.measured, place = np.unique(commits, return_inverse=True)
        self.gaps, self.runs = len(self.measured) - 1, len(values)
        self.freedom = self.runs - len(np.unique(machines))
        # One more row stands for the next run, on the latest machine.
        machines, order = np.append(machines, machines[-1]), np.arange(self.runs + 1)
        together = machines[:, None] == machines
        steps = np.append(place, 0)[:, None] > np.arange(self.gaps)
        columns = np.hstack([steps, np.eye(self.runs + 1, self.runs), (together & (order[:, None] >= order))[:, :-1]])
        self.kinds = np.repeat([STEP, OUTLIER, SHIFT], [self.gaps, self.runs, self.runs])
        data = np.column_stack([columns, np.append(values - np.median(values), 0)])
        without_level = [_without_level(data, machines, drift) for drift in DRIFTS]
        self.products, self.next_row, self.next_variance, self.log_scale = map(
            np.array, zip(*without_level, strict=True)
        )
        # Equal values mean a coarse clock or a count, and not that the noise is nil: rounding could hide this much.
        resolution = np.diff(np.unique(values)).min(initial=np.ptp(values) or 1.0)
        self.least_squares = self.freedom * max(resolution, np.ptp(values) * 1e-5) ** 2 / 12
        self.explanations = self._explain()
        # On the way to many outliers the beam loses the leader's rivals, which would pass for certainty.
        if len(glaring := self._glaring_outliers(self.explanations[0])) >= 3:
            self.explanations = self._explain(given=glaring)

    def next_run(self, explanation: Explanation, steps_taken: Floats) -> Forecast:
        """The next value, up to a constant. `steps_taken` has a row per commit: 1 for each gap that it lies after."""
        rows = np.tile(self.next_row[explanation.drift], (len(steps_taken), 1))
        rows[:, : self.gaps] += steps_taken
        mean, variance, noise = self._combine(explanation, rows[:, explanation.effects])
        return Forecast(mean - rows[:, -1], np.sqrt(noise * (variance + self.next_variance[explanation.drift])))

    def change(self, explanation: Explanation, first_gap: int, last_gap: int) -> tuple[float, float, float]:
        """The sum of the steps in these gaps, its standard error, and the noise of one run."""
        inside = (explanation.effects >= first_gap) & (explanation.effects <= last_gap)
        mean, variance, noise = self._combine(explanation, inside[None].astype(float))
        return float(mean[0]), float(np.sqrt(noise * variance[0])), float(np.sqrt(noise))

    def step_sizes(self, explanation: Explanation) -> Floats:
        return self._combine(explanation, np.equal.outer(explanation.gaps, explanation.effects).astype(float))[0]

    def _combine(self, explanation: Explanation, rows: Floats) -> tuple[Floats, Floats, float]:
        """Means and relative variances of weighted sums of the effects, and the noise's variance."""
        products, effects = self.products[explanation.drift], explanation.effects
        covariance = np.linalg.inv(products[effects[:, None], effects] + np.diag(1 / explanation.variances))
        sizes = covariance @ products[effects, -1]
        squares = max(products[-1, -1] - sizes @ products[effects, -1], 0) + self.least_squares
        return rows @ sizes, ((rows @ covariance) * rows).sum(axis=1), squares / self.freedom

    def _glaring_outliers(self, explanation: Explanation) -> list[Effect]:
        """Those that no step, wherever it is, could account for."""
        sizes, _, noise = self._combine(explanation, np.eye(len(explanation.effects)))
        kinds = self.kinds[explanation.effects]
        is_glaring = np.abs(sizes) > np.abs(sizes[kinds == STEP]).sum() + 4 * np.sqrt(noise)
        effects = zip(explanation.effects, VARIANCES.searchsorted(explanation.variances), strict=True)
        return list(compress(effects, is_glaring & (kinds == OUTLIER)))

    def _explain(self, given: Sequence[Effect] = ()) -> list[Explanation]:
        """The probable explanations among those that have the `given` effects."""
        keys = np.random.default_rng(0).integers(1, 2**56, (len(self.kinds), len(VARIANCES)))
        none = np.zeros((len(DRIFTS), 0), dtype=np.int64)
        drifts = np.arange(len(DRIFTS))
        beam = _Beam(
            *(drifts, none, none, drifts, drifts * 0),
            weight=np.log(DRIFT_SHARES) + self.log_scale,
            squares=self.products[:, -1, -1],
            factor=np.zeros((len(DRIFTS), 0, len(self.kinds))),
            norm=np.einsum("dcc->dc", self.products)[:, :-1],
            overlap=self.products[:, :-1, -1],
        )
        for effect in given:
            beam, _ = self._grow(beam, keys, len(DRIFTS), only=effect)
        scores = self._score(beam.weight, beam.squares)
        levels = [_Level(scores, beam.step_key, beam.drift, beam.effects, beam.sizes)]
        best = scores.max()
        for depth in range(len(given), min(MAX_EFFECTS, self.freedom + 1)):
            # Outliers mask each other: all of them together can explain the runs well, where any few do not.
            # So a narrow beam goes on past the point where more effects look hopeless.
            is_hopeless = levels[-1].scores.max() < best - NEGLIGIBLE * 0.7
            if is_hopeless and depth > max(len(given) + 3, self.runs * MOST_OUTLIERS):
                break
            beam, found = self._grow(beam, keys, NARROW_BEAM if is_hopeless else BEAM)
            levels.append(found)
            best = max(best, found.scores.max())
        return self._by_steps(levels, best)

    def _score(self, weight: Floats, squares: Floats) -> Floats:
        return weight - self.freedom / 2 * np.log(np.maximum(squares, 0) + self.least_squares)

    def _prior_odds(self, effects: Ints) -> Floats:
        """For each set, the log odds of each further effect."""
        steps, outliers, shifts = ((self.kinds[effects] == kind).sum(axis=1) for kind in (STEP, OUTLIER, SHIFT))
        odds = [np.where(steps, FURTHER_STEP_ODDS * (steps + 1), FIRST_STEP_ODDS)]
        for count, (events, others) in ((outliers, OUTLIER_RATE), (shifts, SHIFT_RATE)):
            odds.append((events + count) / (others + self.runs - count - 1))
        by_effect = np.log(odds).T[:, self.kinds]
        by_effect[:, : self.gaps] += np.log(np.diff(self.measured) / np.ptp(self.measured))
        np.put_along_axis(by_effect, effects, -np.inf, axis=1)
        return by_effect

    def _grow(self, beam: _Beam, keys: Ints, width: int, only: Effect | None = None) -> tuple[_Beam, _Level]:
        """The probable sets of one more effect: those to grow further, and all of them, best first."""
        spread = 1 + np.maximum(beam.norm, 0)[:, :, None] * VARIANCES
        squares = beam.squares[:, None, None] - beam.overlap[:, :, None] ** 2 * VARIANCES / spread
        prior = beam.weight[:, None] + self._prior_odds(beam.effects)
        weight = prior[:, :, None] + np.log(SHARES)[self.kinds] - np.log(spread) / 2
        scores = self._score(weight, squares).ravel()
        if only is None:
            chosen = np.flatnonzero(scores > scores.max() - 2 * NEGLIGIBLE)
        else:
            chosen = np.ravel_multi_index((np.arange(len(weight)), *only), weight.shape)
        if len(chosen) > CANDIDATES:
            chosen = chosen[np.argpartition(-scores[chosen], CANDIDATES)[:CANDIDATES]]
        parent, effect, size = np.unravel_index(chosen, weight.shape)
        key, distinct = np.unique(beam.key[parent] + keys[effect, size], return_index=True)
        order = np.argsort(-scores[chosen[distinct]])
        key, chosen = key[order], chosen[distinct[order]]
        parent, effect, size = np.unravel_index(chosen, weight.shape)
        step_key = beam.step_key[parent] + keys[effect, 0] * (effect < self.gaps)
        effects, sizes = np.column_stack([beam.effects[parent], effect]), np.column_stack([beam.sizes[parent], size])
        found = _Level(scores[chosen], step_key, beam.drift[parent], effects, sizes)

        # Without a share for each set of steps, variants of the leader would crowd out its rivals.
        kept = np.flatnonzero(_rank_among_equals(step_key) < BEAM_PER_STEP_SET)[:width]
        parent, effect, size = parent[kept], effect[kept], size[kept]
        pivot = np.sqrt(spread[parent, effect, size] / VARIANCES[size])[:, None]
        factor = beam.factor[parent]
        explained = np.einsum("se,sec->sc", beam.factor[parent, :, effect], factor)
        row = (self.products[beam.drift[parent], effect, :-1] - explained) / pivot
        grown = _Beam(
            *(beam.drift[parent], effects[kept], sizes[kept], key[kept], step_key[kept]),
            weight=weight[parent, effect, size],
            squares=squares[parent, effect, size],
            factor=np.concatenate([factor, row[:, None]], axis=1),
            norm=beam.norm[parent] - row**2,
            overlap=beam.overlap[parent] - row * beam.overlap[parent, effect][:, None] / pivot,
        )
        return grown, found

    def _by_steps(self, levels: list[_Level], best: float) -> list[Explanation]:
        scores = np.concatenate([level.scores for level in levels])
        step_keys = np.concatenate([level.step_key for level in levels])
        starts = np.cumsum([0] + [len(level.scores) for level in levels])
        order = np.argsort(-scores)
        _, leaders, groups = np.unique(step_keys[order], return_index=True, return_inverse=True)
        shares = np.bincount(groups, np.exp(scores[order] - best))
        shares = shares / shares.sum()
        explanations = []
        for group in np.argsort(-shares)[: np.count_nonzero(shares > np.exp(-NEGLIGIBLE))]:
            leader = order[leaders[group]]
            depth = int(starts.searchsorted(leader, side="right")) - 1
            level, row = levels[depth], leader - starts[depth]
            drift, effects, sizes = level.drift[row], level.effects[row], level.sizes[row]
            gaps = tuple(sorted(effect for effect in effects.tolist() if effect < self.gaps))
            explanations.append(Explanation(gaps, float(shares[group]), int(drift), effects, VARIANCES[sizes]))
        return explanations


def _without_level(data: Floats, machines: Ints, drift: float) -> tuple[Floats, Floats, float, float]:
    """Takes each machine's wandering level out of `data`, whose last row is the next run.

    Gives the products of the other rows' columns, the last row less its forecast, that forecast's variance, and the
    log of the likelihood's constant. Differences between a machine's successive runs do not depend on its level.
    """
    order = np.argsort(machines, kind="stable")
    follows = machines[order[1:]] == machines[order[:-1]]
    later, earlier = order[1:][follows], order[:-1][follows]
    later, earlier = np.sort(later), earlier[np.argsort(later)]
    shared_run = later[:, None] == earlier
    factor = np.linalg.cholesky((2 + drift) * np.eye(len(later)) - shared_run - shared_run.T)
    white = np.linalg.solve(factor, data[later] - data[earlier])
    scales = np.diag(factor)
    return white[:-1].T @ white[:-1], white[-1] * scales[-1], scales[-1] ** 2, -np.log(scales[:-1]).sum()


def _rank_among_equals(keys: Ints) -> Ints:
    order = np.argsort(keys, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return ranks
