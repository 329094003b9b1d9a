"""A file per bug tracker, each a BugTracker."""

from collections.abc import Callable

from alerts.models import Tracker
from alerts.trackers.bugzilla import Bugzilla
from alerts.trackers.builtin import BuiltIn
from alerts.trackers.github import GitHubIssues
from alerts.trackers.interface import BugTracker
from ingest.models import Project

KINDS: dict[str, Callable[[Tracker], BugTracker]] = {Tracker.Kind.GITHUB: GitHubIssues, Tracker.Kind.BUGZILLA: Bugzilla}


def current_tracker(project: Project) -> Tracker | None:
    """None stands for the built-in tracker."""
    return project.trackers.filter(is_current=True).first()


def connect(project: Project, tracker: Tracker | None) -> BugTracker:
    return KINDS[tracker.kind](tracker) if tracker else BuiltIn(project)
