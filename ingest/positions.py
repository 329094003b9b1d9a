"""Keeps a branch's stored order equal to `branch_order` of its commits. Call these inside the project's lock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import Q

from ingest import bulk
from ingest.errors import InputError
from ingest.formats.order import Commit, branch_order, left_behind
from ingest.lookup import find_revision
from ingest.models import Branch, Position, Revision
from ingest.models.commits import joined_parents, new_stamp
from ingest.pending import allow_for_moves, owe_analysis

TOTALS = ("arrivals", "length", "last_commit", "latest_time", "order_stamp")


@dataclass
class Member:
    revision_id: int
    commit: Commit
    stored: tuple[int | None, int, bool] | None = None  # Its row's index, arrival and abandoned.


def place(branch: Branch, revisions: Sequence[Revision], indexes: dict[int, int | None]) -> dict[int, int | None]:
    """Puts the revisions on the branch, and returns their indexes by id. `indexes` has those that are on it already."""
    new = [revision for revision in revisions if revision.id not in indexes]
    if not new:
        return indexes
    follows_the_known = all(revision.id in indexes for revision in revisions[: len(indexes)])
    if follows_the_known and _extend(branch, new):
        return indexes | _append(branch, new)
    arrives_last = follows_the_known or all(revision.first_parent for revision in new)
    if arrives_last and (resorted := _sort_the_end(branch, new)):
        return indexes | resorted
    return _store(branch, _merge_arrivals(_members(branch), revisions))


def reorder(branch: Branch) -> None:
    _store(branch, _members(branch))


def name_head(branch: Branch, head: str) -> None:
    """Makes `head` the branch's last commit, as after a reset. Later commits extend the branch as usual."""
    commits = [member.commit for member in _members(branch)]
    found = find_revision(branch.project, head, "head")
    if not found or all(commit.name != found.name for commit in commits):
        raise InputError(f"head: {head!r} is not a known commit of the branch {branch.name!r}")
    abandon(branch, left_behind(commits, found.name))


def abandon(branch: Branch, names: set[str]) -> None:
    """Takes these commits, and no others, off the branch until they get a descendant."""
    members = _members(branch)
    for member in members:
        member.commit = member.commit._replace(abandoned=member.commit.name in names)
    _store(branch, members)


def _extend(branch: Branch, new: list[Revision]) -> bool:
    """Whether the new commits simply extend the branch, as nearly all do. This spares a full sort."""
    previous, latest, gaps = branch.last_commit, branch.latest_time, []
    for revision in new:
        if revision.merged and previous in revision.merged.split(","):
            return False
        if not previous or revision.first_parent != previous:
            if revision.time and latest and revision.time < latest:
                return False
            gaps += [revision.first_parent] if revision.first_parent else []
        previous, latest = revision.name, _later(latest, revision.time)
    names = [revision.name for revision in new]
    if len({*gaps, *names}) < len(gaps) + len(names):
        return False
    # They must fill no gap, start no fork and merge nothing that is here.
    # A child of the last commit exists only if a head was named.
    parents = [revision.first_parent for revision in new if revision.first_parent]
    merged = [name for revision in new if revision.merged for name in revision.merged.split(",")]
    holders = bulk.fetch(  # Not a join, for which both planners would read the whole branch.
        f"""
        SELECT (SELECT branch_id FROM ingest_position WHERE revision_id = ingest_revision.id AND branch_id = %s)
        FROM ingest_revision WHERE {bulk.is_any("first_parent")} OR {bulk.is_any("name")}
        """,
        *(branch.id, bulk.as_array(names + parents), bulk.as_array(gaps + merged)),
    )
    return (branch.id,) not in holders


def _append(branch: Branch, new: list[Revision]) -> dict[int, int]:
    ids, indexes = [revision.id for revision in new], list(range(branch.length, branch.length + len(new)))
    arrivals = list(range(branch.arrivals, branch.arrivals + len(new)))
    bulk.insert(Position, len(new), branch_id=branch.id, revision_id=ids, index=indexes, arrival=arrivals)
    branch.arrivals, branch.length, branch.last_commit = arrivals[-1] + 1, indexes[-1] + 1, new[-1].name
    branch.latest_time = _later(branch.latest_time, *(revision.time for revision in new))
    branch.save(update_fields=TOTALS)
    return dict(zip(ids, indexes, strict=True))


