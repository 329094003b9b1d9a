"""Keeps each release's meta-bug depending on the bugs of its regressions."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from alerts.bugs.outbox import owe
from alerts.bugs.report import summary_link
from alerts.markup import code, link
from alerts.models import Bug, Release
from alerts.releases.ancestry import load_ancestry
from alerts.releases.regressions import ACCEPTED, FIXED, OPEN, Regression, find_regressions
from ingest.chores import Chore
from ingest.display import counted
from ingest.models import Project

LOOK_AGAIN = timedelta(hours=1)  # Commits can be reordered without any summary changing.
MOST_LISTED = 50  # Of each state.
LONGEST_DESCRIPTION = 60_000


def review(project: Project, but: Release | None = None) -> None:
    """Notes that the project's meta-bugs may be out of date. Call it inside the project's lock."""
    if project.releases.exclude(id=but.id if but else 0).exclude(checked=None).update(checked=None):
        upkeep.wake()


def update_owed() -> None:
    is_owed = Q(checked=None) | Q(checked__lt=timezone.now() - LOOK_AGAIN, bug__resolution="")
    for owed in Release.objects.filter(is_owed).order_by("-id").select_related("project").only("project"):
        # A change from here on clears `checked` again. One that a kill interrupts is redone a minute later.
        lease = timezone.now() - LOOK_AGAIN + timedelta(minutes=1)
        with owed.project.locked():  # Waits for a change that is under way, which the check would not see.
            Release.objects.filter(id=owed.id).update(checked=lease, commits_checksum=None)
        if release := Release.objects.filter(id=owed.id).first():
            update_meta_bug(release, lease)


def update_meta_bug(release: Release, lease: datetime | None = None) -> None:
    regressions = find_regressions(ancestry := load_ancestry(release))
    description = _describe(release, regressions)
    bugs = {each.bug for each in regressions if each.bug}
    with release.project.locked():
        release.regressions = {str(summary.id): rest for summary, *rest in regressions}
        found = {"regressions": release.regressions, "commits_checksum": ancestry.checksum}
        # If it has changed meanwhile, the next round does this afresh.
        if not Release.objects.filter(id=release.id, checked=lease).update(checked=timezone.now(), **found):
            return
        meta_bug = Bug.objects.get(id=release.bug_id)
        depends_on = set(meta_bug.depends_on.values_list("id", flat=True))
        numbers = sorted(bug.number for bug in bugs if bug.number and bug.tracker_id == meta_bug.tracker_id)
        is_behind = meta_bug.tracker_id and numbers != meta_bug.sent_dependencies and meta_bug.due is None
        if description != meta_bug.description or depends_on != {bug.id for bug in bugs} or is_behind:
            meta_bug.description = description
            meta_bug.save(update_fields=["description"])
            meta_bug.depends_on.set(bugs)
            owe(meta_bug)


def _describe(release: Release, regressions: list[Regression]) -> str:
    page = link("its page", settings.SITE_URL + release.get_absolute_url())
    parts = [
        f"The performance regressions of {code(release)}, cut on {code(release.branch)} at {code(release.revision)}."
        f" Sheriff keeps this bug's text and dependencies up to date, and {page} has the details."
    ]
    for state in (OPEN, FIXED, ACCEPTED):
        if listed := [each for each in regressions if each.state == state]:
            more = [f"- and {len(listed) - MOST_LISTED:,} more"] if len(listed) > MOST_LISTED else []
            parts += [f"### {len(listed):,} {state}", "\n".join([*map(_line, listed[:MOST_LISTED]), *more])]
    return "\n\n".join(parts)[:LONGEST_DESCRIPTION]


def _line(regression: Regression) -> str:
    bug = regression.bug
    tracked = link(str(bug), bug.public_url) if bug and bug.number else "no bug yet"
    carried = ", carried forward" if regression.is_carried else ""
    # No sizes: they are refined with every push, and each edit would notify the bug's readers.
    return f"- {tracked}: {counted(regression.alerts, 'regression')} in {summary_link(regression.summary)}{carried}"


upkeep = Chore("alerts.releases", update_owed, every_seconds=15)
