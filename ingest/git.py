"""The one place that runs git. A name that a user gave reaches git only through `find`, on standard input."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ingest.display import FULL_HASH, subject_of
from ingest.errors import InputError

# Git sets these for hooks. They would aim every command at the hook's repository, whatever its folder.
LOCATION_VARIABLES = {
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE", "GIT_NAMESPACE"),
}
# Spells out everything that a user's configuration could change about the output.
LOG = (
    *("-c", "log.showRoot=false", "-c", "diff.relative=false", "log", "--stdin", "--no-walk=unsorted", "-z"),
    *("--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8"),
    "--format=%x00%H%x00%P%x00%ct%x00%aN%x00%B",
)
# Finding renames would need the files' contents, and would hide the old name.
CHANGED_FILES = ("--name-only", "--first-parent", "-m", "--no-renames", "--ignore-submodules=none")


class GitError(InputError):
    """Git is missing, or refused. The message is git's own."""


@dataclass(frozen=True)
class Commit:
    revision: str
    parents: tuple[str, ...]
    time: int  # When it was committed, in seconds since 1970. A rebase keeps the author's date, so that is no use.
    author: str
    message: str
    files: tuple[str, ...] | None  # Changed since the first parent; None if the checkout cannot tell.

    @property
    def subject(self) -> str:
        return subject_of(self.message)


@dataclass(frozen=True)
class Repository:
    """A checkout, a folder in one, or a bare repository. Methods other than `find` and `resolve` take full hashes."""

    path: Path

    def run(
        self, *arguments: str | Path, lines: Sequence[str] = (), offline: bool = False, time_limit: float | None = None
    ) -> str:
        """Git's output. With `offline`, a partial clone fails where it would fetch what it lacks."""
        environment = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
        environment |= {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"} | ({"GIT_ALLOW_PROTOCOL": ""} if offline else {})
        try:
            done = subprocess.run(
                ["git", "-C", self.path, *arguments],
                input=os.fsencode("".join(f"{line}\n" for line in lines)),
                capture_output=True,
                env=environment,
                timeout=time_limit,
            )
        except subprocess.TimeoutExpired:  # Its text has the arguments, and a URL may hold a password.
            raise GitError(f"git: no answer within {time_limit:g} s") from None
        except OSError as error:
            raise GitError(f"Cannot run git: {error.strerror}.") from error
        if done.returncode:
            raise GitError(f"git: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
        return done.stdout.decode(errors="replace")

    def find(self, name: str) -> str | None:
        """The full hash of the commit that a hash, branch, tag or `HEAD~2` names, if the repository has it."""
        if not name or not name.isprintable():
            return None
        try:
            found = self.run("cat-file", "--batch-check=%(objectname)", lines=[f"{name}^{{commit}}"], offline=True)
        except GitError:
            self.run("rev-parse", "--git-dir")  # Raises if the fault is the repository's, and not the name's.
            return None
        return found.strip() if FULL_HASH.fullmatch(found.strip()) else None

    def resolve(self, name: str) -> str:
        if revision := self.find(name):
            return revision
        raise GitError(f"The repository has no commit named {name!r}.")

    def git_folder(self) -> Path:
        """Where the objects and refs are, which all worktrees of a repository share."""
        return (self.path / self.run("rev-parse", "--git-common-dir").removesuffix("\n")).resolve()

    def current_branch(self) -> str | None:
        """None on a detached HEAD."""
        return self.run("branch", "--show-current").strip() or None

    def setting(self, name: str) -> str:
        return self.run("config", "--default=", "--get", "--", name).strip()

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.run("rev-list", "--max-count=1", *_hashes(older), "--not", *_hashes(newer), "--")

    def first_parents(self, head: str, limit: int, without: Sequence[str] = ()) -> list[str]:
        """`head` and its first-parent ancestors, newest first, down to any that `without` already contains."""
        ends = [*_hashes(head), "--not", *_hashes(*without)]
        return self.run("rev-list", "--first-parent", "--ignore-missing", f"--max-count={limit}", *ends, "--").split()

    def line_between(self, older: str, newer: str) -> list[str]:
        """The commits from `older` to `newer`, both included; empty if the one does not lead to the other.

        At a merge it follows the first parent that leads to `older`.
        """
        listing = self.run("rev-list", "--ancestry-path", "--parents", *_hashes(newer), "--not", *_hashes(older), "--")
        parents = {revision: rest for revision, *rest in map(str.split, listing.splitlines())}
        if newer not in parents:
            return []
        line = [newer]
        while line[-1] != older:
            line.append(next(parent for parent in parents[line[-1]] if parent in parents or parent == older))
        return line[::-1]

    def commits(self, revisions: Sequence[str], *, with_files: bool = True) -> list[Commit]:
        """The commits, in the order given."""
        if not revisions:
            return []
        try:
            log = self.run(*LOG, *(CHANGED_FILES if with_files else ()), lines=_hashes(*revisions), offline=True)
        except GitError:
            if not with_files:
                raise
            return self.commits(revisions, with_files=False)  # A clone without trees.
        return [commit if commit.parents else self._oldest(commit) for commit in _parse_log(log, with_files)]

    def _oldest(self, commit: Commit) -> Commit:
        """`git log` shows a shallow clone's last commit as if it were the first ever. Its raw object knows better."""
        header = self.run("cat-file", "commit", commit.revision).partition("\n\n")[0]
        if parents := re.findall(r"^parent (\w+)$", header, re.MULTILINE):
            return replace(commit, parents=tuple(parents), files=None)
        if commit.files is None:
            return commit
        files = self.run("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit.revision)
        return replace(commit, files=tuple(files.split("\0")[:-1]))


def _hashes(*revisions: str) -> Sequence[str]:
    for revision in revisions:
        if not FULL_HASH.fullmatch(revision):
            raise GitError(f"{revision!r} is not a commit's full hash.")
    return revisions


def _parse_log(log: str, with_files: bool) -> Iterator[Commit]:
    """Every field and file name ends in a NUL, which none can contain. An empty field starts a commit."""
    fields = iter(log.split("\0")[1:])
    for revision in fields:
        parents, time, author, message = next(fields), next(fields), next(fields), next(fields)
        files = list(iter(fields.__next__, ""))
        files[:1] = [name.removeprefix("\n") for name in files[:1]]
        changed = tuple(files) if with_files else None
        yield Commit(revision, tuple(parents.split()), int(time or 0), author, message.strip(), changed)
