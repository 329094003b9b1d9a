"""A branch's whole past, which a back-test replays. Strategies never get hold of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from statistics import median

import numpy as np

from abtests.scheduling.model import Push
from abtests.scheduling.pushes import Commit, pushes_of
from alerts.detection.model import History
from alerts.detection.tables import histories_of
from ingest.display import FULL_HASH
from ingest.errors import InputError
from ingest.formats.table import Table
from ingest.git import Repository


@dataclass(frozen=True)
class Track:
    """A task's record. It exists on the pushes where one of its series has a value."""

    name: str
    series: list[tuple[str, History]]  # By name. Their pushes are places in `Recording.pushes`.
    minutes: float | None = None
    paths: tuple[str, ...] = ()
    components: tuple[str, ...] = ()


@dataclass(frozen=True)
class Recording:
    branch: str
    pushes: list[Push]
    tracks: list[Track]
    detector: str = "default"


def relative_costs(minutes: Iterable[float | None]) -> list[float]:
    """Each duration over the median one. A task whose duration is unknown counts as the median."""
    minutes = list(minutes)
    usual = median([each for each in minutes if each] or [1])
    return [each / usual if each else 1.0 for each in minutes]


def from_table(
    table: Table,
    branch: str | None = None,
    minutes_of: Callable[[str], float | None] = lambda name: None,
    components: Mapping[str, Sequence[str]] | None = None,
    repository: Repository | None = None,
) -> Recording:
    """Each series of one branch is a task. Unless it is named, that is the branch with the most values."""
    series = [each for each in histories_of(table) if len(each.history.values)]
    sizes: dict[str, int] = {}
    for each in series:
        sizes[each.series.branch] = sizes.get(each.series.branch, 0) + len(each.history.values)
    if not sizes:
        raise InputError("The file has no values to replay.")
    if branch is None:
        branch = max(sizes, key=sizes.__getitem__)
    if branch not in sizes:
        raise InputError(f"The file has no branch {branch!r}. It has {', '.join(map(repr, sizes))}.")
    series = [each for each in series if each.series.branch == branch]
    places = np.unique(np.concatenate([each.history.pushes for each in series]))
    commits = _commits(table, branch)
    pushes = pushes_of(_from_git(commits, repository) if repository else commits, places.tolist(), components or {})
    tracks = []
    for each in series:
        name, history = (
            each.series.benchmark.name,
            replace(each.history, pushes=places.searchsorted(each.history.pushes)),
        )
        tracks.append(Track(name, [(name, history)], minutes_of(name)))
    return Recording(branch, pushes, tracks)


def _commits(table: Table, branch: str) -> list[Commit]:
    commits = {name: Commit(name) for name in table.order(branch)}
    for run in (*table.commits, *table.runs):
        if run.branch == branch and (known := commits.get(run.revision)):
            time = min(filter(None, (known.time, run.time)), default=None)
            parent = known.first_parent or run.parent.partition(",")[0]
            commits[run.revision] = Commit(run.revision, parent, time, known.files or run.files or None)
    return list(commits.values())


def _from_git(commits: list[Commit], repository: Repository) -> list[Commit]:
    """Takes each commit's files as its difference from the one before it in the file, whatever lay between."""
    repository.git_folder()  # Raises if it is no repository.
    names = [f"{commit.revision}^{{commit}}" if commit.revision.isprintable() else "?" for commit in commits]
    found = repository.run("cat-file", "--batch-check=%(objectname)", lines=names, offline=True).splitlines()
    hashes = [line if FULL_HASH.fullmatch(line) else None for line in found]
    if not (newest := next(filter(None, reversed(hashes)), None)):
        raise InputError(f"The repository in {repository.path} has none of the file's revisions.")
    line = repository.first_parents(newest, 2**31 - 1)[::-1]
    place = {name: at for at, name in enumerate(line)}
    oldest = min(place[name] for name in hashes if name in place)
    log = {commit.revision: commit for commit in repository.commits(line[oldest:])}
    result = []
    for commit, older, newer in zip(commits, [None, *hashes], hashes, strict=False):
        if newer in log:
            commit = commit._replace(time=commit.time or datetime.fromtimestamp(log[newer].time, UTC))
            if older in log and place[older] < place[newer]:
                changes = [log[name].files for name in line[place[older] + 1 : place[newer] + 1]]
                files = None if None in changes else [path for some in changes for path in some or ()]
                commit = commit._replace(first_parent="", files=files)
        result.append(commit)
    return result
