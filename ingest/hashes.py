"""Makes a short hash and the full one a single commit. Call it inside the project's lock."""

import re
from bisect import bisect_left
from collections.abc import Collection

from django.db.models import Q

from ingest import bulk
from ingest.display import FULL_HASH
from ingest.lookup import SHORT_LENGTHS
from ingest.models import Branch, Position, Revision
from ingest.positions import reorder
from ingest.signals import commits_renamed, names_in_use

SHORT_HASH = re.compile(rf"[0-9a-f]{{{SHORT_LENGTHS[0]},{SHORT_LENGTHS[-1]}}}")


def unify(branch: Branch, names: set[str], in_short: set[str]) -> dict[str, str]:
    """Gives stored commits their full names, and returns what to write for each name that has another spelling.

    `names` are those that have just arrived, and `in_short` the abbreviations of them that are stored.
    """
    full_names = _complete(branch.project_id, in_short.union(filter(SHORT_HASH.fullmatch, names)), names)
    if not full_names:
        return {}
    revisions = branch.project.revisions.only("project", "name", "first_parent", "merged")
    if not revisions.filter(Q(name__any=full_names) | Q(first_parent__any=full_names)).exists():
        return full_names
    both = {*full_names, *full_names.values()}
    # No index finds a merge by its other parents.
    candidates = revisions.filter(Q(name__any=both) | Q(first_parent__any=both) | ~Q(merged=""))
    users = [each for each in candidates if not both.isdisjoint(_names_in(each))]
    # A full hash that is merely stored may be a pull request's word, so only one that arrives renames.
    unconfirmed = {name for each in users for name in _names_in(each) if full_names.get(name) not in names}
    spellings = _choose(full_names, {each.name for each in users}, _fixed(branch, users) | unconfirmed)
    _rename(branch, users, {short: name for short, name in spellings.items() if short in full_names})
    return spellings


def respelled(names: str, spellings: dict[str, str]) -> str:
    """`names` has commas between."""
    return ",".join(spellings.get(name, name) for name in names.split(","))


def _names_in(revision: Revision) -> list[str]:
    return [revision.name, *revision.parent.split(",")]


def _full_hashes_starting_with(project_id: int, starts: Collection[str]) -> list[str]:
    """Of commits and their first parents. It reads one range of an index for each start."""
    queries = []
    for column in ("name", "first_parent"):
        where = f"{column} >= value AND {column} < value || 'g' AND length({column}) IN (40, 64) AND project_id = %s"
        if bulk.on_postgresql():  # The offset keeps the planner from comparing each start with each commit.
            source = f"unnest(%s) value, LATERAL (SELECT * FROM ingest_revision WHERE {where} OFFSET 0) found"
        else:
            source = f"json_each(%s) CROSS JOIN ingest_revision found WHERE {where}"
        queries.append(f"SELECT found.{column} FROM {source}")
    return [name for (name,) in bulk.fetch(" UNION ALL ".join(queries), *[bulk.as_array(starts), project_id] * 2)]


def _complete(project_id: int, shorts: set[str], arrived: set[str]) -> dict[str, str]:
    """The full hash of each short one that starts exactly one."""
    if not shorts:
        return {}
    known = sorted(filter(FULL_HASH.fullmatch, arrived.union(_full_hashes_starting_with(project_id, shorts))))
    full_names = {}
    for short in shorts:
        at = bisect_left(known, short)
        if len(matches := [name for name in known[at : at + 2] if name.startswith(short)]) == 1:
            full_names[short] = matches[0]
    return full_names


def _fixed(branch: Branch, users: list[Revision]) -> set[str]:
    """The names that must stay for now: those that work under way goes by, and for a pull request, all that landed."""
    fixed = {name for _, names in names_in_use.send(Revision, project=branch.project) for name in names or ()}
    if branch.pull_request is not None:
        on_branches = Position.objects.filter(revision__any=[each.id for each in users], branch__pull_request=None)
        landed = set(on_branches.values_list("revision_id", flat=True))
        fixed.update(name for each in users if each.id in landed for name in _names_in(each))
    return fixed


def _choose(full_names: dict[str, str], stored: set[str], fixed: set[str]) -> dict[str, str]:
    """Where the short name must stay, the full one stands for it. Commits that are both stored already stay two."""
    spellings: dict[str, str] = {}
    taken = set(stored)
    for short in sorted(full_names, key=lambda name: (name not in stored, name not in fixed, -len(name))):
        full = full_names[short]
        if short not in stored and short not in fixed:
            spellings[short] = spellings.get(full, full)
        elif full not in taken:
            taken.add(full)
            spellings |= {full: short} if short in fixed else {short: full}
    return spellings


def _rename(branch: Branch, users: list[Revision], new_names: dict[str, str]) -> None:
    changed = [each for each in users if not new_names.keys().isdisjoint(_names_in(each))]
    if not changed:
        return
    before = {name for each in users for name in _names_in(each)}
    for each in changed:
        each.name, each.first_parent = (new_names.get(name, name) for name in (each.name, each.first_parent))
        each.merged = respelled(each.merged, new_names)
    bulk.update(changed, ("name", "first_parent", "merged"))
    may_connect = len({new_names.get(name, name) for name in before}) < len(before)  # Two spellings were in use.
    positions = Position.objects.filter(revision__any=[each.id for each in changed])
    for other in branch.project.branches.filter(id__any=set(positions.values_list("branch_id", flat=True))):
        holder = branch if other == branch else other
        if may_connect:
            reorder(holder)
        elif holder.last_commit in new_names:
            holder.last_commit = new_names[holder.last_commit]
            holder.save(update_fields=["last_commit"])
    commits_renamed.send(Revision, project=branch.project, new_names=new_names)
