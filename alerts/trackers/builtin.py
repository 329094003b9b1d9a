"""The tracker that needs no set-up. Its tickets are Sheriff's own rows, so what is stored has been delivered."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime

from alerts.models import Bug, BugComment
from alerts.trackers.interface import Ticket
from ingest.models import Project


class BuiltIn:
    def __init__(self, project: Project) -> None:
        self.project = project

    def check(self) -> None:
        pass

    def number_in(self, url: str) -> int | None:
        found = re.search(rf"/p/{re.escape(self.project.name)}/bugs/([0-9]{{1,9}})\b", url)
        return int(found[1]) if found else None

    def find(self, bug: Bug) -> Ticket | None:
        return self.read(bug.id)

    def file(self, bug: Bug) -> Ticket:
        return Ticket(bug.id, "", bug.title, bug.resolution)

    def read(self, number: int) -> Ticket | None:
        bug = self.project.bugs.filter(tracker=None, number=number).first()
        return self.file(bug) if bug else None

    def changed(self, numbers: Collection[int], since: datetime) -> Iterable[Ticket]:
        return ()

    def comment(self, number: int, comment: BugComment, markdown: str) -> None:
        pass

    def depend(self, meta_bug: Bug, add: Collection[int], remove: Collection[int]) -> None:
        pass
