"""What this app does when something happens in it, or in the apps below."""

from datetime import datetime
from typing import Any

from django.db.models import F
from django.dispatch import receiver

from abtests import tasks
from abtests.models import Evidence
from abtests.reruns.autopilot import verdict_deadline
from abtests.reruns.wording import verdict_text
from abtests.signals import rerun_asked, rerun_ended
from alerts.models import Summary
from alerts.proofs import deadline_wanted, verdicts_wanted
from ingest.formats import units
from ingest.models import Series
from ingest.signals import series_merging


@receiver(rerun_asked)
def wake_conductor(**_: Any) -> None:
    tasks.reruns.wake()


@receiver(rerun_ended)
def wake_autopilot(**_: Any) -> None:
    tasks.autopilot.wake()


@receiver(rerun_ended)
def wake_publishing(**_: Any) -> None:
    tasks.publishing.wake()


@receiver(verdicts_wanted)
def tell_verdicts(alert_ids: list[int], **_: Any) -> dict[int | None, str]:
    return {
        each.alert_id: verdict_text(each) for each in Evidence.objects.filter(alert__any=alert_ids, is_current=True)
    }


@receiver(deadline_wanted)
def tell_deadline(summary: Summary, **_: Any) -> datetime | None:
    return verdict_deadline(summary)


@receiver(series_merging)
def move_evidence(old: Series, heir: Series, **_: Any) -> None:
    factor = units.factor(old.unit, heir.unit)
    old.evidence.update(series=heir, before=F("before") * factor, after=F("after") * factor)
