"""From a branch's commits to its pushes: the commits that CI was started for."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from abtests.scheduling.globs import touched_components
from abtests.scheduling.model import Push


class Commit(NamedTuple):
    revision: str
    first_parent: str = ""
    time: datetime | None = None
    files: Sequence[str] | None = None


def push_of(
    index: int, previous: Commit | None, commits: Sequence[Commit], components: Mapping[str, Sequence[str]]
) -> Push:
    """`commits` came after the previous push, oldest first, and the last is the one that was pushed."""
    files = changed_files(previous, commits)
    previous_time = previous.time if previous else None
    return Push(
        index, commits[-1].revision, commits[-1].time, previous_time, files, touched_components(files, components)
    )


def pushes_of(
    commits: Sequence[Commit], places: Iterable[int], components: Mapping[str, Sequence[str]], first_index: int = 0
) -> list[Push]:
    """`places` says which of the commits were pushed, in order."""
    pushes, last = list[Push](), -1
    for index, place in enumerate(places, first_index):
        pushes.append(push_of(index, commits[last] if pushes else None, commits[last + 1 : place + 1], components))
        last = place
    return pushes


def changed_files(previous: Commit | None, commits: Sequence[Commit]) -> tuple[str, ...] | None:
    """Unknown if a commit's files are, or if commits are missing: a part would say that the rest did not change."""
    files: set[str] = set()
    for commit in commits:
        if commit.files is None or (previous and commit.first_parent not in ("", previous.revision)):
            return None
        files.update(commit.files)
        previous = commit
    return tuple(sorted(files))
