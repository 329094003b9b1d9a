"""Hands a finished rerun's evidence to the alerts. It narrows them, and never changes their status."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from abtests.models import Evidence, Rerun, Verdict
from abtests.reruns import stopping
from abtests.reruns.joining import join_series
from abtests.reruns.judging import explains_alert
from abtests.reruns.session import Session
from abtests.reruns.wording import verdict_text
from alerts.models import Alert
from alerts.triage.placing import move_alerts
from ingest.errors import InputError

DECISIVE = (Verdict.CONFIRMED, Verdict.NOT_REPRODUCED, Verdict.SEVERAL)


def conclude(session: Session) -> None:
    rerun, evidence = session.rerun, session.evidence
    if session.runs and all(each.verdict == Verdict.CANNOT_TELL and each.before is None for each in evidence):
        stopping.fail(rerun, evidence[0].reason)
        return
    with rerun.project.locked():
        rerun.refresh_from_db(fields=["due", "job_url"])
        if rerun.due is None:
            return
        Rerun.objects.filter(id=rerun.id).update(outcome=join_series(session))
        _make_current(evidence)
        _pin_to_culprits(rerun, evidence)
        stopping.end(
            rerun, Rerun.State.DONE, "", f"finished {rerun}: {evidence[0].series}: {verdict_text(evidence[0])}"
        )


def _make_current(evidence: Sequence[Evidence]) -> None:
    """The newest is shown with the alert, unless it says nothing and an older one does."""
    about_alerts = [each for each in evidence if each.alert_id]
    current = Evidence.objects.filter(alert__any=[each.alert_id for each in about_alerts], is_current=True)
    decided = set(current.filter(verdict__in=DECISIVE).values_list("alert", flat=True))
    newer = [each for each in about_alerts if each.verdict in DECISIVE or each.alert_id not in decided]
    current.filter(alert__any=[each.alert_id for each in newer]).update(is_current=False)
    Evidence.objects.filter(id__any=[each.id for each in newer]).update(is_current=True)


def _pin_to_culprits(rerun: Rerun, evidence: Sequence[Evidence]) -> None:
    """Leaves alone an alert that a person has placed. A suspect that explains little of an alert clears no other."""
    culprits = {
        each.alert_id: each.culprit
        for each in evidence
        if each.alert_id and each.culprit and (not each.is_part or explains_alert(each))
    }
    movable = Alert.objects.live().filter(id__any=culprits, pinned=False, placed=False)
    by_culprit = defaultdict(list)
    for id, start, end, parent in movable.values_list(
        "id", "previous_revision__name", "revision__name", "revision__first_parent"
    ):
        if (start, end) != (parent, culprits[id]):
            by_culprit[culprits[id]].append(id)
    for culprit, ids in by_culprit.items():
        with suppress(InputError):  # It is no longer on the branch, or is known there under another name.
            move_alerts(rerun.project, "", ids, culprit)
