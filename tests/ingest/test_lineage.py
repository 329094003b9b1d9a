"""Without a transaction around them, since a process remembers only what is committed."""

import pytest
from django.db import transaction

from ingest import bulk, lineage
from ingest.branches import configure, get_branch
from ingest.commits import Commit, record_commits
from ingest.positions import name_head

LENGTH = lineage.LONG_BRANCH


@pytest.fixture
def branch(transactional_db, project):
    branch = get_branch(project, "main")
    add(branch, *(Commit(f"c{n}", f"c{n - 1}") for n in range(LENGTH)))
    lineage.load_lineage(branch)
    return branch


def add(branch, *commits):
    with branch.project.locked():
        record_commits(branch, commits, overwrite=True)


def names(branch):
    by_id = dict(branch.project.revisions.values_list("id", "name"))
    return [by_id[id] for id in lineage.load_lineage(branch).revision_ids]


def test_of_a_long_branch_only_new_commits_are_read(branch, monkeypatch):
    add(branch, Commit("new", f"c{LENGTH - 1}"))
    read, fetch = [], bulk.fetch_array
    monkeypatch.setattr(bulk, "fetch_array", lambda *query: read.append(fetch(*query)) or read[-1])
    assert names(branch) == [*(f"c{n}" for n in range(LENGTH)), "new"]
    assert sum(map(len, read)) == 2


def test_branches_that_load_together_each_get_their_own_past(branch):
    heirs = [configure(branch.project, name) for name in ("early", "late", "forwarded", "apart", "empty")]
    add(heirs[0], Commit("e", "c1"))
    add(heirs[1], Commit("l", "c3"), Commit("m", "l"))
    add(heirs[2], Commit("c2"), Commit("f", "c2"))
    add(heirs[3], Commit("a", "unknown"))
    by_id = dict(branch.project.revisions.values_list("id", "name"))
    loaded = lineage.load_lineages(heirs)
    assert [(" ".join(map(by_id.get, each.revision_ids)), each.inherited, each.shared) for each in loaded.values()] == [
        ("c0 c1 e", 2, 2),
        ("c0 c1 c2 c3 l m", 4, 4),
        ("c0 c1 c2 f", 2, 3),
        ("a", 0, 0),
        ("", 0, 0),
    ]


def test_a_change_of_the_past_is_seen(branch):
    add(branch, Commit("between", "c4"), Commit("c5", "between"))
    assert names(branch)[4:7] == ["c4", "between", "c5"]
    with branch.project.locked():
        name_head(branch, "c1")
    assert names(branch) == ["c0", "c1"]


def test_commits_that_were_rolled_back_are_not_remembered(branch):
    with transaction.atomic():
        add(branch, Commit("c7"), Commit("lost", f"c{LENGTH - 1}"), Commit("also lost", "lost"))
        assert names(branch)[-1] == "also lost"
        transaction.set_rollback(True)
    branch.refresh_from_db()
    add(get_branch(branch.project, "other"), Commit("elsewhere"))
    add(branch, Commit("kept", f"c{LENGTH - 1}"), Commit("also kept", "kept"))
    assert names(branch)[-3:] == [f"c{LENGTH - 1}", "kept", "also kept"]
