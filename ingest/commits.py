"""Records what is known of commits. Call it inside the project's lock."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, NamedTuple

from django.utils import timezone

from ingest import bulk, hashes
from ingest.heirs import owe_heirs
from ingest.lookup import abbreviations
from ingest.models import Branch, Position, Project, Revision, Series
from ingest.pending import owe_analysis
from ingest.positions import place, reorder
from ingest.signals import commits_described

DESCRIPTION = ("first_parent", "merged", "time", "author", "message", "files")
ORDERING = ("first_parent", "merged", "time")
UNKNOWN = ("", None)
NO_COMMIT = "0" * 40  # What CI gives as the commit before a scheduled run. Taken as a parent, it would make forks.


class Commit(NamedTuple):
    revision: str
    parent: str = ""
    time: datetime | None = None
    author: str = ""
    message: str = ""
    files: list[str] | None = None


class Placed(NamedTuple):
    revision_id: int
    index_on_branch: int | None
    name: str  # As it is stored, which may be a longer or shorter hash than was given.


def record_commits(branch: Branch, commits: Collection[Commit], overwrite: bool = False) -> dict[str, Placed]:
    """Adds commits to a branch, and returns their places by the names that were given.

    Results only fill in what is unknown; a list of revisions is trusted to `overwrite`.
    """
    described = _describe(commits)
    project = branch.project
    mentioned = _mentioned(described)
    shorts = abbreviations(mentioned)
    found = _load(project, shorts.union(described))
    in_short = shorts.intersection(name for each in found for name in (each.name, each.first_parent))
    if spellings := hashes.unify(branch, mentioned, in_short):
        described = _describe(_respelled(commit, spellings) for commit in commits)
        found = _load(project, described)
    revisions = {each.name: each for each in found if each.name in described}
    children = [each for each in found if each.name not in described and each.first_parent in described]
    amended = _amend_all(branch, revisions.values(), described, overwrite)
    reordered = [id for id, fields in amended.items() if not fields.isdisjoint(ORDERING)]
    common = {"project_id": project.id, "received": timezone.now()}
    new = {name: Revision(name=name, **known, **common) for name, known in described.items() if name not in revisions}
    bulk.save_new(list(new.values()))
    if reordered:
        for holder in project.branches.filter(positions__revision__any=reordered).distinct():
            reorder(branch if holder == branch else holder)
    indexes: dict[int, int | None] = {}
    if known_ids := [revision.id for revision in revisions.values()]:
        indexes.update(branch.positions.filter(revision__any=known_ids).values_list("revision_id", "index"))
    revisions |= new
    unsettled = {revision.id for revision in revisions.values() if revision.id not in indexes}.union(reordered)
    old_length = branch.length
    indexes = place(branch, [revisions[name] for name in described], indexes)
    first_unsettled = min(
        (index for id, index in indexes.items() if id in unsettled and index is not None), default=None
    )
    if first_unsettled == 0 and branch.upstream_id:  # The first commit says where the branch forked.
        owe_analysis(branch.series.all())
    if first_unsettled is not None and overwrite:  # After results, their analysis does this.
        owe_heirs(branch, first_unsettled)
    elif first_unsettled is not None:  # But only for their own series, and a fork that turns up concerns all.
        starts = [id for id in known_ids if id in unsettled]
        _owe_heirs_from(branch, starts + [each.id for each in children if revisions[each.first_parent].id in unsettled])
    news = (index for id, index in indexes.items() if overwrite or id in unsettled or amended.get(id))
    first_news = min((index for index in news if index is not None), default=None)
    if first_news is not None and (overwrite or first_news < old_length):  # It may lie in an alert's range.
        commits_described.send(Revision, branches=[branch], from_index=first_news)
    stored = {commit.revision: revisions[spellings.get(commit.revision, commit.revision)] for commit in commits}
    return {given: Placed(each.id, indexes[each.id], each.name) for given, each in stored.items()}


def _mentioned(described: dict[str, dict[str, Any]]) -> set[str]:
    parents = (known[field] for known in described.values() for field in ("first_parent", "merged") if field in known)
    return {*described, *(name for names in parents for name in names.split(","))}


def _respelled(commit: Commit, spellings: dict[str, str]) -> Commit:
    revision = spellings.get(commit.revision, commit.revision)
    return commit._replace(revision=revision, parent=hashes.respelled(commit.parent, spellings))


def _load(project: Project, names: Collection[str]) -> list[Revision]:
    """The known ones and their children."""
    wanted = f"{bulk.is_any('name')} OR {bulk.is_any('first_parent')}"
    sql = f"SELECT * FROM ingest_revision WHERE project_id = %s AND ({wanted})"
    return list(Revision.objects.raw(sql, [project.id, *[bulk.as_array(names)] * 2]))


def _owe_heirs_from(upstream: Branch, revision_ids: list[int]) -> None:
    """The branches whose first commit is one of these."""
    if revision_ids and upstream.pull_request is None:
        firsts = Position.objects.filter(revision__any=revision_ids, index=0, branch__upstream=upstream)
        if heirs := list(firsts.values_list("branch_id", flat=True)):
            owe_analysis(Series.objects.filter(branch__any=heirs))


def _describe(commits: Iterable[Commit]) -> dict[str, dict[str, Any]]:
    """The known fields of each commit, in order of first mention."""
    described: dict[str, dict[str, Any]] = {}
    for commit in commits:
        first, _, merged = ("" if commit.parent == NO_COMMIT else commit.parent).partition(",")
        values = (first, merged, commit.time, commit.author, commit.message, commit.files)
        known = {field: value for field, value in zip(DESCRIPTION, values, strict=True) if value not in UNKNOWN}
        earlier = described.get(commit.revision, {})
        described[commit.revision] = known | earlier
        if "time" in known and "time" in earlier:  # A later time is that of a rerun.
            described[commit.revision]["time"] = min(known["time"], earlier["time"])
    return described


def _amend_all(
    branch: Branch, revisions: Iterable[Revision], described: dict[str, dict[str, Any]], overwrite: bool
) -> dict[int, set[str]]:
    """Returns the fields that changed, by id. What a pull request says of a commit never reorders a branch."""
    disputed = [
        revision
        for revision in revisions
        if any(getattr(revision, field) != value for field, value in described[revision.name].items())
    ]
    landed: set[int] = set()
    if disputed and not overwrite:
        on_branches = Position.objects.filter(revision__any=[each.id for each in disputed], branch__pull_request=None)
        landed.update(on_branches.values_list("revision_id", flat=True))
    if branch.pull_request is not None:
        return {each.id: _amend(each, described[each.name], overwrite) for each in disputed if each.id not in landed}
    return {each.id: _amend(each, described[each.name], overwrite=each.id not in landed) for each in disputed}


def _amend(revision: Revision, known: dict[str, Any], overwrite: bool) -> set[str]:
    changes = {
        field: value
        for field, value in known.items()
        if getattr(revision, field) != value and (overwrite or getattr(revision, field) in UNKNOWN)
    }
    for field, value in changes.items():
        setattr(revision, field, value)
    revision.save(update_fields=changes)
    return set(changes)
