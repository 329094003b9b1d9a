"""Finds the commit that a person has named."""

import re
from collections.abc import Iterable

from ingest.display import FULL_HASH
from ingest.errors import InputError
from ingest.models import Project, Revision

SHORT_LENGTHS = range(7, 17)  # Of a stored name that stands for a full hash.


def abbreviations(names: Iterable[str]) -> set[str]:
    """Of those that are full hashes."""
    return {name[:length] for name in filter(FULL_HASH.fullmatch, names) for length in SHORT_LENGTHS}


def find_revision(project: Project, name: str, field: str) -> Revision | None:
    """By its name, the start of its hash, or the whole hash of which only the start is stored."""
    if revision := project.revisions.filter(name=name).first():
        return revision
    if not re.fullmatch(r"[0-9a-fA-F]{6,64}", name) or project.branches.filter(name=name).exists():
        return None
    if starts := abbreviations([start := name.lower()]):
        return project.revisions.filter(name__any={start, *starts}).order_by("-name").first()
    matches = list(project.revisions.filter(name__startswith=start, name__regex=r"^[0-9a-f]{40,}$")[:2])
    if len(matches) > 1:
        raise InputError(f"{field}: several revisions start with {name!r}")
    return matches[0] if matches else None
