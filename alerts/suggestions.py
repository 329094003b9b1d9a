"""Suggests a higher threshold for a test whose alerts are mostly invalid."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet

from alerts.detection import Threshold
from alerts.log import log
from alerts.models import Alert, AlertStatus, DismissedEvidence, Rule, Standing
from alerts.rules import save_rule
from alerts.series_list import branch_ids, project_series, states_of
from ingest.errors import InputError
from ingest.models import Project, Series

FEWEST_INVALID = 3
COST_OF_A_REAL_ALERT = 2  # In invalid alerts. Missing a regression is worse than dismissing noise.
FREAK_FACTOR = 3  # One invalid alert far above the usual ones must not blind the test.
HEADROOM = 1.1
REAL = Q(status__in=[AlertStatus.ACKNOWLEDGED, AlertStatus.REASSIGNED, AlertStatus.DOWNSTREAM], is_recovery=False)
INVALID = Q(status=AlertStatus.INVALID)
TEST = ("series__name", "series__metric", "series__platform")


class Evidence(NamedTuple):
    """As much of an alert as a suggestion needs. Models would take ten times as long to load."""

    id: int
    series_id: int
    size: float
    before: float
    after: float
    is_invalid: bool
    is_real: bool
    is_dismissed: bool

    def is_under(self, threshold: Threshold) -> bool:
        if threshold.kind == "percent":
            return self.before != 0 and self.size < threshold.amount
        return threshold.kind == "off" or abs(self.after - self.before) < threshold.amount


@dataclass(frozen=True)
class Suggestion:
    """For one benchmark, metric and platform, on every branch."""

    series: Series  # The one with its oldest invalid alert, which stands for them all.
    current: Threshold
    percent: float
    alerts: list[Evidence]

    @cached_property
    def removed(self) -> list[Evidence]:
        threshold = Threshold(self.percent)
        return [alert for alert in self.alerts if alert.is_under(threshold)]

    @property
    def kept(self) -> list[Evidence]:
        threshold = Threshold(self.percent)
        return [alert for alert in self.alerts if not alert.is_under(threshold)]

    @property
    def invalid(self) -> int:
        return sum(alert.is_invalid for alert in self.alerts)

    @property
    def judged(self) -> int:
        return sum(alert.is_invalid or alert.is_real for alert in self.alerts)

    @property
    def invalid_removed(self) -> int:
        return sum(alert.is_invalid for alert in self.removed)

    @property
    def real_removed(self) -> int:
        return sum(alert.is_real for alert in self.removed)


def suggestions(project: Project, names: Sequence[str] | None = None) -> list[Suggestion]:
    """Those that remove the most invalid alerts come first. `names` narrows them to some benchmarks."""
    alerts = Alert.objects.live().filter(standing=Standing.DETECTED)
    invalid = alerts.filter(INVALID, series__branch__any=branch_ids(project), dismissal=None)
    if names is not None:
        invalid = invalid.filter(series__name__any=names)
    counts = invalid.values(*TEST).annotate(count=Count("id"))
    noisy = set(counts.filter(count__gte=FEWEST_INVALID).values_list(*TEST))
    if not noisy:
        return []
    named = project_series(project).filter(name__any={test[0] for test in noisy})
    states = {
        state.series.id: state for state in states_of(project, (each for each in named if _test_of(each) in noisy))
    }
    by_test = defaultdict(list)
    for alert in _evidence(alerts.filter(series__any=states)):
        series, _, threshold, _ = states[alert.series_id]
        # The analysis after a new rule may still be owed. A threshold for noise holds only for the latest points.
        if threshold.source == "noise" or not alert.is_under(threshold):
            by_test[_test_of(series)].append(alert)
    found = []
    for evidence in by_test.values():
        if percent := choose_percent(evidence):
            series, _, current, _ = states[next(alert.series_id for alert in evidence if alert.is_invalid)]
            if current.kind != "percent" or percent > current.amount:
                found.append(Suggestion(series, current, percent, evidence))
    return sorted(found, key=lambda each: (-each.invalid_removed, each.series.id))


def _test_of(series: Series) -> tuple[str, str, str]:
    return series.name, series.metric, series.platform


def _evidence(alerts: QuerySet[Alert]) -> list[Evidence]:
    rows = alerts.annotate(invalid=INVALID, real=REAL, dismissed=Q(dismissal__isnull=False)).order_by("id")
    columns = ("id", "series_id", "size", "before", "after", "invalid", "real", "dismissed")
    return [Evidence(*row) for row in rows.values_list(*columns)]


def choose_percent(alerts: Sequence[Evidence]) -> float | None:
    """A round threshold that removes many invalid alerts and few real ones, or None if none would help."""
    invalid = [alert for alert in alerts if alert.is_invalid]
    is_mostly_invalid = len(invalid) > sum(alert.is_real for alert in alerts)
    if not is_mostly_invalid or sum(not alert.is_dismissed for alert in invalid) < FEWEST_INVALID:
        return None
    noise = sorted(alert.size for alert in invalid if alert.before and alert.size)  # No percentage stops a move from 0.
    real = sorted(alert.size for alert in alerts if alert.is_real and alert.before)
    best, best_gain, freak = None, 0, FREAK_FACTOR * median(noise or [0])
    for count, size in enumerate(noise, 1):
        gain = count - COST_OF_A_REAL_ALERT * bisect_right(real, size)
        if size <= freak and gain > best_gain:
            best, best_gain = size, gain
    return best and _round_above(best, min((each for each in real if each > best), default=math.inf))


def _round_above(size: float, ceiling: float) -> float:
    """A number of few digits, a little above `size` and below `ceiling`."""
    wanted = min(size * HEADROOM, (size + ceiling) / 2)
    for digits in range(1, 6):
        places = digits - math.floor(math.log10(wanted))
        if (rounded := round(math.ceil(wanted * 10**places) / 10**places, places)) < ceiling:
            return rounded
    return wanted


def find_suggestion(project: Project, series_id: int) -> Suggestion:
    if series := Series.objects.filter(branch__project=project, id=series_id).first():
        for each in suggestions(project, [series.name]):
            if _test_of(each.series) == _test_of(series):
                return each
    raise InputError("series: no threshold is suggested for it now. Someone else may have been quicker.")


def apply_suggestion(project: Project, actor: str, series_id: int, percent: float | None = None) -> Rule:
    """Adds a rule, and deleting that takes it back. `percent` is the threshold that the sheriff was shown."""
    with project.locked():
        suggestion = find_suggestion(project, series_id)
        if percent not in (None, suggestion.percent):
            raise InputError(f"percent: the suggestion is now {suggestion.percent:g}%. Look at its preview again.")
        name, metric, platform = _test_of(suggestion.series)
        rule = Rule(project=project, name=name, metric=metric, platform=platform, exact=True, suggested=True)
        rule.kind, rule.amount = Rule.Kind.PERCENT, suggestion.percent
        save_rule(rule, actor)
        return rule


def dismiss_suggestion(project: Project, actor: str, series_id: int) -> None:
    with project.locked():
        suggestion = find_suggestion(project, series_id)
        new = [alert.id for alert in suggestion.alerts if alert.is_invalid and not alert.is_dismissed]
        DismissedEvidence.objects.bulk_create(DismissedEvidence(alert_id=id) for id in new)
        log(project, actor, f"turned down a threshold of {suggestion.percent:g}% for {suggestion.series}")
