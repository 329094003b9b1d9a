"""What reruns say of alerts. They belong to the app above, which answers these signals."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.dispatch import Signal

from alerts.models import Alert, Summary

verdicts_wanted = Signal()  # With `alert_ids`. Gives phrases by alert id.
deadline_wanted = Signal()  # With `summary`. Gives a time, or None.


def load_verdicts(alerts: Iterable[Alert]) -> dict[int, str]:
    """Such as "confirmed, +8.1% [7.2, 9.0], culprit 1a2b3c4d5e", for the alerts that were rerun."""
    answers: list[Any] = verdicts_wanted.send(Alert, alert_ids=[alert.id for alert in alerts])
    return {id: phrase for _, phrases in answers for id, phrase in phrases.items()}


def verdict_awaited_until(summary: Summary) -> datetime | None:
    """While a verdict is on its way, the time after which a notice goes without it."""
    answers: list[Any] = deadline_wanted.send(Summary, summary=summary)
    return max((time for _, time in answers if time), default=None)
