"""All that a strategy is shown, and how it is asked. Nothing here refers to a later push or to a skipped value."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from alerts.detection.model import Threshold

FAULTS = (Exception, SystemExit)  # What somebody else's code may raise without ending ours.


class Push(NamedTuple):
    index: int  # type: ignore[assignment]  # Counts the branch's pushes from 0.
    revision: str = ""
    time: datetime | None = None
    previous_time: datetime | None = None
    files: tuple[str, ...] | None = None  # Changed since the previous push. None when unknown.
    components: frozenset[str] | None = None  # Those that the files belong to.
    pull_request: int | None = None


class Alert(NamedTuple):
    push: int  # The likeliest push of the change.
    time: datetime | None
    is_regression: bool


@dataclass(slots=True)
class Series:
    """The values that have been paid for, oldest push first."""

    name: str
    lower_is_better: bool = True
    threshold: Threshold = field(default_factory=Threshold)
    pushes: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    last_change: int = -1  # The push of its latest alert.


@dataclass(slots=True)
class Task:
    """A suite, or in a file a series."""

    name: str
    ran: list[int] = field(default_factory=list)  # The pushes on which it ran, or is still running.
    skipped: list[int] = field(default_factory=list)  # The pushes that can be backfilled.
    series: Sequence[Series] = ()
    alerts: list[Alert] = field(default_factory=list)  # Oldest first.
    minutes: float | None = None  # Of one run.
    cost: float = 1.0  # Its minutes over those of the median task.
    paths: tuple[str, ...] = ()
    components: tuple[str, ...] = ()
    existing: str = ""  # Where this very commit already has a result.


class Strategy(Protocol):
    """It may also have `decide(task, push) -> Decision`, to say why, and `backfill(task, push) -> push indexes`."""

    def should_skip(self, task: Task, push: Push) -> bool: ...


class Decision(NamedTuple):
    skip: bool
    reason: str
    unsure: bool = False  # It runs because something is unknown, so `Not` must not turn that into a skip.
    failed: bool = False


class Explained:
    """A strategy that gives reasons."""

    def decide(self, task: Task, push: Push) -> Decision:
        raise NotImplementedError

    def should_skip(self, task: Task, push: Push) -> bool:
        return self.decide(task, push).skip


def consult(strategy: Strategy, task: Task, push: Push) -> Decision:
    # A subclass of a built-in that overrides `should_skip` means it.
    overrides = isinstance(strategy, Explained) and type(strategy).should_skip is not Explained.should_skip
    if not overrides and (explain := getattr(strategy, "decide", None)):
        decision = explain(task, push)
        if isinstance(decision, Decision):
            return Decision(bool(decision.skip), str(decision.reason), decision.unsure)
    skip = bool(strategy.should_skip(task, push))
    return Decision(skip, f"{type(strategy).__name__} says {'skip' if skip else 'run'}")


def decide(strategy: Strategy, task: Task, push: Push) -> Decision:
    """A strategy that raises skips nothing."""
    try:
        return consult(strategy, task, push)
    except FAULTS as error:
        return Decision(False, f"the strategy raised {describe_fault(error)}", unsure=True, failed=True)


def wanted_backfill(strategy: Strategy, task: Task, push: Push) -> list[int]:
    """The skipped pushes that the strategy wants measured now. It raises what the strategy raises."""
    ask = getattr(strategy, "backfill", None)
    wanted = {int(index) for index in (ask and ask(task, push)) or ()}
    return sorted(wanted.intersection(task.skipped)) if wanted else []


def describe_fault(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:300]
