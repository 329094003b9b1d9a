"""What a replay cost and caught, against the regressions that the detector finds in the full history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from abtests.scheduling.replay import Account, Source, span_of
from alerts.detection import detect


class Regression(NamedTuple):
    push: int  # The likeliest one.
    span: tuple[int, int]
    is_drift: bool

    def is_held_by(self, span: tuple[int, int]) -> bool:
        """A drift has no one push, so any part of it will do."""
        return self.overlaps(span) if self.is_drift else span[0] < self.push <= span[1]

    def overlaps(self, span: tuple[int, int]) -> bool:
        return span[0] < self.span[1] and self.span[0] < span[1]


@dataclass(frozen=True)
class Score:
    strategy: str
    runs: int  # With the backfills.
    backfill_runs: int
    possible_runs: int
    hours: float | None  # Of the tasks whose duration is known.
    regressions: int
    caught: int
    missed: int
    median_delay: float | None  # In pushes, over those that were caught.
    p90_delay: float | None
    regressions_per_hour: float | None  # Caught by those same tasks.
    false_alerts: int  # Standing at the end, where the full history has no regression.
    error_count: int
    first_error: str


def find_regressions(sources: Sequence[Source], detector: str) -> list[list[list[Regression]]]:
    """By task and series."""
    detections = iter(detect([history for source in sources for history in source.histories], detector))
    return [
        [
            [
                Regression(int(history.pushes[change.likeliest]), span_of(history, change), change.kind == "drift")
                for change in next(detections).changes
                if change.is_regression
            ]
            for history in source.histories
        ]
        for source in sources
    ]


def score(
    name: str,
    accounts: Sequence[Account],
    regressions: list[list[list[Regression]]],
    start: int,
    errors: int,
    first_error: str,
) -> Score:
    delays: list[int] = []
    total = false_alerts = timed_catches = 0
    for account, of_task in zip(accounts, regressions, strict=True):
        for measured, real in zip(account.series, of_task, strict=True):
            for regression in (each for each in real if each.push >= start):
                total += 1
                if times := [now for span, now in measured.alerted.items() if regression.is_held_by(span)]:
                    delays.append(max(0, min(times) - regression.push))
                    timed_catches += bool(account.source.track.minutes)
            standing = (span for span in measured.ranges if span[1] >= start)
            false_alerts += sum(not any(each.overlaps(span) for each in real) for span in standing)
    spent = [account.runs * minutes / 60 for account in accounts if (minutes := account.source.track.minutes)]
    hours = sum(spent) if spent else None
    return Score(
        strategy=name,
        runs=sum(account.runs for account in accounts),
        backfill_runs=sum(account.backfilled for account in accounts),
        possible_runs=sum(runs for each in accounts for push, runs in each.source.runs.items() if push >= start),
        hours=hours,
        regressions=total,
        caught=len(delays),
        missed=total - len(delays),
        median_delay=float(np.median(delays)) if delays else None,
        p90_delay=float(np.percentile(delays, 90, method="higher")) if delays else None,
        regressions_per_hour=timed_catches / hours if hours else None,
        false_alerts=false_alerts,
        error_count=errors,
        first_error=first_error,
    )
