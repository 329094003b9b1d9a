"""Sends other trackers what they are owed, and reads what has changed there. It runs outside the project's lock."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import DatabaseError, InterfaceError
from django.db.models import QuerySet
from django.utils import timezone

from alerts.bugs.resolving import take_over
from alerts.log import log
from alerts.markup import block, code
from alerts.models import Bug, BugComment, BugKnowledge, Release, Tracker
from alerts.models.retries import Retried, is_due
from alerts.trackers import connect
from alerts.trackers.interface import BugTracker, Ticket
from ingest.encryption import Secret
from ingest.errors import InputError
from ingest.outbound.calls import CallFailed, Limited, Refused, Unanswered

logger = logging.getLogger(__name__)

READ_EVERY = timedelta(minutes=1)
READ_OVERLAP = timedelta(minutes=10)  # For clocks that differ.
REST_AFTER_SILENCE = timedelta(seconds=15)
LONGEST_REST = timedelta(hours=2)
# A tracker may still be at work on a request that it never answered. This long after, it has finished or dropped it.
IN_FLIGHT = timedelta(minutes=2)


def exchange_owed() -> None:
    for bug in Bug.objects.filter(is_due(), tracker__in=_callable()).order_by("due", "id"):
        if _callable().filter(bugs=bug).exists() and bug.claim() and bug.tracker:
            _attempt(bug, bug.tracker, partial(_send, bug))
    for tracker in _callable().filter(is_due()):
        if tracker.claim():
            _attempt(tracker, tracker, partial(_read, tracker))


def _callable() -> QuerySet[Tracker]:
    return Tracker.objects.exclude(paused_until__gt=timezone.now()).exclude(key=Secret())


def _attempt(work: Retried, tracker: Tracker, job: Callable[[BugTracker], None]) -> None:
    try:
        job(connect(tracker.project, tracker))
    except Limited as error:  # Each repeat of a limit doubles the wait, by `fail`.
        _rest(tracker, timedelta(seconds=min(error.seconds, LONGEST_REST.total_seconds())))
        work.fail(error)
    except Unanswered as error:  # So that a tracker which hangs costs a round one timeout, not one per bug.
        _rest(tracker, REST_AFTER_SILENCE)
        work.fail(error)
    except (CallFailed, InputError) as error:
        work.fail(error)
    except (DatabaseError, InterfaceError):
        raise  # The lease runs out and it is tried again.
    except Exception:
        logger.exception("The exchange with tracker %s failed", tracker.id)
        work.fail(f"{tracker.get_kind_display()}'s answer was not understood. Check its address.")


def _rest(tracker: Tracker, duration: timedelta) -> None:
    Tracker.objects.filter(id=tracker.id).update(paused_until=timezone.now() + duration)


def _send(bug: Bug, service: BugTracker) -> None:
    if bug.number is None and not _file(bug, service):
        return
    assert bug.number
    if not bug.url:  # It was linked by its number alone.
        if not (ticket := service.read(bug.number)):
            raise Refused(f"There is no {bug} in {bug.tracker}.", 404)
        take_over(bug, ticket)
    for comment in bug.comments.filter(is_owed=True).order_by("id"):
        if not bug.renew():
            return
        service.comment(bug.number, comment, _markdown(comment))
        bug.comments.filter(id=comment.id).update(is_owed=False)
    if bug.is_meta:
        wanted = set(filter(None, bug.depends_on.filter(tracker=bug.tracker).values_list("number", flat=True)))
        sent = set(bug.sent_dependencies)
        service.depend(bug, wanted - sent, sent - wanted)
        bug.renew(sent_dependencies=sorted(wanted))
    bug.succeed()


def _file(bug: Bug, service: BugTracker) -> bool:
    """Looks before it files, and notes the request before it is sent, so that no failure or kill files it twice."""
    looked_at = timezone.now()
    if not (ticket := service.find(bug)):
        if bug.unanswered_since and looked_at < bug.unanswered_since + IN_FLIGHT:
            bug.renew(error="It is not known yet whether the tracker has filed it.")
            Bug.objects.filter(id=bug.id).update(due=bug.unanswered_since + IN_FLIGHT, leased_until=None)
            return False
        if not bug.is_meta and not bug.summaries.exists():  # Its filing was undone in time.
            bug.succeed(unanswered_since=None)
            return False
        if not bug.renew(unanswered_since=timezone.now()):
            return False
        try:
            ticket = service.file(bug)
        except (Refused, Limited):
            bug.renew(unanswered_since=None)
            raise
    _record(bug, ticket)
    return True


def _record(bug: Bug, ticket: Ticket) -> None:
    with bug.project.locked():
        # Someone may have seen it in the tracker, and linked it by its number, before Sheriff learnt that number.
        if twin := Bug.objects.filter(tracker=bug.tracker, number=ticket.number).exclude(id=bug.id).first():
            twin.summaries.update(bug=bug)
            twin.comments.update(bug=bug)
            BugKnowledge.objects.filter(bug=twin).update(bug=bug)
            Bug.objects.filter(id=twin.id).update(number=None, due=None, url="")
        bug.number, bug.unanswered_since = ticket.number, None
        bug.save(update_fields=["number", "unanswered_since"])
        if summary_ids := list(bug.summaries.values_list("id", flat=True)):
            log(bug.project, "", f"filed it as {bug} in {bug.tracker}", summary_ids)
        Release.objects.filter(project=bug.project).update(checked=None)
        take_over(bug, ticket)


def _markdown(comment: BugComment) -> str:
    return f"{code(comment.author)} wrote in Sheriff:\n\n{block(comment.text)}" if comment.author else comment.text


def _read(tracker: Tracker, service: BugTracker) -> None:
    started = timezone.now()
    bugs = {bug.number: bug for bug in tracker.bugs.defer("description") if bug.number}
    if bugs:
        since = tracker.read_at or min(bug.created for bug in bugs.values())
        for ticket in service.changed(bugs, since - READ_OVERLAP):
            bug = bugs[ticket.number]
            if (bug.title, bug.resolution, bug.url) != (ticket.title, ticket.resolution, ticket.url):
                take_over(bug, ticket)
    tracker.succeed(again=started + READ_EVERY, read_at=started)
