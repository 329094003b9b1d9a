"""Tells the server of the commits that ran no benchmark, so that an alert can list every suspect."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ingest.display import FULL_HASH, short_revision
from ingest.git import Commit, GitError, Repository
from sheriff.client.ci import Job
from sheriff.client.connection import Connection, Refused
from sheriff.client.origin import Origin
from sheriff.client.terminal import warn

MAX_COMMITS = 10_000
RECENT_COMMITS = 100  # How far back the server is asked, and how much a branch that it does not know starts with.
REFUSED_CONTENT = (400, 413)  # Any other refusal would meet the next request too.
BATCH_BYTES = 900_000  # Below the 1 MB that nginx allows by default.


def record_commits(connection: Connection, repository: Repository, origin: Origin, job: Job) -> int:
    """Sends what the checkout knows and the server does not, down to its recent commits. Returns how many."""
    if not origin.commit:
        return 0
    where = {"pull_request": origin.pull_request} if origin.pull_request else {"branch": origin.branch}
    listed = connection.get("revisions/", {**where, "limit": RECENT_COMMITS})["results"]
    known = {entry["revision"]: entry for entry in listed}
    base = [job.base] if origin.pull_request and FULL_HASH.fullmatch(job.base) else []
    line = repository.first_parents(origin.revision, MAX_COMMITS, without=base) or [origin.revision]
    # Down to the oldest that is known, not the newest: a shallow or late upload may have left holes between them.
    shared = [index for index, revision in enumerate(line) if revision in known]
    line = line[: shared[-1] + 1 if shared else RECENT_COMMITS]
    commits = repository.commits([revision for revision in reversed(line) if _is_incomplete(known.get(revision))])
    news = [
        commit for commit in commits if commit.files is not None or not known.get(commit.revision, {}).get("author")
    ]
    for batch in _batches(news, origin):
        connection.post_json("revisions/", batch, {"repository_url": job.repository_url})
    if known and not shared and not origin.pull_request:
        _warn_of_a_gap(repository, commits[0], known)
    return len(news)


def try_to_record_commits(connection: Connection, repository: Repository, origin: Origin, job: Job) -> int:
    """A history that cannot be read or stored is no reason to lose the results, or to go without a plan."""
    try:
        return record_commits(connection, repository, origin, job)
    except (GitError, Refused) as error:
        if isinstance(error, Refused) and error.status not in REFUSED_CONTENT:
            raise
        warn(f"Commits were not recorded. {error}")
        return 0


def described(commit: Commit, branch: str, pull_request: int | None = None) -> dict[str, object]:
    """As `POST revisions/` takes it."""
    return {
        "branch": branch,
        "pull_request": pull_request,
        "revision": commit.revision,
        "parent": ",".join(commit.parents),
        "time": commit.time,
        "author": commit.author,
        "message": commit.message,
        "files": commit.files,
    }


def _is_incomplete(entry: dict[str, Any] | None) -> bool:
    return not entry or not entry["author"] or entry["files"] is None


def _batches(commits: Sequence[Commit], origin: Origin) -> Iterator[list[dict[str, object]]]:
    batch: list[dict[str, object]] = []
    size = 0
    for commit in commits:
        entry = described(commit, origin.branch, origin.pull_request)
        if len(json.dumps(entry)) > BATCH_BYTES:
            # Unknown is true, where part of a list would say that the other files did not change.
            entry |= {"files": None, "message": commit.message[:10_000]}
        entry_size = len(json.dumps(entry))
        if batch and size + entry_size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += entry_size
    if batch:
        yield batch


def _warn_of_a_gap(repository: Repository, oldest: Commit, known: dict[str, Any]) -> None:
    if oldest.parents and oldest.parents[0] not in known and not repository.find(oldest.parents[0]):
        warn(
            f"This shallow clone ends at {short_revision(oldest.revision)}, before any commit that the server knows, "
            "so alerts cannot list the commits between. Fetch more (fetch-depth on GitHub, GIT_DEPTH on GitLab)."
        )
