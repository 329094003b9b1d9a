"""An administrator's choice of tracker."""

from typing import Any

from django.utils import timezone

from alerts.bugs.outbox import owe
from alerts.log import log
from alerts.models import Tracker
from alerts.trackers import connect
from ingest.encryption import Secret
from ingest.errors import InputError
from ingest.models import Project
from ingest.outbound.calls import CallFailed

BUILT_IN = "builtin"


def choose_tracker(project: Project, actor: str, kind: str, key: str = "", **settings: Any) -> Tracker | None:
    """Sends new bugs there, once it has answered. Earlier bugs stay where they are, and are still followed."""
    tracker = None if kind == BUILT_IN else _checked(project, kind, key, settings)
    with project.locked():
        project.trackers.update(is_current=False)
        if tracker:
            tracker.is_current, tracker.paused_until, tracker.due = True, None, timezone.now()
            tracker.failures, tracker.error = 0, ""
            tracker.save()
        # A bug that the old tracker may have received stays there, lest it be filed in both.
        unfiled = project.bugs.filter(number=None, unanswered_since=None, due__isnull=False)
        unfiled.update(tracker=tracker, leased_until=None, failures=0, error="")
        for bug in project.bugs.filter(due__isnull=False, tracker=tracker):
            owe(bug)
        project.bugs.filter(tracker=None).update(due=None)
        project.trackers.filter(is_current=False, bugs=None).delete()
        log(project, actor, f"chose {tracker or 'the built-in tracker'} for new bugs")
    return tracker


def _checked(project: Project, kind: str, key: str, settings: dict[str, Any]) -> Tracker:
    """A stored key is only ever sent to the address that it was entered for."""
    place = {"kind": kind, "url": settings["url"], "repository": settings.get("repository", "")}
    tracker = project.trackers.filter(**place).first() or Tracker(project=project, **place)
    for name, value in settings.items():
        setattr(tracker, name, value)
    if key:
        tracker.key = Secret.of(key)
    elif not tracker.key:
        raise InputError("key: this tracker needs one")
    try:
        connect(project, tracker).check()
    except CallFailed as error:
        raise InputError(str(error)) from None
    except (LookupError, TypeError):
        raise InputError(f"url: what answers there is not {tracker.get_kind_display()}") from None
    return tracker


def forget_tracker(tracker: Tracker, actor: str) -> None:
    """Erases an earlier tracker's key. Its bugs keep their links, and are no longer followed."""
    with tracker.project.locked():
        if not Tracker.objects.filter(id=tracker.id, is_current=False).update(key=Secret(), due=None, error=""):
            raise InputError("Choose another tracker first.")
        log(tracker.project, actor, f"erased the key of {tracker}")
