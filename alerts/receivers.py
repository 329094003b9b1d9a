"""What this app does when something happens in `ingest`."""

from typing import Any

from django.db.models import F
from django.dispatch import receiver

from alerts import tasks
from ingest.formats import units
from ingest.models import Series
from ingest.signals import analysis_owed, series_merging


@receiver(analysis_owed)
def wake_analysis(**_: Any) -> None:
    tasks.analysis.wake()


@receiver(series_merging)
def move_alerts(old: Series, heir: Series, **_: Any) -> None:
    """A renamed benchmark keeps its triage."""
    factor = units.factor(old.unit, heir.unit)
    amounts = {name: F(name) * factor for name in ("before", "after", "low", "high", "noise")}
    old.alerts.update(series=heir, **amounts)
