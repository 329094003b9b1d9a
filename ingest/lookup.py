"""Finds the commit that a person has named."""

import re

from ingest.errors import InputError
from ingest.models import Project, Revision


def find_revision(project: Project, name: str, field: str) -> Revision | None:
    """By its name or the start of its hash."""
    if revision := project.revisions.filter(name=name).first():
        return revision
    if not re.fullmatch(r"[0-9a-fA-F]{6,64}", name) or project.branches.filter(name=name).exists():
        return None
    start = name.lower()
    matches = list(project.revisions.filter(name__startswith=start, name__regex=r"^[0-9a-f]{40,}$")[:2])
    if len(matches) > 1:
        raise InputError(f"{field}: several revisions start with {name!r}")
    return matches[0] if matches else None
