"""Strategies by name: the built-in ones, and those that the operator's own code adds or replaces."""

import sys
from collections.abc import Mapping
from copy import copy
from importlib import import_module
from pathlib import Path

from abtests.scheduling import builtin
from abtests.scheduling.adaptive import Adaptive
from abtests.scheduling.compositions import All, Any, Composition, Not
from abtests.scheduling.expressions import Call, parse
from abtests.scheduling.model import FAULTS, Strategy, describe_fault
from ingest.errors import InputError

BUILT_IN: dict[str, Strategy] = {
    "never": builtin.Never(),
    "always": builtin.Always(),
    "every-nth": builtin.EveryNth(),
    "random": builtin.Random(),
    "skip-unless-changed": builtin.SkipUnlessChanged(),
    "skip-unless-schedules": builtin.SkipUnlessSchedules(),
    "reuse": builtin.Reuse(),
    "seta": builtin.Seta(),
    "adaptive": Adaptive(),
}
COMPOSITIONS = {"any": Any, "all": All, "not": Not}
COMPARED = ("never", "seta", "adaptive")  # In every back-test.


class Registry:
    def __init__(self, given: Mapping[str, Strategy] | None = None) -> None:
        self.given = dict(given or {})
        for name in self.given:  # So that a fault shows now, and not on some later push.
            self._named(name, ())

    @property
    def names(self) -> list[str]:
        return list(BUILT_IN | self.given)

    def build(self, expression: str, within: tuple[str, ...] = ()) -> Strategy:
        """`within` has the given names whose definitions led here."""
        return self._called(Call(expression) if expression in self.given else parse(expression), within)

    def _called(self, call: Call, within: tuple[str, ...]) -> Strategy:
        name, arguments = call
        try:
            if name not in self.given and (kind := COMPOSITIONS.get(name.lower())):
                return kind(*(self._called(part, within) for part in arguments))
            strategy = self._named(name, within)
            if not arguments:
                return strategy
            if any(argument.arguments for argument in arguments):
                raise ValueError("put an argument with brackets in quotes")
            if configure := getattr(strategy, "with_arguments", None):
                return configure(*(argument.name for argument in arguments))
            if hasattr(BUILT_IN.get(name), "with_arguments"):
                return strategy  # The arguments were meant for the built-in that it replaces.
            raise ValueError("it takes no arguments")
        except InputError:
            raise
        except FAULTS as error:
            raise InputError(f"{name}: {error}.") from error

    def _named(self, name: str, within: tuple[str, ...]) -> Strategy:
        # Within its own definition, a replaced name still means the built-in.
        if name in self.given and not (within[-1:] == (name,) and name in BUILT_IN):
            if name in within:
                raise InputError(f"The strategy {name!r} is defined by itself: {' → '.join([*within, name])}.")
            return self._bound(self.given[name], (*within, name))
        if name.lower() in self.given and name not in self.given:
            return self._named(name.lower(), within)
        if name.lower() not in BUILT_IN:
            raise InputError(f"There is no strategy {name!r}. There are {', '.join(self.names)}, Any, All and Not.")
        return BUILT_IN[name.lower()]

    def _bound(self, strategy: Strategy | str, within: tuple[str, ...]) -> Strategy:
        if isinstance(strategy, str):
            return self.build(strategy, within)
        if isinstance(strategy, type):
            raise InputError(f"The strategy {within[-1]!r} has a class where it needs one's instance: add ().")
        if not callable(getattr(strategy, "should_skip", None)):
            raise InputError(f"The strategy {within[-1]!r} has no method should_skip(task, push).")
        if isinstance(strategy, Composition):
            strategy = copy(strategy)
            strategy.parts = tuple(self._bound(part, within) for part in strategy.parts)
        return strategy


def load(source: str | None) -> Registry:
    """`source` is `module:OBJECT`. That runs the module, so it comes from the operator and never from a request."""
    if not source or not source.strip():
        return Registry()
    module_name, _, attribute = source.strip().rpartition(":")
    if not module_name or not attribute:
        raise InputError(f"Cannot load strategies from {source!r}: write module:OBJECT, such as mine:STRATEGIES.")
    folder = Path.cwd()
    if module_name.endswith(".py"):
        folder, module_name = Path(module_name).resolve().parent, Path(module_name).stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        given = getattr(import_module(module_name), attribute)
    except FAULTS as error:
        raise InputError(f"Cannot load strategies from {source!r}: {describe_fault(error)}") from error
    if not isinstance(given, Mapping) or not all(isinstance(name, str) and name for name in given):
        raise InputError(f"Cannot load strategies from {source!r}: {attribute} must map names to strategies.")
    return Registry(given)
