"""A short hash that changes when a strategy's code or settings do, as decisions across an edit do not compare."""

import hashlib
import inspect
import re
from collections.abc import Mapping
from functools import cache

from abtests.scheduling.compositions import walk
from abtests.scheduling.model import Strategy

DEEPEST = 6


def fingerprint(strategy: Strategy) -> str:
    """Take it before the strategy is used: what it remembers later is no part of its version."""
    parts = [(type(part).__qualname__, _source(type(part).__module__), _plain(part)) for part in walk(strategy)]
    return version(parts)


def version(*facts: object) -> str:
    return hashlib.sha256(ascii(_plain(facts)).encode()).hexdigest()[:12]


@cache
def _source(module_name: str) -> str:
    try:
        return inspect.getsource(__import__(module_name, fromlist=["*"]))
    except (OSError, TypeError, ImportError):  # Compiled code has none.
        return module_name


def _plain(value: object, depth: int = 0) -> str:
    """The same text in every process, which rules out addresses and the order of sets."""
    if isinstance(value, str) or depth > DEEPEST:
        return value if isinstance(value, str) else type(value).__name__
    if inspect.isfunction(value):
        return value.__qualname__ + _source(value.__module__)
    if isinstance(value, Mapping):
        return str(sorted(_plain(item, depth) for item in value.items()))
    if isinstance(value, set | frozenset):
        return str(sorted(_plain(item, depth + 1) for item in value))
    if isinstance(value, list | tuple):
        return str([_plain(item, depth + 1) for item in value])
    if hasattr(value, "__dict__") and not inspect.ismodule(value):
        return _plain(vars(value), depth + 1)
    return re.sub(r" at 0x\w+", "", repr(value))
