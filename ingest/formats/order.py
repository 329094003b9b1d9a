"""Puts a branch's commits in order: by ancestry, else by commit time, else by arrival."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

Age = tuple[float, int]  # Commit time, then arrival.


class Commit(NamedTuple):
    name: str
    parent: str = ""  # A merge's parents have commas between, first parent first.
    time: float | None = None
    abandoned: bool = False  # A named head left it behind; only a later descendant brings it back.


def first_parent(parents: str) -> str:
    return parents.partition(",")[0]


def branch_order(commits: Sequence[Commit]) -> list[str]:
    """The commits that are on the branch, oldest first. `commits` is in order of arrival.

    First parents form trees. From each tree one chain stays: at a fork, the side with the newest commit.
    """
    ages = _ages(commits)
    parents = _first_parents(commits)
    children, roots = defaultdict(list), defaultdict(list)
    for name, parent in parents.items():
        if parent in parents:
            children[parent].append(name)
        else:
            roots[parent or (name,)].append(name)  # Children of one unknown parent are a fork too.
    newest = _newest_descendants(commits, ages, parents, children)
    placed = []
    for sides in roots.values():
        age: Age = (-math.inf, -1)
        while living := [side for side in sides if side in newest]:
            name = max(living, key=newest.__getitem__)
            age = max(age, ages[name])  # A wrong clock never puts a commit before its parent.
            placed.append((age, name))
            sides = children[name]
    return [name for _, name in sorted(placed, key=lambda entry: entry[0])]


def left_behind(commits: Sequence[Commit], head: str) -> set[str]:
    """The commits that are not on the branch when `head` is its last one."""
    parents = _first_parents(commits)
    line = set()
    at = head
    while at in parents:
        line.add(at)
        at = parents[at]
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    relatives = [*children[at]] if at else [name for name in line if not parents[name]]
    for name in relatives:
        relatives.extend(children[name])
    rivals = set(relatives) - line
    order = branch_order([commit._replace(abandoned=commit.name in rivals) for commit in commits])
    return parents.keys() - order[: order.index(head) + 1]


def _ages(commits: Sequence[Commit]) -> dict[str, Age]:
    """A commit without a time comes after all that arrived before it."""
    ages, latest = {}, -math.inf
    for arrival, commit in enumerate(commits):
        time = latest if commit.time is None else commit.time
        ages[commit.name] = (time, arrival)
        latest = max(latest, time)
    return ages


def _first_parents(commits: Sequence[Commit]) -> dict[str, str]:
    """Git cannot make a circle of parents, but an upload can. It is cut, so that its results are not hidden."""
    parents = {commit.name: first_parent(commit.parent) for commit in commits}
    reached_from: dict[str, str] = {}
    for start in parents:
        at = start
        while at in parents and at not in reached_from:
            reached_from[at] = start
            at = parents[at]
        if reached_from.get(at) == start:
            parents[at] = ""
    return parents


def _newest_descendants(
    commits: Sequence[Commit], ages: dict[str, Age], parents: dict[str, str], children: dict[str, list[str]]
) -> dict[str, tuple[bool, Age]]:
    """Ranks each commit by the best among itself and its descendants. An abandoned side has no rank."""
    merged = {parent for commit in commits for parent in commit.parent.split(",")[1:]}
    abandoned = {commit.name for commit in commits if commit.abandoned}
    top_down = [name for name, parent in parents.items() if parent not in parents]
    for name in top_down:
        top_down.extend(children[name])
    newest: dict[str, tuple[bool, Age]] = {}
    for name in reversed(top_down):
        ranks = [newest[child] for child in children[name] if child in newest]
        # A side that ends in a merge's second parent is a topic branch, whatever its clock says.
        is_trunk = any(trunk for trunk, _ in ranks) if ranks else name not in merged
        if name not in abandoned:
            ranks.append((is_trunk, ages[name]))
        if ranks:
            newest[name] = max(ranks)
    return newest
