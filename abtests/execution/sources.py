"""Finds the commits that a rerun names. Those names came from uploads, so they are not taken on trust."""

from collections.abc import Sequence
from dataclasses import dataclass

from abtests.execution.checkouts import Checkouts, fetch
from abtests.execution.orders import MOST_COMMITS, Commit
from ingest.display import FULL_HASH
from ingest.git import GitError, Repository

OWN_REFS = ("refs/heads", "refs/tags", "refs/remotes/origin")


@dataclass(frozen=True)
class Source(Checkouts):
    """Use it inside `exclusive_machine()`."""

    may_fetch: bool = False  # Into a local repository, which is otherwise only read: it is a CI job's own clone.

    def commit(self, name: str, allow_forks: bool) -> str:
        """The full hash. A host also serves its forks' commits by hash, so having one does not make it ours."""
        repository = self._repository()
        if not (revision := _own_commit(repository, name)):
            self._fetch(repository)
            revision = _own_commit(repository, name)
        if revision:
            return revision
        if not allow_forks:
            raise GitError(f"No branch or tag of the repository has the commit {name}.")
        if FULL_HASH.fullmatch(name) and not repository.find(name) and (remote := self._remote):
            fetch(repository, "--", remote, f"{name}:refs/checked-out/{name}")
        return repository.resolve(name)

    def trace(self, names: Sequence[str], allow_forks: bool) -> list[Commit]:
        """All the commits from the first name to the last. Those that were named keep their names."""
        hashes = [self.commit(name, allow_forks) for name in names]
        repository, known = self._repository(), dict(zip(hashes, names, strict=True))
        if not (line := repository.line_between(hashes[0], hashes[-1])):
            raise GitError(f"{names[0]} is not an ancestor of {names[-1]}.")
        if len(line) > MOST_COMMITS:
            raise GitError(f"The range has {len(line):,} commits, and the limit is {MOST_COMMITS:,}.")
        return [
            Commit(known.get(each.revision, each.revision), each.parents, each.time, each.author, each.message)
            for each in repository.commits(line, with_files=False)
        ]

    @property
    def _remote(self) -> str:
        return "origin" if self.may_fetch else "" if self._is_local else self.source

    def _fetch(self, repository: Repository) -> None:
        if self.may_fetch:
            is_shallow = repository.run("rev-parse", "--is-shallow-repository").strip() == "true"
            depth = ["--unshallow"] if is_shallow else []
            fetch(repository, "--tags", *depth, "origin", "+refs/heads/*:refs/remotes/origin/*")
        elif self._remote:
            self._fetch_branches(repository)


def _own_commit(repository: Repository, name: str) -> str | None:
    revision = repository.find(name)
    is_own = revision and repository.run("for-each-ref", "--count=1", f"--contains={revision}", *OWN_REFS)
    return revision if is_own else None