def _sort_the_end(branch: Branch, new: list[Revision]) -> dict[int, int | None] | None:
    """Places commits whose results came out of order, by sorting only from the first commit that they can move.

    None if a fork may be involved, since which side stays depends on the whole branch.
    """
    names = [revision.name for revision in new]
    parents = [name for revision in new for name in (revision.first_parent, *revision.merged.split(",")) if name]
    is_near = Q(first_parent__any=names + parents) | Q(name__any=parents)
    if times := [revision.time for revision in new if revision.time]:
        is_near |= Q(time__gte=min(times)) | Q(time=None)
    near = list(Revision.objects.filter(is_near, project=branch.project_id).values_list("id", flat=True))
    indexes = list(branch.positions.filter(revision__any=near).values_list("index", flat=True))
    if not indexes or None in indexes:
        return None
    start = min(index for index in indexes if index is not None)
    end = _members(branch, Q(index__gte=start))
    members = end + [_newcomer(revision) for revision in new]
    commits = [member.commit for member in members]
    order = _order(members, start)
    merged = {name for commit in commits for name in commit.parent.split(",")[1:]}
    stored = {member.commit.name: member.stored[0] for member in end if member.stored}
    # The last test fails where an earlier commit's clock bears on the order here.
    if len(order) < len(members) or not merged.isdisjoint(order) or _order(end, start) != stored:
        return None
    arrivals = [member.stored[1] for member in end if member.stored]
    arrivals += range(branch.arrivals, branch.arrivals + len(new))
    branch.arrivals, branch.length = branch.arrivals + len(new), branch.length + len(new)
    branch.latest_time = _later(branch.latest_time, *times)
    return _write(branch, members, order, arrivals)


def _later(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


def _order(members: list[Member], start: int = 0) -> dict[str, int]:
    return {name: index for index, name in enumerate(branch_order([member.commit for member in members]), start)}


def _newcomer(revision: Revision) -> Member:
    return Member(revision.id, _commit(revision.name, revision.first_parent, revision.merged, revision.time))


def _commit(name: str, first_parent: str, merged: str, time: datetime | None, abandoned: bool = False) -> Commit:
    return Commit(name, joined_parents(first_parent, merged), time.timestamp() if time else None, abandoned)


def _members(branch: Branch, *only: Q) -> list[Member]:
    described = (f"revision__{field}" for field in ("name", "first_parent", "merged", "time"))
    positions = branch.positions.filter(*only).order_by("arrival")
    rows = positions.values_list("revision_id", "index", "arrival", "abandoned", *described)
    return [Member(row[0], _commit(row[4], row[5], row[6], row[7], row[3]), row[1:4]) for row in rows]


def _merge_arrivals(members: list[Member], revisions: Sequence[Revision]) -> list[Member]:
    """New commits arrive last. But where a history lists them before a known commit, its order is all there is."""
    known = {member.revision_id for member in members}
    before: defaultdict[int | None, list[Member]] = defaultdict(list)
    next_known = None
    for revision in reversed(revisions):
        if revision.id in known:
            next_known = revision.id
        else:
            before[None if revision.first_parent else next_known].append(_newcomer(revision))
    merged = [each for member in members for each in (*reversed(before.get(member.revision_id, ())), member)]
    return merged + before[None][::-1]


def _store(branch: Branch, members: list[Member]) -> dict[int, int | None]:
    order = _order(members)
    times = [member.commit.time for member in members if member.commit.time is not None]
    branch.arrivals, branch.length = len(members), len(order)
    branch.latest_time = datetime.fromtimestamp(max(times), UTC) if times else None
    return _write(branch, members, order, range(len(members)))


def _write(
    branch: Branch, members: list[Member], order: dict[str, int], arrivals: Sequence[int]
) -> dict[int, int | None]:
    rows = {
        member.revision_id: (order.get(member.commit.name), arrival, member.commit.abandoned)
        for arrival, member in zip(arrivals, members, strict=True)
    }
    if changed := [member.revision_id for member in members if member.stored != rows[member.revision_id]]:
        branch.positions.filter(revision__any=changed).delete()
        index, arrival, abandoned = (list(column) for column in zip(*(rows[id] for id in changed), strict=True))
        columns = {"revision_id": changed, "index": index, "arrival": arrival, "abandoned": abandoned}
        bulk.insert(Position, len(changed), branch_id=branch.id, **columns)
        branch.order_stamp = new_stamp()
        _owe_what_moved(branch, {m.revision_id: (m.stored[0], rows[m.revision_id][0]) for m in members if m.stored})
    branch.last_commit = next(reversed(order), "")
    branch.save(update_fields=TOTALS)
    return {revision_id: row[0] for revision_id, row in rows.items()}


def _owe_what_moved(branch: Branch, moves: dict[int, tuple[int | None, int | None]]) -> None:
    """`moves` has each revision's old and new index. Commits that merely make room for others change no history."""
    moved = {revision_id: move for revision_id, move in moves.items() if move[0] != move[1]}
    if not moved:
        return
    first = min(index for move in moved.values() for index in move if index is not None)
    allow_for_moves(branch, first)
    later = [id for id, move in moves.items() if any(index is not None and index >= first for index in move)]
    measured = [moves[id] for id in set(branch.runs.filter(revision__any=later).values_list("revision_id", flat=True))]
    kept = sorted((old, new) for old, new in measured if old is not None and new is not None)
    if len(kept) < len(measured) or kept != sorted(kept, key=lambda move: move[1]):
        owe_analysis(branch.series.all(), first)
