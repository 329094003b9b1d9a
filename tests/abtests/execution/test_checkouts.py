import os
import shutil

import pytest

from abtests.execution.checkouts import Checkouts
from ingest.git import GitError
from tests.support.repositories import Repo


@pytest.fixture
def repo(repo):
    repo.versions = [repo.commit(f"Version {n}", {"version": str(n)}) for n in range(3)]
    return repo


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def version_at(source, store, revision):
    return (Checkouts(str(source), store).built(revision, "", lambda tree: None) / "version").read_text()


def test_leaves_every_file_of_the_repository_alone(repo, store):
    (repo.path / "version").write_text("not yet committed")
    repo.git("tag", "v0", repo.versions[0])
    before = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}
    tree = Checkouts(str(repo.path), store).built(repo.versions[1], "", lambda tree: Repo(tree).git("tag", "mine"))
    assert (tree / "version").read_text() == "1"
    assert Repo(tree).git("describe", "--tags", "--match=v*").startswith("v0-1-")
    assert {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()} == before


def test_builds_once_per_commit_and_recipe(repo, store):
    builds = []
    for revision, recipe in [(0, "make"), (1, "make"), (0, "make"), (0, "make pgo"), (1, "make")]:
        Checkouts(str(repo.path), store).built(repo.versions[revision], recipe, builds.append)
    assert len(builds) == len(set(builds)) == 3


def test_an_interrupted_build_starts_afresh(repo, store):
    def interrupted(tree):
        (tree / "half").touch()
        raise KeyboardInterrupt

    checkouts, builds = Checkouts(str(repo.path), store), []
    with pytest.raises(KeyboardInterrupt):
        checkouts.built(repo.versions[0], "make", interrupted)
    tree = checkouts.built(repo.versions[0], "make", builds.append)
    assert builds == [tree]
    assert not (tree / "half").exists()


def test_fetches_from_a_url_what_it_lacks(repo, store):
    assert version_at(repo.path.as_uri(), store, repo.versions[0]) == "0"
    repo.git("switch", "--detach")
    pull = repo.commit("Proposed", {"version": "pull"})
    repo.git("update-ref", "refs/pull/12/head", pull)
    repo.git("switch", "main")
    assert version_at(repo.path.as_uri(), store, pull) == "pull"
    shutil.rmtree(repo.path)
    assert version_at(repo.path.as_uri(), store, repo.versions[1]) == "1"


@pytest.mark.parametrize("option", ["--depth=2", "--filter=blob:none", "--bare"])
def test_any_kind_of_clone_is_a_source(repo, store, tmp_path, option):
    clone = repo.clone(tmp_path / "clone", option)
    assert version_at(clone.path, store, repo.versions[1]) == "1"


def test_checks_out_submodules(repo, store, tmp_path, monkeypatch):
    for name, value in {"COUNT": "1", "KEY_0": "protocol.file.allow", "VALUE_0": "always"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    outer = Repo.create(tmp_path / "outer")
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "../repo", "library")
    head = outer.commit("Add the library")
    for source in (str(outer.path), outer.path.as_uri()):
        assert (Checkouts(source, store).built(head, "", lambda tree: None) / "library/version").read_text() == "2"


@pytest.mark.parametrize("revision", ["--orphan=x", "../outside", "main", "f" * 40])
def test_takes_only_the_full_hash_of_a_commit(repo, store, revision):
    with pytest.raises(GitError):
        version_at(repo.path, store, revision)


def test_removes_checkouts_that_have_long_been_unused(repo, store):
    checkouts = Checkouts(str(repo.path), store)
    old, recent = (checkouts.built(revision, "", lambda tree: tree.chmod(0o500)) for revision in repo.versions[:2])
    os.utime(old.parent / "built", (0, 0))
    checkouts.built(repo.versions[2], "", lambda tree: None)
    assert (old.exists(), recent.exists()) == (False, True)
