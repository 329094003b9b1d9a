"""Ends a rerun, whoever does it."""

from django.utils import timezone

from abtests.models import Job, Rerun
from abtests.signals import rerun_ended
from alerts.log import log
from alerts.summaries import refresh


def end(rerun: Rerun, state: Rerun.State, actor: str, text: str, error: str = "") -> bool:
    """Logs `text`, which follows the actor's name. False if the rerun had already ended."""
    project = rerun.project
    with project.locked():
        over = {"due": None, "leased_until": None, "stage": "", "ended": timezone.now()}
        if not Rerun.objects.filter(id=rerun.id).exclude(due=None).update(state=state, error=error, **over):
            return False
        rerun.refresh_from_db()
        Job.objects.filter(rerun=rerun).update(order=None)
        rerun.log.create(text=f"{actor or 'Sheriff'} {text}. {error}".strip())
        summary_ids = set(rerun.evidence.exclude(alert=None).values_list("alert__summary", flat=True))
        log(project, actor, text, summary_ids)
        refresh(project, summary_ids)  # A notice may be waiting for this.
        rerun_ended.send(Rerun, rerun=rerun)
    return True


def cancel(rerun: Rerun, actor: str) -> None:
    """Its conductor notices within a second, and stops the machine."""
    end(rerun, Rerun.State.CANCELLED, actor, f"cancelled {rerun}")


def fail(rerun: Rerun, error: str) -> None:
    end(rerun, Rerun.State.FAILED, "", f"could not finish {rerun}", error)
