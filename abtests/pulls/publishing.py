"""Keeps one comment on each pull request, and one status on each checked commit. It runs outside the project's lock."""

import hashlib
import logging
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from abtests.models import Check, PullRequest
from abtests.pulls.checking import is_later, pushes, refresh
from abtests.pulls.freshness import owe_stale
from abtests.pulls.markdown import render_markdown, report_url
from alerts.bugs.exchange import IN_FLIGHT, LONGEST_REST, REST_AFTER_SILENCE
from alerts.models import Tracker
from alerts.models.retries import is_due
from ingest.encryption import Secret
from ingest.errors import InputError
from ingest.models import Project
from ingest.outbound.calls import CallFailed, Limited, Refused, Unanswered
from ingest.outbound.github import GitHub

logger = logging.getLogger(__name__)

CONTEXT = "sheriff"
# GitHub has no state for "cannot tell". Pending is the one that neither passes nor blames the change.
STATES = {"pass": "success", "fail": "failure", "cannot_tell": "pending"}
MOST_REFUSALS = 12  # About six hours of trying. The next check starts again.


def github_of(project: Project) -> Tracker | None:
    """Its GitHub tracker, even if new bugs now go elsewhere, for as long as the key is kept."""
    trackers = project.trackers.filter(kind=Tracker.Kind.GITHUB).exclude(key=Secret())
    return trackers.order_by("-is_current", "-id").first()


def publish_owed() -> None:
    owe_stale()
    for pull in PullRequest.objects.filter(is_due()).order_by("due"):
        tracker = github_of(pull.branch.project)
        is_resting = tracker and tracker.paused_until and tracker.paused_until > timezone.now()
        if not is_resting and pull.claim():
            _attempt(pull, tracker)


def _attempt(pull: PullRequest, tracker: Tracker | None) -> None:
    try:
        if tracker:
            _publish(pull, GitHub(tracker.repository, tracker.key.reveal(), tracker.url))
        elif pull.latest:
            refresh(pull.latest)
        pull.succeed()
    except _NotYet:
        pull.fail("It is not known yet whether GitHub has taken the comment.")
    except (Limited, Unanswered) as error:  # A GitHub that hangs costs a round one timeout, not one per pull request.
        seconds = min(error.seconds, LONGEST_REST.total_seconds()) if isinstance(error, Limited) else 0
        rest = max(timedelta(seconds=seconds), REST_AFTER_SILENCE)
        Tracker.objects.filter(id=tracker.id if tracker else 0).update(paused_until=timezone.now() + rest)
        pull.fail(error)
    except (CallFailed, InputError) as error:
        pull.fail(error, give_up=pull.failures >= MOST_REFUSALS)
    except (DatabaseError, InterfaceError):
        raise  # The lease runs out and it is tried again.
    except Exception:
        logger.exception("Publishing %s failed", pull)
        pull.fail("It failed unexpectedly. The server's log says why.", give_up=pull.failures >= MOST_REFUSALS)


class _NotYet(Exception):
    """A comment that GitHub never acknowledged may still appear."""


def _publish(pull: PullRequest, github: GitHub) -> None:
    if pull.repository != github.caller.url:
        pull.renew(repository=github.caller.url, comment_id=None, comment_url="", comment_digest="")
        pull.checks.update(sent_status="")
    check = _latest(pull, github)
    report = refresh(check)
    body = f"{render_markdown(report, report_url(report, pull))}\n<!-- {pull.marker} -->"
    refusals = []
    # A token may have the one permission and lack the other.
    for send in lambda: _send_statuses(pull, github), lambda: _send_comment(pull, github, body):
        try:
            send()
        except Refused as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[-1]


def _latest(pull: PullRequest, github: GitHub) -> Check:
    """The check of the newest push. Jobs end in any order, and after a force push only GitHub knows which that is."""
    try:
        head = github.call("GET", f"/pulls/{pull.number}")["head"]["sha"]
    except Refused:
        head = None
    checks = list(pushes(pull))
    chosen = next((check for check in checks if check.commit == head), None)
    if not chosen:
        chosen = checks[0] if _follows(checks[0], pull.shown, is_unsure=head is not None) else pull.shown or checks[0]
    pull.renew(latest=chosen, shown=chosen)
    return pull.checks.get(id=chosen.id)


def _follows(check: Check, shown: Check | None, is_unsure: bool) -> bool:
    """Commits without times are in order of arrival, which is no proof while a yet newer push is being measured."""
    if shown is None:
        return True
    is_dated = check.revision.time is not None and shown.revision.time is not None
    is_child = check.revision.first_parent == shown.revision.name
    return is_later(check, shown) and (is_dated or is_child or not is_unsure)


def _send_statuses(pull: PullRequest, github: GitHub) -> None:
    newest = {check.commit: check for check in reversed(pushes(pull))}  # Trial merges can share a head.
    for commit, check in newest.items():
        status = f"{check.outcome} {check.headline}"
        if not check.outcome or check.sent_status == status or not pull.renew():
            continue
        page = f"{settings.SITE_URL}{pull.get_absolute_url()}?{urlencode({'revision': check.revision.name})}"
        context = f"{CONTEXT}/{pull.branch.project.name}"
        body = {"state": STATES[check.outcome], "description": check.headline, "target_url": page, "context": context}
        try:
            # A dot is spelled out too, since a path would take `..` for a step up.
            github.call("POST", f"/statuses/{quote(commit, safe='').replace('.', '%2E')}", body)
        except Refused as refusal:
            if refusal.code != 422:  # GitHub has no such commit, and never will.
                raise
        pull.checks.filter(id=check.id).update(sent_status=status)


def _send_comment(pull: PullRequest, github: GitHub, body: str) -> None:
    """Looks before it posts, and notes the request before it is sent, so that no failure or kill comments twice."""
    digest = hashlib.sha256(body.encode()).hexdigest()
    if digest == pull.comment_digest or not pull.renew(comment_digest=""):
        return
    comment = _edit(github, pull.comment_id, body) if pull.comment_id else None
    path = f"/issues/{pull.number}/comments"
    if not comment and not pull.comment_id and pull.unanswered_since:
        looked_at = timezone.now()
        if found := next((each for each in github.each(path) if pull.marker in (each["body"] or "")), None):
            comment = _edit(github, found["id"], body)
        elif looked_at < pull.unanswered_since + IN_FLIGHT:
            raise _NotYet
    if not comment:
        if not pull.renew(comment_id=None, unanswered_since=timezone.now()):
            return
        try:
            comment = github.call("POST", path, {"body": body})
        except (Refused, Limited):
            pull.renew(unanswered_since=None)
            raise
    pull.renew(comment_id=comment["id"], comment_url=comment["html_url"], comment_digest=digest, unanswered_since=None)


def _edit(github: GitHub, comment_id: int, body: str) -> dict[str, Any] | None:
    """None if someone has deleted it."""
    try:
        return github.call("PATCH", f"/issues/comments/{comment_id:d}", {"body": body})
    except Refused as refusal:
        if refusal.code == 404:
            return None
        raise
