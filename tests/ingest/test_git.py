import pytest

from ingest.git import Commit, GitError, Repository
from tests.support.repositories import START, Repo


def test_reads_commits_with_awkward_text_in_the_order_given(repo):
    names = ("\nstarts with a newline", "--output=x", 'dir/na"ïve 名.py')
    first = repo.commit("First", {"a": "1"})
    empty = repo.commit("")
    odd = repo.commit("Subject %H \x1b[31m\n\nparent abc\nBody", dict.fromkeys(names, "1"))
    assert Repository(repo.path).commits([empty, odd, first]) == [
        Commit(empty, (first,), START + 7200, "Tëst Author", "", ()),
        Commit(odd, (empty,), START + 10800, "Tëst Author", "Subject %H \x1b[31m\n\nparent abc\nBody", names),
        Commit(first, (), START + 3600, "Tëst Author", "First", ("a",)),
    ]


def test_a_merge_changes_what_it_brings_to_its_first_parent(repo):
    base = repo.commit("Base", {"a": "1"})
    repo.git("switch", "-c", "topic")
    topic = repo.history(2, "t")
    repo.git("switch", "main")
    main = repo.commit("Main", {"b": "1"})
    merge = repo.merge("topic")
    repository = Repository(repo.path)
    [commit] = repository.commits([merge])
    assert (commit.parents, commit.files) == ((main, topic[1]), ("t1.txt", "t2.txt"))
    assert repository.first_parents(merge, 10) == [merge, main, base]
    assert repository.first_parents(merge, 10, without=[base, "f" * 40]) == [merge, main]
    assert repository.line_between(base, merge) == [base, main, merge]
    assert repository.line_between(topic[0], merge) == [*topic, merge]
    assert repository.line_between(main, topic[1]) == repository.line_between(merge, base) == []


def test_configuration_and_subfolders_change_nothing(repo):
    repo.commit("First", {"src/old": "text" * 100, "top": "1"})
    repo.git("mv", "src/old", "src/new")
    head = repo.commit("Renäme", {"top": "2"})
    repo.git("notes", "add", "-m", "A note")
    settings = {"diff.relative": "true", "color.ui": "always", "i18n.logOutputEncoding": "latin1"}
    for name, value in settings.items():
        repo.git("config", name, value)
    [commit] = Repository(repo.path / "src").commits([head])
    assert (commit.message, commit.files) == ("Renäme", ("src/new", "src/old", "top"))


def test_a_shallow_clones_last_commit_has_parents_and_unknown_files(repo, tmp_path):
    history = repo.history(4)
    clone = Repository(repo.clone(tmp_path / "clone", "--depth=2").path)
    head, boundary = clone.commits(clone.first_parents(history[3], 10))
    assert (head.parents, head.files) == ((history[2],), ("c4.txt",))
    assert (boundary.parents, boundary.files) == ((history[1],), None)
    assert clone.find(history[1]) is None


@pytest.mark.parametrize(("kind", "files"), [("blob:none", ("c2.txt",)), ("tree:0", None)])
def test_a_partial_clone_is_read_without_fetching(repo, tmp_path, kind, files):
    history = repo.history(3)
    clone = repo.clone(tmp_path / "clone", f"--filter={kind}")
    before = clone.git("count-objects", "-v")
    assert Repository(clone.path).commits([history[1]])[0].files == files
    assert Repository(clone.path).find("f" * 40) is None
    assert clone.git("count-objects", "-v") == before


@pytest.mark.parametrize("name", ["--all", "--output=written", "-h", "HEAD\nHEAD", "", "HEAD:c1.txt", "@{upstream}"])
def test_a_name_never_becomes_an_option(repo, name):
    [head] = repo.history(1)
    repository = Repository(repo.path)
    assert repository.find(name) is None
    for use in (
        repository.resolve,
        lambda bad: repository.commits([bad]),
        lambda bad: repository.line_between(bad, head),
    ):
        with pytest.raises(GitError):
            use(name)
    assert not (repo.path / "written").exists()


def test_finds_the_commit_behind_a_tag(repo):
    first, _ = repo.history(2)
    repo.git("tag", "-a", "v1", "-m", "Release", first)
    assert [Repository(repo.path).resolve(name) for name in ("v1", "HEAD~1", first[:8])] == [first] * 3


def test_a_hooks_variables_do_not_redirect_it(repo, tmp_path, monkeypatch):
    [head] = repo.history(1)
    monkeypatch.setenv("GIT_DIR", str(Repo.create(tmp_path / "other").path / ".git"))
    assert Repository(repo.path).find("HEAD") == head


def test_says_when_there_is_no_repository_or_no_git(tmp_path, monkeypatch):
    with pytest.raises(GitError, match="not a git repository"):
        Repository(tmp_path).find("HEAD")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="Cannot run git"):
        Repository(tmp_path).find("HEAD")
