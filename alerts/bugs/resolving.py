"""A bug's resolution flows back to its summaries."""

from alerts.bugs.outbox import add_comment, owe
from alerts.bugs.telling import ITS_OWN_DOING, tell_bugs
from alerts.log import log
from alerts.models import Action, Alert, AlertStatus, Bug, BugKnowledge, BugResolution, Resolution, Summary
from alerts.trackers.interface import Ticket
from alerts.triage.edits import Edit, editing
from ingest.errors import InputError


def resolve(bug: Bug, actor: str, resolution: str, duplicate_of: Bug | None = None) -> Action | None:
    """Closes a bug of the built-in tracker, or with an empty `resolution` reopens it."""
    if bug.tracker_id:
        raise InputError(f"resolution: resolve it in {bug.tracker}, and its summaries follow")
    if (resolution == BugResolution.DUPLICATE) != bool(duplicate_of):
        raise InputError("duplicate_of: a duplicate, and only a duplicate, names the other bug")
    if duplicate_of and (duplicate_of == bug or duplicate_of.is_meta or duplicate_of.resolution == "duplicate"):
        raise InputError("duplicate_of: it must be another regression's bug, and no duplicate itself")
    with editing(bug.project, actor) as edit:
        bug.refresh_from_db()
        if bug.resolution == resolution:
            return None
        add_comment(bug, actor, _sentence("it", resolution, duplicate_of).capitalize() + ".")
        return _change(edit, bug, resolution, duplicate_of, "")


def take_over(bug: Bug, ticket: Ticket) -> None:
    """Makes Sheriff's copy of a bug agree with its tracker."""
    with editing(bug.project, "") as edit:
        bug.refresh_from_db(fields=["resolution"])
        bug.url, bug.title = ticket.url, ticket.title.replace("\0", "")
        bug.save(update_fields=["url", "title"])
        if bug.resolution != ticket.resolution:
            original = None
            if ticket.duplicate_of and not bug.is_meta:
                original, _ = bug.project.bugs.get_or_create(tracker=bug.tracker, number=ticket.duplicate_of)
                owe(original)
            _change(edit, bug, ticket.resolution, original, "learnt that someone ")


def _change(edit: Edit, bug: Bug, resolution: str, original: Bug | None, preamble: str) -> Action | None:
    summaries = list(bug.summaries.filter(merged_into=None))
    follow_resolution(edit, summaries, bug.resolution, original.resolution if original else resolution)
    if original and not original.is_meta:
        for summary in summaries:
            edit.set(summary, bug_id=original.id)
    bug.resolution = resolution
    bug.save(update_fields=["resolution"])
    BugKnowledge.objects.filter(bug=bug).update(state=ITS_OWN_DOING)
    text = preamble + _sentence(str(bug), resolution, original)
    action = edit.save(text) or log(bug.project, edit.actor, text, [summary.id for summary in summaries])
    tell_bugs(bug.project, list(bug.summaries.all()))  # Also those that the edit left alone.
    return action


def follow_resolution(edit: Edit, summaries: list[Summary], old: str, new: str) -> None:
    """Leaves alone a verdict that did not come from the bug, and alerts that nobody has looked at."""
    for summary in summaries:
        if summary.resolution in ("", old):
            edit.set(summary, resolution=new if new in Resolution.values else "")
    if (old == BugResolution.INVALID) == (new == BugResolution.INVALID):
        return
    if new == BugResolution.INVALID:
        ids = [summary.id for summary in summaries if not summary.resolution]
        before, after = AlertStatus.ACKNOWLEDGED, AlertStatus.INVALID
    else:
        ids = [summary.id for summary in summaries if summary.status == AlertStatus.INVALID]
        before, after = AlertStatus.INVALID, AlertStatus.ACKNOWLEDGED
    edit.set_all(Alert.objects.live().filter(summary__any=ids, status=before), status=after.value, decided=True)


def _sentence(subject: str, resolution: str, original: Bug | None) -> str:
    if original:
        return f"closed {subject} as a duplicate of {original}"
    if resolution in ("", BugResolution.CLOSED):
        return f"{'closed' if resolution else 'reopened'} {subject}"
    return f"closed {subject} as {BugResolution(resolution).label.lower()}"
