"""Globs over a repository's paths: `*` stays within a folder, `**` spans folders, and a folder holds its files."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache


@lru_cache(maxsize=65_536)
def matches(path: str, glob: str) -> bool:
    names = path.split("/")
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
