"""What Sheriff needs of a bug tracker. Calls that fail raise `ingest.outbound.calls.CallFailed`."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple, Protocol

from alerts.models import Bug, BugComment

LONGEST_TITLE = 255


def timestamp(time: datetime) -> str:
    """A time in UTC, as trackers' searches take it."""
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


class Ticket(NamedTuple):
    """A bug as its tracker has it."""

    number: int
    url: str
    title: str
    resolution: str = ""  # A BugResolution, or empty while it is open.
    duplicate_of: int | None = None


class BugTracker(Protocol):
    def check(self) -> None:
        """Fails unless the settings lead to a place where bugs can be filed."""

    def number_in(self, url: str) -> int | None:
        """The number in the address of a bug's page, if that is in this tracker."""

    def find(self, bug: Bug) -> Ticket | None:
        """The ticket that an earlier `file` made of this bug."""

    def file(self, bug: Bug) -> Ticket: ...

    def read(self, number: int) -> Ticket | None: ...

    def changed(self, numbers: Collection[int], since: datetime) -> Iterable[Ticket]: ...

    def comment(self, number: int, comment: BugComment, markdown: str) -> None:
        """Adds it, unless an earlier call has."""

    def depend(self, meta_bug: Bug, add: Collection[int], remove: Collection[int]) -> None:
        """Changes what a meta-bug depends on. It is safe to repeat."""
