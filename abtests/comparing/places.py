"""A revision on the branch that holds its results, and the commits that lead to it."""

import re
from typing import NamedTuple

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from ingest.arrays import Ints
from ingest.branches import TRUNKS
from ingest.errors import InputError
from ingest.lineage import OFF_BRANCH, leading_to, load_lineage
from ingest.lookup import find_revision
from ingest.models import Branch, Position, Project, Revision, Run

MOST_FORKS = 8
NO_IDS = np.empty(0, np.int64)


class Place(NamedTuple):
    branch: Branch
    revision: Revision


class Line(NamedTuple):
    """Revision ids, oldest first."""

    ancestors: Ints  # They end with the place's own.
    later: Ints
    branches: list[Branch]  # That it passes through, the nearest first.


def standing(branch: Branch) -> tuple[bool, bool, bool, int]:
    """Sorts the branches that share a commit: the trunk first, and pull requests last."""
    return branch.pull_request is not None, branch.name not in TRUNKS, not branch.alerts, branch.id


def find_place(project: Project, name: str, field: str, branch_name: str = "", as_change: bool = False) -> Place:
    """`name` is a revision, the start of a hash, or a branch, which stands for its latest measured commit.

    Of several branches with results for the commit, `as_change` prefers a pull request to the trunk.
    """
    revision = find_revision(project, name, field)
    if not revision:
        branch_name = re.sub(r"\A#(?=[0-9]+\Z)", "pull/", name)
        latest = _positions(project).filter(_is_measured(), branch__name=branch_name, index__isnull=False)
        if position := latest.order_by("-index").first():
            return Place(position.branch, position.revision)
        raise InputError(f"{field}: {name!r} is neither a known revision nor a branch with results")
    positions = _positions(project).filter(revision=revision).annotate(is_measured=_is_measured())
    if branch_name:
        positions = positions.filter(branch__name=branch_name)
    if not (found := list(positions)):
        raise InputError(f"{field}: {revision} is not on the branch {branch_name!r}")

    def preference(position: Position) -> tuple[object, ...]:
        is_passed_over = as_change and position.branch.pull_request is None
        return not position.is_measured, is_passed_over, standing(position.branch)  # type: ignore[attr-defined]

    return Place(min(found, key=preference).branch, revision)


def _is_measured() -> Exists:
    return Exists(Run.objects.filter(branch=OuterRef("branch"), revision=OuterRef("revision")))


def _positions(project: Project) -> QuerySet[Position]:
    return Position.objects.filter(branch__project=project).select_related("branch", "revision")


def load_line(place: Place) -> Line:
    """Follows a branch back to its first commit, and goes on along the branch that has that commit's parent."""
    branches: list[Branch] = []
    ancestors, later = NO_IDS, NO_IDS
    at: Place | None = place
    while at and len(branches) < MOST_FORKS:
        own, after = _on_branch(at)
        later = later if branches else after
        ancestors = np.concatenate([np.setdiff1d(own, ancestors, assume_unique=True), ancestors])
        branches.append(at.branch)
        at = None if at.branch.name in TRUNKS else _fork(int(own[0]), branches)
    return Line(ancestors, later, branches)


def _on_branch(place: Place) -> tuple[Ints, Ints]:
    lineage = load_lineage(place.branch)
    ancestors = leading_to(place.revision.id, lineage, place.branch.id)
    is_dropped = lineage.ranks(place.revision.id) == OFF_BRANCH
    return ancestors, NO_IDS if is_dropped else lineage.revision_ids[len(ancestors) :]


def _fork(first_id: int, passed: list[Branch]) -> Place | None:
    parent = Revision.objects.filter(id=first_id).values("first_parent")[:1]
    holders = Position.objects.filter(revision__project_id=passed[0].project_id, revision__name=parent)
    others = holders.exclude(branch__in=passed).select_related("branch", "revision")
    position = min(others, key=lambda each: standing(each.branch), default=None)
    return Place(position.branch, position.revision) if position else None
