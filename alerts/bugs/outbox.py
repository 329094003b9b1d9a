"""Stores what a tracker is to be sent. Call these inside the project's lock."""

from typing import Any

from django.utils import timezone

from alerts.bugs.chore import delivery
from alerts.models import Bug, BugComment
from alerts.trackers import connect, current_tracker
from alerts.trackers.interface import LONGEST_TITLE
from ingest.models import Project


def open_bug(project: Project, author: str, title: str, description: str, **fields: Any) -> Bug:
    tracker = current_tracker(project)
    bug = project.bugs.create(
        tracker=tracker, author=author, title=title[:LONGEST_TITLE], description=description, **fields
    )
    owe(bug)
    return bug


def owe(bug: Bug) -> None:
    if bug.tracker_id:
        Bug.objects.filter(id=bug.id).update(due=timezone.now())
        delivery.wake()
    elif bug.number is None:  # The built-in tracker is this database, so it need not wait.
        bug.number = connect(bug.project, None).file(bug).number
        bug.save(update_fields=["number"])


def add_comment(bug: Bug, author: str, text: str) -> BugComment:
    """An empty `author` is Sheriff, whose text is Markdown."""
    comment = bug.comments.create(author=author, text=text, is_owed=bool(bug.tracker_id))
    owe(bug)
    return comment


def retry(bug: Bug) -> None:
    """Tries again now, without waiting for the next turn."""
    Bug.objects.filter(id=bug.id, due__isnull=False).update(due=timezone.now())
    delivery.wake()
