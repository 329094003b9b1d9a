"""Globs over a repository's paths: `*` stays within a folder, `**` spans folders, and a folder holds its files.

Braces hold alternatives.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from ingest.errors import InputError

MOST_ALTERNATIVES = 64
TOKEN = re.compile(r"\[[^][/]+\]|[^[{},]+|.", re.DOTALL)  # In a set such as [{], a brace or comma is plain text.
STARS_IN_A_NAME = re.compile(r"(?<=[^/])\*\*|\*\*(?=[^/])")


def split_list(text: str) -> list[str]:
    """Splits at the commas that are outside braces."""
    globs, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token == "{") - (token == "}")
        if token == "," and depth <= 0:
            globs.append("")
        else:
            globs[-1] += token
    return [glob.strip() for glob in globs if glob.strip()]


@lru_cache(maxsize=4096)
def alternatives(glob: str) -> tuple[str, ...]:
    """The plain globs that it stands for, with no braces and `**` only as a whole name. Raises InputError."""
    plain: list[str] = []
    for each in _without_braces(glob):
        first, *rest = STARS_IN_A_NAME.split(re.sub(r"\*{3,}", "**", each))
        spelled = [first]
        for text in rest:
            spelled = _joined(spelled, [f"*{text}", f"*/**/*{text}"], glob)
        plain = _limited(plain + spelled, glob)
    return tuple(plain)


def _without_braces(glob: str) -> list[str]:
    current = [""]
    opened: list[tuple[list[str], list[str]]] = []  # For each open brace: what precedes it, and its choices so far.
    for token in TOKEN.findall(glob):
        if token == "{":
            opened.append((current, []))
            current = [""]
        elif token == "," and opened:
            opened[-1][1].extend(current)
            current = [""]
        elif token == "}":
            if not opened:
                raise _unpaired(glob)
            before, choices = opened.pop()
            if not choices:
                raise InputError(f"The braces in {glob!r} need a comma. For the signs themselves, write [{{] and [}}].")
            current = _joined(before, choices + current, glob)
        else:
            current = [each + token for each in current]
    if opened:
        raise _unpaired(glob)
    return current


def _unpaired(glob: str) -> InputError:
    return InputError(f"The braces in {glob!r} do not pair up. In a strategy, put a glob with commas in quotes.")


def _joined(starts: list[str], ends: list[str], glob: str) -> list[str]:
    return _limited([start + end for start in starts for end in _limited(ends, glob)], glob)


def _limited(globs: list[str], glob: str) -> list[str]:
    if len(globs) > MOST_ALTERNATIVES:
        raise InputError(f"The glob {glob!r} has more than {MOST_ALTERNATIVES} alternatives. Split it into several.")
    return globs


@lru_cache(maxsize=65_536)
def matches(path: str, glob: str) -> bool:
    names = path.split("/")
    return any(_matches_plain(names, each) for each in alternatives(glob))


def _matches_plain(names: list[str], glob: str) -> bool:
    reached = {0}  # How many of the names the glob's parts so far can stand for.
    for part in glob.split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif part not in ("", "."):
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True


def first_match(files: Iterable[str], globs: Sequence[str]) -> str | None:
    return next((path for path in files if any(matches(path, glob) for glob in globs)), None)


def touched_components(files: Sequence[str] | None, components: Mapping[str, Sequence[str]]) -> frozenset[str] | None:
    if files is None or not components:
        return None
    return frozenset(name for name, globs in components.items() if first_match(files, globs) is not None)
