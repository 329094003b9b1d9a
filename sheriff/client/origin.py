"""Which commit was measured, and on which branch: from flags first, then the CI's variables, then the checkout."""

import re
from dataclasses import dataclass
from pathlib import Path

from ingest.display import short_revision
from ingest.errors import InputError
from ingest.git import Commit, GitError, Repository
from sheriff.client.ci import Job
from sheriff.client.terminal import warn


@dataclass(frozen=True)
class Origin:
    """With no checkout, revision and branch can be empty. The results file may still name them."""

    revision: str
    branch: str
    pull_request: int | None
    commit: Commit | None  # None if the checkout does not have it.


def find_origin(
    repository: Repository, job: Job, revision: str = "", branch: str = "", pull_request: int | None = None
) -> Origin:
    """Raises InputError rather than guess, because results on the wrong commit or branch raise false alerts."""
    pull_request = pull_request or job.pull_request
    if job.needs_pull_request and not pull_request:
        raise InputError(
            "These results may come from a pull request or a fork, and the CI does not say which. "
            "Pass --pull-request NUMBER."
        )
    head = _head(repository)
    if not revision and head and job.revision:
        revision = _measured_revision(repository, job, head, pull_request)
    revision = revision or job.revision or head or ""
    # A build number such as 1234 is a name of its own, though it may happen to start some commit's hash.
    found = repository.find(revision) if head and not re.fullmatch(r"[0-9a-fA-F]{1,6}", revision) else None
    branch = f"pull/{pull_request}" if pull_request else branch or job.branch or _branch(repository, head, found)
    commit = repository.commits([found], with_files=False)[0] if found else None
    return Origin(found or revision, branch, pull_request, commit)


def _head(repository: Repository) -> str | None:
    try:
        return repository.find("HEAD")
    except GitError as error:
        if "not a git repository" not in str(error):
            warn(f"Commits cannot be read from the checkout. {error}")
        return None


def _measured_revision(repository: Repository, job: Job, head: str, pull_request: int | None) -> str:
    if head == job.revision:
        return head
    parents = repository.commits([head], with_files=False)[0].parents
    if pull_request and len(parents) > 1 and job.revision in parents:
        return head  # A trial merge. It holds the target's newer commits too, so its results are not the head's.
    if not pull_request and job.workspace and repository.path.resolve().is_relative_to(Path(job.workspace).resolve()):
        raise InputError(
            f"The job was started for {short_revision(job.revision)}, but the checkout is at {short_revision(head)}. "
            "Say what was measured with --revision, and --branch or --pull-request."
        )
    return job.revision


def _branch(repository: Repository, head: str | None, revision: str | None) -> str:
    if not head:
        return ""
    branch = repository.current_branch()
    if not branch:
        raise InputError("The checkout is on no branch (a detached HEAD). Pass --branch or --pull-request.")
    if revision and revision != head and not repository.is_ancestor(revision, head):
        raise InputError(
            f"{short_revision(revision)} is not on the branch that is checked out. Pass --branch or --pull-request."
        )
    return branch
