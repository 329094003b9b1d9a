"""Bugzilla, by its REST API, with the key in a header as Mozilla's takes it."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any

from alerts.models import Bug, BugComment, BugResolution, Tracker
from alerts.trackers.interface import Ticket, timestamp
from ingest.outbound.calls import Caller, Refused

CLOCK_SLACK = timedelta(days=1)  # Some servers read times in their own zone.
FIELDS = "id,summary,resolution,dupe_of"
PER_PAGE = 200
NO_SUCH_BUG, UNKNOWN_FIELD, DEPENDENCY_LOOP = 101, 108, 116
RESOLUTIONS = {
    "": "",
    "FIXED": BugResolution.FIXED,
    "WONTFIX": BugResolution.WONTFIX,
    "INVALID": BugResolution.INVALID,
    "DUPLICATE": BugResolution.DUPLICATE,
}


class Bugzilla:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker, key = tracker, tracker.key.reveal()
        self.caller = Caller("Bugzilla", f"{tracker.url}/rest", key, {"X-BUGZILLA-API-KEY": key})

    def check(self) -> None:
        products = self._call("GET", "/product", {"names": self.tracker.product})["products"]
        if not products:
            raise Refused(f"Bugzilla has no product {self.tracker.product!r} that this key can see.", 106)
        for field in ("component", "version"):
            names = [each["name"] for each in products[0][f"{field}s"]]
            if (wanted := getattr(self.tracker, field)).lower() not in map(str.lower, names):
                raise Refused(f"The product has no {field} {wanted!r}. It has {', '.join(names[:20])}.", 51)

    def number_in(self, url: str) -> int | None:
        found = re.match(rf"{re.escape(self.tracker.url)}/(?:show_bug\.cgi\?id=)?([0-9]{{1,9}})\b", url)
        return int(found[1]) if found else None

    def find(self, bug: Bug) -> Ticket | None:
        since = timestamp(bug.created - CLOCK_SLACK)
        return min(self._search(longdesc=bug.marker, longdesc_type="substring", creation_time=since), default=None)

    def file(self, bug: Bug) -> Ticket:
        tracker = self.tracker
        fields = {
            "product": tracker.product,
            "component": tracker.component,
            "version": tracker.version,
            "op_sys": "All",
            "platform": "All",
            "summary": bug.title,
            # A description cannot be edited later, so a meta-bug's is only its opening, without the list.
            "description": _marked(
                bug.description.partition("\n\n")[0] if bug.is_meta else bug.description, bug.marker
            ),
            "keywords": tracker.labels,
            "alias": bug.marker,  # Aliases are unique, so Bugzilla itself refuses a second copy.
        }
        try:  # Mozilla's requires a type, and others know of none.
            filed = self._call("POST", "/bug", body=fields | {"type": "task" if bug.is_meta else "defect"})
        except Refused as refusal:
            if refusal.code != UNKNOWN_FIELD and not re.search(r"\btype\b", str(refusal)):
                raise
            filed = self._call("POST", "/bug", body=fields)
        return self._ticket({"id": filed["id"], "summary": bug.title, "resolution": ""})

    def read(self, number: int) -> Ticket | None:
        try:
            return self._ticket(self._call("GET", f"/bug/{number}", {"include_fields": FIELDS})["bugs"][0])
        except Refused as refusal:
            if refusal.code == NO_SUCH_BUG:
                return None
            raise

    def changed(self, numbers: Collection[int], since: datetime) -> Iterable[Ticket]:
        ids, since = sorted(numbers), since - CLOCK_SLACK
        batches = (",".join(map(str, ids[at : at + PER_PAGE])) for at in range(0, len(ids), PER_PAGE))
        return [ticket for batch in batches for ticket in self._search(id=batch, last_change_time=timestamp(since))]

    def comment(self, number: int, comment: BugComment, markdown: str) -> None:
        path = f"/bug/{number}/comment"
        recent = self._call("GET", path, {"new_since": timestamp(comment.time - CLOCK_SLACK)})["bugs"][str(number)]
        if not any(comment.marker in each["text"] for each in recent["comments"]):
            self._call("POST", path, body={"comment": _marked(markdown, comment.marker)})

    def depend(self, meta_bug: Bug, add: Collection[int], remove: Collection[int]) -> None:
        if not add and not remove:
            return
        try:
            changes = {"depends_on": {"add": sorted(add), "remove": sorted(remove)}}
            self._call("PUT", f"/bug/{meta_bug.number}", body=changes)
        except Refused as refusal:
            if refusal.code != DEPENDENCY_LOOP:
                raise
            if len(add) + len(remove) > 1:  # Someone made one of them depend on the meta-bug. The rest still count.
                self.depend(meta_bug, (), remove)
                for number in add:
                    self.depend(meta_bug, [number], ())

    def _search(self, **criteria: str) -> list[Ticket]:
        """A server may cut a page below the limit asked for, so only an empty page is the last."""
        tickets: dict[int, Ticket] = {}
        query = criteria | {"include_fields": FIELDS, "order": "bug_id", "limit": PER_PAGE}
        while page := self._call("GET", "/bug", query | {"offset": len(tickets)})["bugs"]:
            if all(bug["id"] in tickets for bug in page):
                break
            tickets |= {bug["id"]: self._ticket(bug) for bug in page}
        return list(tickets.values())

    def _call(self, method: str, path: str, query: dict[str, Any] | None = None, body: Any = None) -> Any:
        answer = self.caller.call(method, path, query, body)
        if not isinstance(answer.body, dict):
            raise self.caller.failure(answer)
        if answer.body.get("error") or not answer.response.is_success:  # An error may come with the status 200.
            raise self.caller.failure(answer, answer.body.get("message"), answer.body.get("code"))
        return answer.body

    def _ticket(self, bug: dict[str, Any]) -> Ticket:
        url = f"{self.tracker.url}/show_bug.cgi?id={bug['id']}"
        resolution = RESOLUTIONS.get(bug["resolution"], BugResolution.CLOSED)
        return Ticket(bug["id"], url, bug["summary"], resolution, bug.get("dupe_of"))


def _marked(markdown: str, marker: str) -> str:
    return f"{markdown}\n\n({marker})"
