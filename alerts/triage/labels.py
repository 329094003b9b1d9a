"""Assignees, stars, tags and notes."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from alerts.log import log
from alerts.models import Action
from alerts.triage.edits import editing
from alerts.triage.lookup import alerts_of, summaries_of
from alerts.wording import named
from ingest.display import counted
from ingest.errors import InputError
from ingest.models import Project

MOST_TAGS = 20


def assignable(project: Project) -> QuerySet[User]:
    members = Q(is_superuser=True) | Q(id__in=project.memberships.values("user"))
    return User.objects.filter(members, is_active=True).order_by("username")


def assign(project: Project, actor: str, summary_ids: Sequence[int], username: str | None) -> Action | None:
    user = assignable(project).filter(username=username).first() if username else None
    if username and not user:
        raise InputError(f"assignee: {username!r} is not a member of this project")
    with editing(project, actor) as edit:
        for summary in (summaries := summaries_of(project, summary_ids)):
            edit.set(summary, assignee_id=user and user.id)
        return edit.save(f"assigned {named(summaries)} to {username or 'nobody'}")


def star_summaries(project: Project, actor: str, summary_ids: Sequence[int], starred: bool) -> Action | None:
    with editing(project, actor) as edit:
        for summary in (summaries := summaries_of(project, summary_ids)):
            edit.set(summary, starred=starred)
        return edit.save(f"{'starred' if starred else 'unstarred'} {named(summaries)}")


def star_alerts(project: Project, actor: str, alert_ids: Sequence[int], starred: bool) -> Action | None:
    with editing(project, actor) as edit:
        count = edit.set_all(alerts_of(project, alert_ids), starred=starred)
        return edit.save(f"{'starred' if starred else 'unstarred'} {counted(count, 'alert')}")


def tag(
    project: Project, actor: str, summary_ids: Sequence[int], add: Sequence[str] = (), remove: Sequence[str] = ()
) -> Action | None:
    """Tags are added and removed, never replaced, so that two sheriffs keep each other's."""
    with editing(project, actor) as edit:
        for summary in (summaries := summaries_of(project, summary_ids)):
            if len(tags := sorted({*summary.tags, *add} - {*remove})) > MOST_TAGS:
                raise InputError(f"add_tags: a summary has {MOST_TAGS} tags at most")
            edit.set(summary, tags=tags)
        changes = [f"+{name}" for name in add] + [f"−{name}" for name in remove]
        return edit.save(f"tagged {named(summaries)} {' '.join(changes)}")


def add_note(project: Project, actor: str, summary_ids: Sequence[int], text: str) -> Action:
    with project.locked():
        ids = [summary.id for summary in summaries_of(project, summary_ids)]
        project.summaries.filter(id__any=ids).update(touched=True)
        return log(project, actor, text, ids, is_note=True)
