"""Filing, linking and unlinking. Each is one logged action that can be undone."""

import re
from collections.abc import Mapping, Sequence

from alerts.bugs.outbox import open_bug
from alerts.bugs.report import Report
from alerts.bugs.resolving import follow_resolution
from alerts.models import Action, AlertStatus, Bug, Resolution, Summary, SummaryStatus
from alerts.trackers import connect, current_tracker
from alerts.trackers.interface import Ticket
from alerts.triage.edits import Edit, editing
from alerts.triage.lookup import summaries_of
from alerts.triage.statuses import judge_summaries
from alerts.wording import named
from ingest.errors import InputError
from ingest.models import Project
from ingest.outbound.calls import CallFailed, Refused

Seen = Mapping[int, int]  # As in `set_summary_status`.
NUMBER = re.compile(r"(?:bug|issue)?\s*#?\s*([0-9]{1,9})", re.IGNORECASE)


def file_bug(
    project: Project, actor: str, summary_ids: Sequence[int], seen: Seen | None = None
) -> tuple[Bug, Action | None]:
    """Files one bug for the summaries that have none, and acknowledges them. Asking again gives the same bug."""
    with editing(project, actor) as edit:
        summaries = _current(project, summary_ids)
        if not (bugless := [summary for summary in summaries if not summary.bug_id]):
            return project.bugs.get(id=summaries[0].bug_id or 0), None
        for summary in bugless:
            if summary.id in (seen or {}) and summary.status not in (
                SummaryStatus.UNTRIAGED,
                SummaryStatus.INVESTIGATING,
            ):
                raise InputError(f"Someone has just marked {summary} {summary.get_status_display().lower()}.")
        main = max(bugless, key=lambda summary: (summary.regressions > 0, summary.size))
        # After an undo the bug still exists, and is taken up again.
        bug = project.bugs.filter(filed_for=main, tracker=current_tracker(project), resolution="").first()
        if bug is None:
            report = Report(main)
            if not report.tables:
                raise InputError(f"ids: {main} has no alerts of its own")
            bug = open_bug(project, actor, report.title, report.markdown(), filed_for=main)
        _attach(edit, bugless, bug, seen or {})
        return bug, edit.save(f"filed {bug} for {named(bugless)}")


def link_bug(
    project: Project, actor: str, summary_ids: Sequence[int], bug: Bug, seen: Seen | None = None
) -> Action | None:
    with editing(project, actor) as edit:
        bug.refresh_from_db()
        if bug.is_meta:
            raise InputError(f"bug: {bug} is a release's meta-bug, which finds its regressions by itself")
        summaries = _current(project, summary_ids)
        newcomers = [summary for summary in summaries if summary.bug_id != bug.id]
        _attach(edit, summaries, bug, seen or {})
        if bug.resolution in Resolution.values:
            follow_resolution(edit, newcomers, "", bug.resolution)
        return edit.save(f"linked {named(summaries)} to {bug}")


def unlink_bug(project: Project, actor: str, summary_ids: Sequence[int]) -> Action | None:
    with editing(project, actor) as edit:
        for summary in (summaries := _current(project, summary_ids)):
            edit.set(summary, bug_id=None)
        return edit.save(f"unlinked {named(summaries)} from {'its bug' if len(summaries) == 1 else 'their bugs'}")


def look_up(project: Project, reference: str) -> Bug:
    """The current tracker's bug with that number or address. It may call the tracker, so take no lock first."""
    tracker = current_tracker(project)
    service, where = connect(project, tracker), tracker or "this project"
    bare = NUMBER.fullmatch(reference.strip())
    number = int(bare[1]) if bare else service.number_in(reference.strip())
    if number is None:
        raise InputError(f"bug: give the number or the address of a bug in {where}")
    if known := project.bugs.filter(tracker=tracker, number=number).first():
        return known
    try:
        ticket = service.read(number)
    except Refused as refusal:
        raise InputError(f"bug: {refusal}") from None
    except CallFailed:
        ticket = Ticket(number, "", "")  # The link need not wait for the tracker. The rest is read later.
    if ticket is None:
        raise InputError(f"bug: there is no bug {number} in {where}")
    with project.locked():
        facts = {"url": ticket.url, "title": ticket.title, "resolution": ticket.resolution}
        return project.bugs.get_or_create(tracker=tracker, number=number, defaults=facts)[0]


def _current(project: Project, summary_ids: Sequence[int]) -> list[Summary]:
    summaries = summaries_of(project, summary_ids)
    for summary in summaries:
        if summary.merged_into_id:
            raise InputError(f"ids: {summary} has been merged into #{summary.merged_into_id}")
    return summaries


def _attach(edit: Edit, summaries: list[Summary], bug: Bug, seen: Seen) -> None:
    """Acknowledges the untriaged alerts, and leaves other verdicts as they are."""
    last_seen = {summary.id: seen.get(summary.id, summary.last_alert_id) for summary in summaries}
    judge_summaries(edit, summaries, AlertStatus.ACKNOWLEDGED, None, last_seen)
    for summary in summaries:
        edit.set(summary, bug_id=bug.id)
