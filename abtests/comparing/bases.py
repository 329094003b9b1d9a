"""Finds what a change is to be compared with: where it left the branch that it is meant for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from abtests.comparing.places import MOST_FORKS, Place, load_line, standing
from ingest.branches import TRUNKS
from ingest.models import Branch, Position, Revision

MOST_ANCESTORS = 1000


class Base(NamedTuple):
    place: Place | None
    nearer: list[str]  # Ancestors that would be a better base, if results came for them.
    unmeasured: str = ""  # The real base, where only the checkout knows it and `place` stands in.


def find_base(change: Place, target: str = "", ancestors: Sequence[str] = (), merge_base: str = "") -> Base:
    """The merge base, as far as it is known. For a commit of a main line, the one before it.

    `ancestors` is what a checkout knows of the change, nearest first: the server may lack the latest of them.
    `merge_base` is the one at which the checkout sees it leave the target.
    """
    branch = change.branch
    is_own_target = target == branch.name or (not target and _is_watched(branch))
    names = [] if is_own_target else list(dict.fromkeys([*ancestors, *_known_ancestors(change)]))
    # What was measured as a part of the change is no base for it, even once it has been merged.
    measured = branch.runs.filter(revision__name__any=names) if branch.pull_request is not None else branch.runs.none()
    own = {change.revision.name, *measured.values_list("revision__name", flat=True)}
    distances = {name: distance for distance, name in enumerate(names)}
    shared = defaultdict(list)
    for position in _holders(branch, [*names, *own] if names else []):
        shared[position.branch].append(position)
    has_target = any(each.name == target for each in shared)
    candidates = []
    for other, positions in shared.items():
        outside = [each for each in positions if each.revision.name not in own]
        # A branch that has the change's own commits is the one that it was pushed from.
        may_be_target = not target and other.pull_request is None and len(outside) == len(positions)
        if outside and (other.name == target if has_target else _is_watched(other) or may_be_target):
            newest = max(outside, key=lambda each: (each.index is not None, each.index or 0, each.arrival))
            # A force push may have dropped the true base, and left only its ancestors on the branch.
            dropped = [each for each in outside if each.index is None]
            nearest = min([newest, *dropped], key=lambda each: distances[each.revision.name])
            candidates.append((distances[nearest.revision.name], standing(other), Place(other, nearest.revision)))
    if candidates:
        distance, _, place = min(candidates, key=lambda candidate: candidate[:2])
        nearer = names[:distance]
        return Base(place, nearer, merge_base if merge_base in nearer and merge_base not in own else "")
    return Base(None if branch.pull_request is not None else _previous(change), names)


def nearest_known(change: Place, ancestors: Sequence[str]) -> Base:
    """For a base that only the checkout knows. `ancestors` starts with it."""
    distances = {name: distance for distance, name in enumerate(ancestors)}
    holders = _holders(change.branch, ancestors)
    if not holders:
        return Base(None, list(ancestors))
    nearest = min(holders, key=lambda each: (distances[each.revision.name], standing(each.branch)))
    nearer = list(ancestors[: distances[nearest.revision.name]])
    return Base(Place(nearest.branch, nearest.revision), nearer, ancestors[0])


def _is_watched(branch: Branch) -> bool:
    return branch.pull_request is None and (branch.alerts or branch.name in TRUNKS)


def _holders(own: Branch, names: Sequence[str]) -> list[Position]:
    """Other pull requests are left out: an open one is no baseline, and each may have listed the trunk's commits."""
    found = Position.objects.filter(revision__project_id=own.project_id, revision__name__any=names)
    found = found.filter(branch__pull_request=None).exclude(branch=own)
    return list(found.select_related("revision").defer("revision__files").prefetch_related("branch"))


def _known_ancestors(change: Place) -> list[str]:
    """Through all parents, nearest first, as far as the first commits of a main line."""
    parents: dict[str, str] = {}
    names, seen, branch_ids = [change.revision.name], {change.revision.name}, [change.branch.id]
    walked: set[int] = set()
    for _ in range(MOST_FORKS):
        walked.update(branch_ids)
        rows = Revision.objects.filter(positions__branch__any=branch_ids).values_list("name", "first_parent", "merged")
        parents |= {name: f"{first},{merged}" for name, first, merged in rows}
        for name in names:
            if len(names) < MOST_ANCESTORS:
                news = [each for each in dict.fromkeys(parents.get(name, "").split(",")) if each and each not in seen]
                seen.update(news)
                names.extend(news)
        # It may stand on the commits of another pull request, or of the branch that it was pushed from.
        ends = [name for name in names if name not in parents]
        reached = {each.revision.name for each in _holders(change.branch, ends) if _is_watched(each.branch)}
        ends = list(set(ends) - reached)
        below = Position.objects.filter(revision__project_id=change.branch.project_id, revision__name__any=ends)
        if not (branch_ids := list(set(below.values_list("branch_id", flat=True)) - walked)):
            break
    return names[1:]


def _previous(change: Place) -> Place | None:
    ancestors = load_line(change).ancestors
    if len(ancestors) < 2:
        return None
    holders = Position.objects.filter(revision_id=int(ancestors[-2])).select_related("branch", "revision")
    position = min(holders, key=lambda each: (each.branch != change.branch, standing(each.branch)))
    return Place(position.branch, position.revision)
