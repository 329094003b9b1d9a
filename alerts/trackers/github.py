"""GitHub Issues."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from alerts.models import Bug, BugComment, BugResolution, Tracker
from alerts.trackers.interface import Ticket, timestamp
from ingest.outbound.calls import Refused
from ingest.outbound.github import GitHub

CLOCK_SLACK = timedelta(hours=1)
MISSING = (404, 410)
RESOLUTIONS = {"not_planned": BugResolution.WONTFIX, "duplicate": BugResolution.DUPLICATE}


class GitHubIssues:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker = tracker
        self.api = GitHub(tracker.repository, tracker.key.reveal(), tracker.url)

    def check(self) -> None:
        if not self.api.call("GET", "")["has_issues"]:
            raise Refused(f"Issues are turned off in {self.tracker.repository}.", 410)

    def number_in(self, url: str) -> int | None:
        found = re.search(rf"/{re.escape(self.tracker.repository)}/issues/([0-9]{{1,9}})\b", url, re.IGNORECASE)
        return int(found[1]) if found else None

    def find(self, bug: Bug) -> Ticket | None:
        # The list is current at once. The search API lags, and would let a second issue through.
        issues = self._issues(bug.created - CLOCK_SLACK)
        return next((_ticket(issue) for issue in issues if bug.marker in (issue["body"] or "")), None)

    def file(self, bug: Bug) -> Ticket:
        issue = {"title": bug.title, "body": _marked(bug.description, bug.marker), "labels": self.tracker.labels}
        return _ticket(self.api.call("POST", "/issues", issue))

    def read(self, number: int) -> Ticket | None:
        issue = self._issue(number)
        return _ticket(issue) if issue else None

    def changed(self, numbers: Collection[int], since: datetime) -> Iterable[Ticket]:
        return [_ticket(issue) for issue in self._issues(since) if issue["number"] in numbers]

    def comment(self, number: int, comment: BugComment, markdown: str) -> None:
        path = f"/issues/{number}/comments"
        recent = self.api.each(path, since=timestamp(comment.time - CLOCK_SLACK))
        if not any(comment.marker in (each["body"] or "") for each in recent):
            self.api.call("POST", path, {"body": _marked(markdown, comment.marker)})

    def depend(self, meta_bug: Bug, add: Collection[int], remove: Collection[int]) -> None:
        """Not by sub-issues: an issue has one parent, and an open regression belongs to several releases."""
        path = f"/issues/{meta_bug.number}"
        self.api.call("PATCH", path, {"body": _marked(meta_bug.description, meta_bug.marker)})
        if not add and not remove:
            return
        path += "/dependencies/blocked_by"
        try:
            blockers = {issue["html_url"]: issue["id"] for issue in self.api.each(path)}
            for issue in filter(None, map(self._issue, remove)):
                if issue["html_url"] in blockers:
                    self.api.call("DELETE", f"{path}/{issue['id']}")
            for issue in filter(None, map(self._issue, add)):
                if issue["html_url"] not in blockers:
                    self.api.call("POST", path, {"issue_id": issue["id"]})
        except Refused as refusal:
            # Older servers have no dependencies, and all limit their number. The list in the text is complete.
            if refusal.code not in (404, 422):
                raise

    def _issue(self, number: int) -> dict[str, Any] | None:
        try:
            issue = self.api.call("GET", f"/issues/{number}")
        except Refused as refusal:
            if refusal.code in MISSING:
                return None
            raise
        return None if "pull_request" in issue else issue

    def _issues(self, since: datetime) -> Iterator[dict[str, Any]]:
        """Oldest first, so that an issue which is edited meanwhile pushes none across a page's edge unseen."""
        found = self.api.each("/issues", state="all", since=timestamp(since), sort="created", direction="asc")
        return (issue for issue in found if "pull_request" not in issue)


def _ticket(issue: dict[str, Any]) -> Ticket:
    closed_as = RESOLUTIONS.get(issue.get("state_reason") or "", BugResolution.FIXED)
    return Ticket(issue["number"], issue["html_url"], issue["title"], closed_as if issue["state"] == "closed" else "")


def _marked(markdown: str, marker: str) -> str:
    return f"{markdown}\n\n<!-- {marker} -->"
