"""Judges commits that were measured once or a few times, with the noise that each series has shown before."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from abtests.stats.noise import DEGREES_PER_JUMP, Noise, at, count, padded, stray_limits, usual_noise
from abtests.stats.student import critical_t, two_sided_p
from abtests.stats.verdicts import ALPHA, Verdict, holm
from alerts.detection.model import Threshold
from alerts.detection.profiles import FEWEST
from alerts.detection.thresholds import ROUNDING, least, raised_for_noise
from ingest.arrays import Flags, Floats, Ints, finite_or_none

PUSHES = 64  # Measured ones, up to the base, that tell the noise.
EARLIER_RUNS = 7  # That may steady the base.
STEADY = 2.5  # Standard errors by which the base's level may seem to have moved among them.
STRAY = 5  # Standard deviations. The t-test already allows for what lies nearer.
BY_LUCK = 0.02  # The chance that normal noise makes any row worse or better. A check runs on every push.
SAME_JOB_DEGREES = 4
NOTHING = np.empty(0)

# Why a result is inconclusive.
Doubt = Literal["", "unknown noise", "noise", "lone run", "odd base", "rounding"]


class Sides(NamedTuple):
    """One series' runs on one machine model. Neither side is empty."""

    base: Sequence[float]
    new: Sequence[float]
    lower_is_better: bool = True
    threshold: Threshold = Threshold()
    past: Floats = NOTHING  # Its runs around the base, a model at a time, with NaN between models.
    pushes: Floats | Ints = NOTHING  # A number for the push of each, which all series share.
    earlier: Floats = NOTHING  # The runs just before the base's, oldest first.
    later: float = math.nan  # The run just after them.
    is_duration: bool = False  # Whole numbers are then rounded ones, and no exact counts.
    same_job: bool = False


class Judgement(NamedTuple):
    verdict: Verdict
    doubt: Doubt
    base: float  # Medians.
    new: float
    low: float | None  # The 95% interval of new - base.
    high: float | None
    p: float | None
    noise: float | None  # A standard deviation.
    threshold: Threshold


