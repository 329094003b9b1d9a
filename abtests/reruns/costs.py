"""How many runs a rerun should take, and how much machine time."""

import math
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from django.db.models import Sum
from django.utils import timezone

from abtests.models import Autopilot, Rerun, Trial

REPEATS, MOST_REPEATS = 5, 50  # A retrigger's runs on either side.
LOOKS = (6, 12, 24)  # A comparison stops at the first of these numbers of pairs that settles it.
KEPT_TO_CONFIRM = 2 * LOOKS[0]  # Runs that a search leaves unspent.
RECENT_RUNS = 50


class Cost(NamedTuple):
    runs: int
    most_runs: int
    seconds_per_run: float | None  # With its share of the builds. None until the suite has run once.
    time_limit: int

    @property
    def seconds(self) -> float | None:
        return None if self.seconds_per_run is None else self.runs * self.seconds_per_run


def expected_runs(rerun: Rerun, ranges: int, unmeasured: int) -> int:
    if rerun.kind == Rerun.Kind.BACKFILL:
        runs = unmeasured + 2
    elif rerun.kind == Rerun.Kind.RETRIGGER:
        runs = 2 * rerun.repeats * ranges
    elif rerun.kind == Rerun.Kind.CULPRIT:
        halvings = math.ceil(math.log2(len(rerun.line) - 1))
        runs = (8 + 2 * halvings if halvings else 0) + KEPT_TO_CONFIRM
    else:
        runs = 2 * LOOKS[0] * ranges
    return min(runs, rerun.max_runs)


def cost_of(rerun: Rerun) -> Cost:
    assert rerun.suite
    recent = Trial.objects.filter(rerun__suite=rerun.suite, failure="").order_by("-id")[:RECENT_RUNS]
    seconds = list(recent.values_list("seconds", flat=True))
    is_fixed = rerun.kind == Rerun.Kind.RETRIGGER or (rerun.kind == Rerun.Kind.BACKFILL and rerun.is_traced)
    most = rerun.expected_runs if is_fixed else rerun.max_runs
    if rerun.kind in (Rerun.Kind.CONFIRM, Rerun.Kind.PULL_REQUEST):
        most = min(most, rerun.expected_runs * LOOKS[-1] // LOOKS[0])
    return Cost(rerun.expected_runs, most, fmean(seconds) if seconds else None, rerun.suite.time_limit)


def start_of_today() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)


def spent_today(project_id: int) -> float:
    """Autopilot's seconds of machine time since midnight, UTC."""
    trials = Trial.objects.filter(rerun__project=project_id, rerun__actor="", time__gte=start_of_today())
    return trials.aggregate(total=Sum("seconds"))["total"] or 0.0


def left_today(project_id: int) -> float:
    minutes = Autopilot.objects.filter(pk=project_id, enabled=True).values_list("daily_minutes", flat=True).first()
    return 60 * (minutes or 0) - spent_today(project_id)
