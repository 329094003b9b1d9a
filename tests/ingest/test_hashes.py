import hashlib

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ingest.lookup import find_revision
from ingest.projects import create_project
from tests.ingest.test_import_and_export import history, load
from tests.ingest.test_order import commits, on_branch
from tests.support.team import Team, levels

HASHES = [hashlib.sha1(str(number).encode()).hexdigest() for number in range(60)]
A, B, C, D = HASHES[:4]
TWIN = A[:9] + "0" * 31


def names(team):
    return set(team.project.revisions.values_list("name", flat=True))


def test_an_imported_history_takes_the_full_hashes_and_keeps_its_alert(team):
    file = history(*zip([name[:7] for name in HASHES], levels((30, 100), (20, 110)), strict=False))
    load(team.project, file)
    [before] = team.alerts()
    commits(team, *zip(HASHES, ["", *HASHES], range(1, 61), strict=False))
    assert on_branch(team) == HASHES and names(team) == set(HASHES)
    [after] = team.alerts()
    assert (after["id"], after["previous_revision"], after["revision"]) == (before["id"], HASHES[29], HASHES[30])
    assert load(team.project, file) == 0
    assert [name for name, _ in team.points()] == HASHES[:50]


@pytest.mark.parametrize("full", [A, hashlib.sha256(b"").hexdigest(), "1234567" + A[7:]])
@pytest.mark.parametrize("lengths", [(7, 64), (64, 7), (16, 64, 8)])
def test_either_may_come_first(team, full, lengths):
    for value, length in enumerate(lengths):
        team.upload(value, full[:length])
    assert team.points() == [(full, value) for value in range(len(lengths))]
    assert team.project.branches.get().last_commit == full


def test_one_file_may_have_both(team):
    load(team.project, history((A[:7], 1), (B, 2), (A, 3)))
    assert team.points() == [(A, 1), (A, 3), (B, 2)]


def test_parents_follow_and_put_the_commits_in_order(team):
    commits(team, (C, f"{B[:7]},{D[:8]}", 1), (D[:8], "", 0.5), (A, "", 3))
    commits(team, (B, A[:7], 2), (D, "", 0.5))
    assert on_branch(team) == [D, A, B, C]
    assert {each.name: each.parent for each in team.project.revisions.all()} == {A: "", B: A, C: f"{B},{D}", D: ""}


def test_chains_that_used_two_spellings_connect(team):
    commits(team, (A[:7], "", 2), (B, A[:8], 1))
    assert on_branch(team) == [B, A[:7]]
    team.upload(1, A)
    assert on_branch(team) == [A, B]


def test_a_parent_is_enough_to_know_a_full_hash(team):
    team.upload(1, A[:7])
    team.upload(2, B, parent=A)
    team.upload(4, D, parent=C)
    team.upload(3, C[:7], parent=B[:7])
    assert team.points() == [(A, 1), (B, 2), (C, 3), (D, 4)]


def test_every_branch_that_ends_there_follows(team):
    team.upload(1, A[:7], branch="topic")
    team.upload(1, A)
    assert set(team.project.branches.values_list("last_commit", flat=True)) == {A}


@pytest.mark.parametrize("other", [A[:6], A[:7].upper(), A[:7] + "-dirty"])
def test_other_names_stay(team, other):
    for value, name in enumerate([other, A, other]):
        team.upload(value, name)
    assert names(team) == {other, A}


def test_an_ambiguous_name_stays(team):
    team.upload(1, A[:7])
    commits(team, (A, "", 1), (TWIN, A, 2))
    team.upload(2, A[:8])
    team.upload(3, A)
    assert names(team) == {A[:7], A[:8], A, TWIN}


def test_of_two_stored_short_names_the_longer_takes_the_hash(team):
    for value, name in enumerate([A[:7], A[:9], A, A[:7]]):
        team.upload(value, name)
    assert team.points() == [(A[:7], 0), (A[:7], 3), (A, 1), (A, 2)]


def test_projects_are_apart(team):
    other = Team(create_project("other"))
    other.upload(1, A[:7])
    other.upload(1, B)
    load(team.project, history((A, 1), (B[:7], 1)))
    assert (names(team), names(other)) == ({A, B[:7]}, {A[:7], B})


def test_a_pull_request_neither_renames_nor_reorders_what_has_landed(team):
    commits(team, (B[:7], A[:7], 1), (C[:7], B[:7], 2))
    forged = B[:7] + "f" * 33
    team.upload(1, forged, parent=C, pull_request=12)
    team.call("post", "revisions/", [{"pull_request": 12, "revision": A, "parent": C}])
    team.upload(1, D, parent=C, pull_request=13)
    assert on_branch(team) == [B[:7], C[:7]]
    assert team.project.revisions.get(name=B[:7]).parent == A[:7]
    assert find_revision(team.project, C, "revision").name == team.project.revisions.get(name=D).parent == C[:7]
    commits(team, (B, A, 1), (C, B, 2))
    assert names(team) == {A, B, C, D} and team.project.revisions.get(name=D).parent == C


def test_a_hash_that_a_pull_request_left_behind_renames_nothing_later(team):
    team.upload(1, A[:7])
    team.upload(1, B, parent=f"{TWIN},{A}", pull_request=12)  # Ambiguous, so both are stored as they are.
    team.upload(2, A[:7])
    assert team.points() == [(A[:7], 1), (A[:7], 2)]


def test_a_pull_request_completes_its_own_commits(team):
    team.upload(1, A[:7], pull_request=12)
    team.upload(2, A, pull_request=12)
    assert team.points(branch="pull/12") == [(A, 1), (A, 2)]


def test_a_head_can_be_named_in_short(team):
    commits(team, (A, "", 1), (B, A, 2))
    team.call("post", "branches/", {"name": "main", "head": A[:7]})
    assert on_branch(team) == [A]


def test_a_full_hash_takes_no_more_queries_than_another_name(team):
    def queries(revision, parent):
        with CaptureQueriesContext(connection) as captured:
            team.upload(1, revision, parent=parent)
        return len(captured)

    team.upload(1, D[:7])
    team.upload(1, "c1")
    plain = queries("c2", "c1")
    assert queries(A, "c2") == queries(B, A) == plain
