"""The commits that a release is made of."""

import zlib
from dataclasses import dataclass

from alerts.models import Release
from ingest.branches import TRUNKS
from ingest.lineage import OFF_BRANCH, Lineage, load_lineage
from ingest.models import Branch


@dataclass(frozen=True)
class Ancestry:
    """`lineage` ends where the release ends, and reaches back through all of `branches`, the nearest first."""

    release: Release
    lineage: Lineage
    branches: list[Branch]
    previous: Release | None

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.lineage.revision_ids.tobytes())


def is_release_branch(branch: Branch) -> bool:
    """Otherwise it is a main line, which goes on without the release."""
    return branch.upstream_id is not None and branch.name not in TRUNKS


def load_ancestry(release: Release) -> Ancestry:
    """On a main line a release ends at its revision. On its own branch it goes on until the next is cut there."""
    whole, branches = load_lineage(release.branch), release.branch.with_upstreams()
    others = [other for other in release.project.releases.select_related("branch") if other.id != release.id]
    cut = whole.rank(release.revision_id)
    if is_release_branch(release.branch):
        later = (whole.rank(other.revision_id) for other in others if other.branch_id == release.branch_id)
        end = min((rank for rank in later if rank > cut), default=len(whole.revision_ids))
    elif cut != OFF_BRANCH:
        end = cut + 1
    else:  # A force push has dropped the commit. What had arrived before it is the best that is known.
        older = release.branch.positions.filter(revision__lt=release.revision_id).values_list("revision", flat=True)
        end = int(whole.ranks(list(older)).max(initial=OFF_BRANCH)) + 1
    lineage = Lineage(release.branch, whole.revision_ids[:end])
    here = (end if cut == OFF_BRANCH else cut, release.id)
    places = {other: (max(lineage.rank(other.revision_id), lineage.rank(other.fork_id)), other.id) for other in others}
    earlier = [other for other, place in places.items() if place[0] != OFF_BRANCH and place < here]
    return Ancestry(release, lineage, branches, max(earlier, key=places.__getitem__, default=None))


def shared_length(one: Ancestry, other: Ancestry) -> int:
    """How many of the first commits of `one` lead to a commit that `other` has too."""
    return int(one.lineage.ranks(other.lineage.revision_ids).max(initial=OFF_BRANCH)) + 1
