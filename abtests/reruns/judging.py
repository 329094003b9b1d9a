"""Turns pairs of runs into a verdict on each series."""

from collections.abc import Sequence
from statistics import median

from abtests.models import Evidence, Verdict
from abtests.reruns.readings import Readings
from abtests.stats.verdicts import Change, Rules, compare_paired

LEAST_PAIRS = 2
# A change of less than this share of an alert's size is not the change that the alert is about.
SHARE_OF_ALERT = 0.5
MOST_OF_ALERT = 0.75


def judge(evidence: Sequence[Evidence], pairs: Sequence[tuple[Readings, Readings]], looks: int) -> None:
    """Sets the figures and the verdict of each, in memory. The same growing pairs may be judged `looks` times."""
    values = [[(old.value(each.series), new.value(each.series)) for old, new in pairs] for each in evidence]
    whole = [[(old, new) for old, new in row if old is not None and new is not None] for row in values]
    before, after = [[old for old, _ in row] for row in whole], [[new for _, new in row] for row in whole]
    changes = compare_paired(before, after, [each.lower_is_better for each in evidence], Rules(looks=looks))
    for each, change, old, new in zip(evidence, changes, before, after, strict=True):
        each.pairs, each.percent, each.low, each.high, each.p = change[1:6]
        each.before, each.after = (median(old), median(new)) if old else (None, None)
        each.verdict = _verdict(each, change) if len(old) >= LEAST_PAIRS else Verdict.CANNOT_TELL


def _verdict(evidence: Evidence, change: Change) -> Verdict:
    assert evidence.before is not None and evidence.after is not None
    rose = evidence.after > evidence.before if change.percent is None else change.percent > 0
    # A change from zero has no percentage, and passes any threshold.
    size = float("inf") if change.percent is None else abs(change.percent)
    bounds = None if change.low is None or change.high is None else (change.low, change.high)
    if evidence.expected is None:
        if change.significant and size >= evidence.threshold:
            return Verdict.WORSE if rose == evidence.lower_is_better else Verdict.BETTER
        return Verdict.SAME if bounds and max(map(abs, bounds)) <= evidence.threshold else Verdict.CANNOT_TELL
    # An alert just above its threshold is still confirmed by an estimate just below it.
    least = SHARE_OF_ALERT * abs(evidence.expected)
    if change.significant and rose == (evidence.expected > 0) and size >= min(evidence.threshold, least):
        return Verdict.CONFIRMED
    if not bounds:
        return Verdict.CANNOT_TELL
    nearest, furthest = bounds if evidence.expected > 0 else (-bounds[1], -bounds[0])
    # Other hardware may show a real change at a smaller size, so one that begins to show is given more pairs.
    if furthest < least and (nearest <= 0 or furthest < evidence.threshold):
        return Verdict.CLEARED if evidence.is_part else Verdict.NOT_REPRODUCED
    return Verdict.CANNOT_TELL


def explains_alert(evidence: Evidence) -> bool:
    """Whether so little of the alert is left over that no other commit need be looked for."""
    if evidence.verdict != Verdict.CONFIRMED or evidence.expected is None:
        return False
    return evidence.percent is None or abs(evidence.percent) >= MOST_OF_ALERT * abs(evidence.expected)