class _Side(NamedTuple):
    middle: Floats
    runs: Ints
    squares: Floats  # The sum of squared distances from the mean.
    gap: Floats  # From the median to the runs on either side of it.

    @classmethod
    def of(cls, table: Floats) -> "_Side":
        ordered, runs = np.sort(table, axis=1), count(table)
        below, above = at(ordered, (runs - 1) // 2), at(ordered, runs // 2)
        centred = table - below[:, None]
        squares = np.nansum(centred**2, axis=1) - np.nansum(centred, axis=1) ** 2 / runs
        return cls(below / 2 + above / 2, runs, np.maximum(squares, 0), above / 2 - below / 2)


@np.errstate(all="ignore")
def judge(rows: Sequence[Sides]) -> list[Judgement]:
    """Student's t on logarithms, or on the values where some are not positive. Verdicts allow for all the rows."""
    if not rows:
        return []
    base, new = padded([row.base for row in rows]), padded([row.new for row in rows])
    past, earlier = padded([row.past for row in rows], 5), padded([row.earlier for row in rows])
    every_run = np.hstack([base, new, past])
    is_log = ~np.any(every_run <= 0, axis=1)

    def scaled(table: Floats) -> Floats:
        return np.where(is_log[:, None], np.log(table), table)

    level, new_level = _Side.of(base).middle, _Side.of(new).middle
    before, after, jumps = _Side.of(scaled(base)), _Side.of(scaled(new)), np.diff(scaled(past), axis=1)
    origin, end, later = scaled(np.column_stack([level, new_level, [row.later for row in rows]])).T
    change, size, unit = end - origin, np.abs(new_level - level), np.where(is_log, level, 1)

    known = _without_job_noise(usual_noise(jumps), before, after, np.array([row.same_job for row in rows]))
    thresholds = _thresholds(rows, level, known.deviation * unit * (known.degrees >= DEGREES_PER_JUMP * (FEWEST - 1)))
    smallest = np.array([least(*pair) for pair in zip(thresholds, level.tolist(), strict=True)])
    noise = _with_reruns(known, before, after)
    variance = noise.deviation**2
    new_error = variance / after.runs + after.gap**2  # Two runs that disagree prove nothing, whatever their mean.
    error = np.sqrt(new_error + variance / before.runs + before.gap**2)
    margin, p = critical_t(noise.degrees, ALPHA) * error, two_sided_p(change, error, noise.degrees)
    low, high = (np.where(is_log, level * np.expm1(bound), bound) for bound in (change - margin, change + margin))

    # Where the level held, the runs before the base know it better than the base alone. The base must still agree.
    offsets = scaled(earlier) - origin[:, None]
    shift, runs, is_steady = _steadied(offsets, before.runs, noise.deviation)
    steadied_p = two_sided_p(change - shift, np.sqrt(new_error + variance / runs), noise.degrees)
    is_significant = holm(np.where(is_steady & (p < ALPHA), steadied_p, p), BY_LUCK)
    slack = ROUNDING * np.abs(level)
    is_large = (size > slack) & (size >= smallest - slack)

    # Does the change also show against the runs on either side of the base?
    holds_before, holds_after = (~(offset / change > 0.5) for offset in (offsets[:, -1], later - origin))
    is_lone_base = (before.runs == 1) & ~holds_before & (np.isnan(later) | ~holds_after)
    agreeing = np.count_nonzero((scaled(new) - origin[:, None]) / change[:, None] > 0.5, axis=1)
    is_outvoted = (agreeing < after.runs) & (agreeing < 3)  # Among hundreds of series, some stray twice in three runs.
    is_lone = (after.runs == 1) | is_outvoted | is_lone_base | ((before.runs == 1) & np.isnan(offsets[:, -1]))
    pushes = padded([row.pushes for row in rows], 5)[:, 1:]
    least_stray = np.maximum(np.where(is_log, np.log1p(smallest / unit), smallest), STRAY * known.deviation)
    limits = stray_limits(jumps, pushes, least_stray)
    is_whole = ~np.any(every_run > np.floor(every_run), axis=1) & [row.is_duration for row in rows]
    doubts = {
        "unknown noise": np.isnan(p),
        "noise": ~(is_significant & is_large),
        "odd base": is_lone_base & ~np.isnan(later),
        "rounding": is_whole & (size <= 1),
        "lone run": is_lone & (limits > 0) & (np.abs(change) <= limits + 2 * noise.deviation),
    }
    is_same = (low >= -smallest - slack) & (high <= smallest + slack)
    doubt = np.select(list(doubts.values()), list(doubts), "")
    is_worse = (change > 0) == [row.lower_is_better for row in rows]
    verdicts = np.select([(doubt == "") & is_worse, doubt == "", is_same], ["worse", "better", "same"], "inconclusive")
    columns = (
        verdicts.tolist(),
        np.where(is_same, "", doubt).tolist(),
        level.tolist(),
        new_level.tolist(),
        *map(finite_or_none, (low, high, p, noise.deviation * unit)),
        thresholds,
    )
    return list(map(Judgement._make, zip(*columns, strict=True)))


def _thresholds(rows: Sequence[Sides], levels: Floats, noises: Floats) -> list[Threshold]:
    amounts = zip(rows, levels.tolist(), noises.tolist(), strict=True)
    return [raised_for_noise(row.threshold, level, noise) for row, level, noise in amounts]


def _without_job_noise(known: Noise, before: _Side, after: _Side, same_job: Flags) -> Noise:
    """Runs of one job can be far steadier than the jobs of a history. Enough of them then speak for themselves."""
    own = _with_reruns(Noise(known.deviation, np.zeros_like(known.degrees)), before, after)
    applies = ~(same_job & (own.degrees >= SAME_JOB_DEGREES) & (own.deviation < known.deviation / 2))
    return Noise(known.deviation * applies, known.degrees * applies)


def _with_reruns(known: Noise, before: _Side, after: _Side) -> Noise:
    """NaN where nothing tells the noise."""
    degrees = known.degrees + before.runs + after.runs - 2
    return Noise(np.sqrt((known.degrees * known.deviation**2 + before.squares + after.squares) / degrees), degrees)


def _steadied(offsets: Floats, base_runs: Ints, deviation: Floats) -> tuple[Floats, Ints, Flags]:
    """The mean of the base and the runs before it, from the base; how many they are; and whether no step parts them."""
    older_sums, older_runs = np.nancumsum(offsets, axis=1), np.cumsum(~np.isnan(offsets), axis=1)
    total, runs = older_sums[:, -1:], older_runs[:, -1:] + base_runs[:, None]
    steps = older_sums / older_runs - (total - older_sums) / (runs - older_runs)
    errors = deviation[:, None] * np.sqrt(1 / older_runs + 1 / (runs - older_runs))
    return (total / runs)[:, 0], runs[:, 0], ~np.any(np.abs(steps) > STEADY * errors, axis=1)
