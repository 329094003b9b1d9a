"""The plain strategies. Their names are those of Mozilla's taskgraph, where `never` means "never skip"."""

import hashlib
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from abtests.scheduling.globs import alternatives, first_match
from abtests.scheduling.model import Alert, Decision, Explained, Push, Task

UNKNOWN_FILES = Decision(False, "the changed files are unknown", unsure=True)
# Sampling counts on a later run to cover a skipped push, and a pull request has none.
PULL_REQUEST = Decision(False, "a pull request is not sampled", unsure=True)


@dataclass(frozen=True)
class Never(Explained):
    def decide(self, task: Task, push: Push) -> Decision:
        return Decision(False, "it is never skipped")


@dataclass(frozen=True)
class Always(Explained):
    def decide(self, task: Task, push: Push) -> Decision:
        return Decision(True, "it is always skipped")


@dataclass(frozen=True)
class EveryNth(Explained):
    n: int = 5

    def with_arguments(self, *arguments: str) -> Self:
        if len(arguments) != 1 or not arguments[0].isdecimal() or not int(arguments[0]):
            raise ValueError("it takes a whole number of 1 or more")
        return replace(self, n=int(arguments[0]))

    def decide(self, task: Task, push: Push) -> Decision:
        if push.pull_request is not None:
            return PULL_REQUEST
        skip = push.index % self.n != 0
        return Decision(skip, f"it runs on one push in {self.n}, and this is {'not ' * skip}that one")


@dataclass(frozen=True)
class Random(Explained):
    """The draw is a hash of the task and the commit, so asking again or replaying gives the same answer."""

    share: float = 0.5  # Of the pushes that are skipped.

    def with_arguments(self, *arguments: str) -> Self:
        if len(arguments) != 1 or not arguments[0].replace(".", "", 1).isdecimal() or float(arguments[0]) > 1:
            raise ValueError("it takes the share of pushes to skip, from 0 to 1")
        return replace(self, share=float(arguments[0]))

    def decide(self, task: Task, push: Push) -> Decision:
        if push.pull_request is not None:
            return PULL_REQUEST
        digest = hashlib.sha256(ascii((task.name, push.revision or push.index)).encode()).digest()
        skip = int.from_bytes(digest[:6]) < self.share * 2**48
        return Decision(skip, f"drawn at random, with {self.share:.0%} skipped")


@dataclass(frozen=True)
class SkipUnlessChanged(Explained):
    paths: tuple[str, ...] = ()  # Instead of the task's own.

    def with_arguments(self, *arguments: str) -> Self:
        for glob in arguments:
            alternatives(glob)  # So that a bad one is refused now, and not on some later push.
        return replace(self, paths=arguments)

    def decide(self, task: Task, push: Push) -> Decision:
        if not (paths := self.paths or task.paths):
            return Decision(False, "it has no paths set", unsure=True)
        if push.files is None:
            return UNKNOWN_FILES
        if not push.files:
            return Decision(False, "the push changes no file, so it was made to run things", unsure=True)
        if (changed := first_match(push.files, paths)) is not None:
            return Decision(False, f"{changed} changed")
        return Decision(True, f"nothing changed in {', '.join(paths)}")


@dataclass(frozen=True)
class SkipUnlessSchedules(Explained):
    components: tuple[str, ...] = ()  # Instead of the task's own.

    def with_arguments(self, *arguments: str) -> Self:
        return replace(self, components=arguments)

    def decide(self, task: Task, push: Push) -> Decision:
        if not (components := self.components or task.components):
            return Decision(False, "it has no components set", unsure=True)
        if push.files is None:
            return UNKNOWN_FILES
        if push.components is None:
            return Decision(False, "no files are mapped to components", unsure=True)
        if touched := push.components.intersection(components):
            return Decision(False, f"the push touches {', '.join(sorted(touched))}")
        return Decision(True, f"the push does not touch {', '.join(components)}")


@dataclass(frozen=True)
class Reuse(Explained):
    def decide(self, task: Task, push: Push) -> Decision:
        if task.existing:
            return Decision(True, f"reuses this commit's result on {task.existing}")
        if push.files == () and push.pull_request is None and task.ran[-1:] == [push.index - 1]:
            return Decision(True, "reuses the result of the previous push, which has the same files")
        return Decision(False, "there is no result to reuse")


@dataclass(frozen=True)
class Seta(Explained):
    """Mozilla's SETA, for benchmarks: what has regressed lately is of high value."""

    days: int = 90
    pushes: int = 500  # Instead, where there are no times.
    every: int = 5
    idle_minutes: int = 60

    def decide(self, task: Task, push: Push) -> Decision:
        if push.pull_request is not None:
            return PULL_REQUEST
        if any(alert.is_regression and self._is_recent(alert, push) for alert in reversed(task.alerts)):
            span = f"{self.days} days" if push.time else f"{self.pushes} pushes"
            return Decision(False, f"it regressed in the last {span}")
        if push.index % self.every == 0:
            return Decision(False, f"everything runs on one push in {self.every}")
        if push.time and push.previous_time and push.time - push.previous_time >= timedelta(minutes=self.idle_minutes):
            return Decision(False, f"there was no push for {self.idle_minutes} minutes")
        return Decision(True, "it has not regressed lately")

    def _is_recent(self, alert: Alert, push: Push) -> bool:
        if push.time and alert.time:
            return push.time - alert.time <= timedelta(days=self.days)
        return push.index - alert.push <= self.pushes
