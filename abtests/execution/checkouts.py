"""A machine's checkouts of one repository, a folder per commit. The repository itself is only ever read.

Each checkout is a clone that borrows the repository's objects. A git worktree would write into the repository.
Use these inside `exclusive_machine()`, which also keeps other processes from making or removing a checkout.
"""

import errno
import hashlib
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from abtests.execution.fence import is_hidden
from ingest.display import FULL_HASH
from ingest.git import GitError, Repository

KEEP_SECONDS = 7 * 24 * 3600  # Since a checkout's last use.
LEAST_FREE_BYTES = 2 * 2**30
LEAST_ROOM_BYTES = 8 * 2**20  # With less, the disk counts as full.
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
FETCH_SECONDS = 3600


@dataclass(frozen=True)
class Checkouts:
    source: str  # A repository's top folder or git folder, or a URL that git can fetch.
    store: Path  # Shared by all repositories.

    def built(self, revision: str, recipe: str, build: Callable[[Path], object]) -> Path:
        """The commit's folder. `build` is called on a new checkout, unless it once succeeded for this `recipe`.

        A build that raises is not remembered, since the fault may have been the machine's.
        """
        if not FULL_HASH.fullmatch(revision):
            raise GitError(f"{revision!r} is not a commit's full hash.")
        folder = self._home / f"{revision}-{_digest(recipe)}"
        # The marker is written last and lies outside the tree, so a build that was killed is done again.
        tree, marker = folder / "tree", folder / "built"
        if not (marker.exists() and tree.exists()):
            _remove(folder)
            folder.mkdir(parents=True)
            self._make_room()
            try:
                self._check_out(revision, tree)
                build(tree)
            except BaseException:
                _remove(folder)
                raise
        marker.touch()
        return tree

    def has_room(self) -> bool:
        """Found by writing, since a quota does not show in the disk's free space."""
        try:
            self.store.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.store) as file:
                file.write(bytes(LEAST_ROOM_BYTES))
        except OSError as error:
            return error.errno not in NO_ROOM
        return True

    @property
    def _home(self) -> Path:
        return self.store.resolve() / _digest(self.source)

    def _check_out(self, revision: str, tree: Path) -> None:
        source = self._repository_with(revision)
        objects = "--local" if self._is_local and is_hidden(source.path) else "--shared"  # Hidden ones cannot be lent.
        Repository(tree.parent).run("clone", objects, "--no-checkout", "--origin=origin", "--", source.path, tree)
        checkout = Repository(tree)
        if not checkout.find(revision):  # Git copies a shallow repository, and then only its branches and tags.
            fetch(checkout, "--update-shallow", "origin", revision)
        # Relative submodules, large files and what a partial clone lacks all come from the source's own remote.
        if upstream := source.setting("remote.origin.url"):
            checkout.run("config", "--", "remote.origin.url", upstream)
            checkout.run("config", "--", "remote.origin.promisor", source.setting("remote.origin.promisor") or "false")
        checkout.run("checkout", "--quiet", "--detach", revision, "--")
        if (tree / ".gitmodules").exists():
            remote = () if self._is_local else ("-c", f"remote.origin.url={self.source}")
            checkout.run(*remote, "submodule", "update", "--init", "--recursive", time_limit=FETCH_SECONDS)

    @property
    def _is_local(self) -> bool:
        return Path(self.source).is_dir()

    def _repository(self) -> Repository:
        """The source itself, or else this machine's mirror of it."""
        if self._is_local:
            return Repository(Path(self.source).resolve())
        mirror = Repository(self._home / "mirror.git")
        mirror.path.mkdir(parents=True, exist_ok=True)
        mirror.run("init", "--bare")
        return mirror

    def _fetch_branches(self, mirror: Repository) -> None:
        """The URL may hold a password, so it is not saved as a remote."""
        fetch(mirror, "--prune", "--", self.source, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

    def _repository_with(self, revision: str) -> Repository:
        repository = self._repository()
        if not self._is_local:
            if not repository.find(revision):
                self._fetch_branches(repository)
            if not repository.find(revision):  # A pull request's is on no branch.
                fetch(repository, "--", self.source, revision)
            # Without a ref, git would collect objects that checkouts borrow.
            repository.run("update-ref", f"refs/checked-out/{revision}", revision)
        repository.resolve(revision)
        return repository

    def _make_room(self) -> None:
        for used, marker in sorted((marker.stat().st_mtime, marker) for marker in self.store.glob("*/*/built")):
            if used < time.time() - KEEP_SECONDS or shutil.disk_usage(self.store).free < LEAST_FREE_BYTES:
                _remove(marker.parent)


def fetch(repository: Repository, *arguments: str) -> None:
    """With a time limit, as a host that stops answering would keep every benchmark on this machine waiting."""
    repository.run("fetch", *arguments, time_limit=FETCH_SECONDS)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def _remove(folder: Path) -> None:
    (folder / "built").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # Go's module cache and Bazel leave folders that cannot be written to.
        for path in folder.rglob("*"):
            if path.is_dir() and not path.is_symlink():
                with suppress(OSError):
                    path.chmod(0o700)
        shutil.rmtree(folder)
