"""Strategies made of others. A part may be a name, which the registry looks up once all names are known."""

from collections.abc import Iterator
from typing import cast

from abtests.scheduling.model import Decision, Explained, Push, Strategy, Task, consult, wanted_backfill


class Composition(Explained):
    def __init__(self, *parts: Strategy | str) -> None:
        if not parts:
            raise ValueError("it needs at least one strategy")
        self.parts = parts

    def decisions(self, task: Task, push: Push) -> list[Decision]:
        """Every part is asked, so that one which keeps count misses no push."""
        return [consult(cast(Strategy, part), task, push) for part in self.parts]

    def backfill(self, task: Task, push: Push) -> set[int]:
        return {index for part in self.parts for index in wanted_backfill(cast(Strategy, part), task, push)}


class Any(Composition):
    """Skips if one part does."""

    def decide(self, task: Task, push: Push) -> Decision:
        decisions = self.decisions(task, push)
        skips = [each for each in decisions if each.skip]
        return skips[0] if skips else _joined(False, decisions, any(each.unsure for each in decisions))


class All(Composition):
    """Skips if all parts do."""

    def decide(self, task: Task, push: Push) -> Decision:
        decisions = self.decisions(task, push)
        runs = [each for each in decisions if not each.skip]
        return _joined(not runs, runs or decisions, bool(runs) and all(each.unsure for each in runs))


class Not(Composition):
    def __init__(self, *parts: Strategy | str) -> None:
        if len(parts) != 1:
            raise ValueError("it takes one strategy")
        super().__init__(*parts)

    def decide(self, task: Task, push: Push) -> Decision:
        [decision] = self.decisions(task, push)
        return decision if decision.unsure else Decision(not decision.skip, f"the opposite of: {decision.reason}")

    def backfill(self, task: Task, push: Push) -> set[int]:
        return set()


def _joined(skip: bool, decisions: list[Decision], unsure: bool) -> Decision:
    return Decision(skip, "; ".join(dict.fromkeys(each.reason for each in decisions)), unsure)


def walk(strategy: Strategy) -> Iterator[Strategy]:
    """The strategy and all that it is made of."""
    yield strategy
    for part in strategy.parts if isinstance(strategy, Composition) else ():
        yield from walk(cast(Strategy, part))
