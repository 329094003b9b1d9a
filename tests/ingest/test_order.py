import random
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alerts.models import Alert
from ingest import positions
from ingest.branches import get_branch
from ingest.commits import Commit, record_commits
from ingest.formats import order
from ingest.positions import reorder
from tests.support.team import START, hour, levels


def on_branch(team, branch="main"):
    return [commit["revision"] for commit in reversed(team.list("revisions/", branch=branch))]


def commits(team, *specs):
    """Each is (revision, parent, hour)."""
    body = [
        {"branch": "main", "revision": name, "parent": parent, "time": at and hour(at)} for name, parent, at in specs
    ]
    team.call("post", "revisions/", body)


def test_order_follows_ancestry_whatever_the_arrival_and_the_clocks(team):
    uploads = list(enumerate(levels((30, 100), (20, 110)), 1))
    random.Random(1).shuffle(uploads)
    for number, value in uploads:
        at = 9.5 if number == 31 else 32 if 32 <= number <= 35 else number
        team.upload(value, f"c{number}", parent=f"c{number - 1}", time=hour(at))
        team.alerts()
    assert [revision for revision, _ in team.points()] == [f"c{number}" for number in range(1, 51)]
    assert [(alert["previous_revision"], alert["revision"]) for alert in team.alerts()] == [("c30", "c31")]
    assert len(team.summaries()) == 1


def test_a_force_push_drops_the_old_side_and_its_alert(team, signed_in):
    team.history(levels((30, 100), (15, 120)))
    [alert] = team.alerts()
    team.call("patch", f"alerts/{alert['id']}/", {"status": "acknowledged"})
    for number, value in enumerate(levels((20, 100)), 31):
        team.upload(value, f"d{number}", parent=f"d{number - 1}" if number > 31 else "c30", time=hour(number + 15))
        team.alerts()
    assert on_branch(team)[29:31] == ["c30", "d31"]
    assert len(team.points()) == 50
    assert [(each["id"], each["standing"]) for each in team.alerts()] == [(alert["id"], "off_branch")]
    assert not Alert.objects.filter(is_regression=False).exists()
    assert "No longer on the branch" in signed_in.get(f"/p/web/summaries/{alert['summary']}/").text
    assert signed_in.get("/p/web/?state=all").status_code == 200


def test_an_untriaged_alert_leaves_with_its_commits(team):
    team.history(levels((30, 100), (15, 120)))
    team.call("post", "branches/", {"name": "main", "head": "c30"}, expect=201)
    assert on_branch(team)[-1] == "c30"
    assert team.alerts() == team.summaries() == []


def test_a_named_head_beats_a_newer_side_and_the_branch_grows_from_it(team):
    commits(team, ("a", "", 1), ("old", "a", 2), ("new", "a", 9))
    assert on_branch(team) == ["a", "new"]
    team.call("post", "branches/", {"name": "main", "head": "old"})
    commits(team, ("next", "old", 3))
    assert on_branch(team) == ["a", "old", "next"]
    assert team.call("post", "branches/", {"name": "main", "head": "nowhere"}, expect=400)["field"] == "head"


def test_a_result_that_lands_off_the_branch_says_so(team):
    commits(team, ("a", "", 1), ("wrong-clock", "a", 999))
    [warning] = team.upload(100, "b", parent="a", time=hour(2))["warnings"]
    assert warning.startswith("b is stored, but is not in the history of main")
    team.call("post", "branches/", {"name": "main", "head": "b"})
    assert team.upload(100, "c", parent="b", time=hour(3))["warnings"] == []


def test_git_s_null_hash_is_no_parent(team):
    for name in "abc":
        team.upload(100, name, parent="0" * 40)
    assert on_branch(team) == ["a", "b", "c"]


def test_what_a_pull_request_says_of_a_commit_never_reorders_the_branch(team):
    for name in "abc":
        team.upload(100, name)
    team.upload(120, "a", pull_request=12, parent="c", time=hour(99))
    assert on_branch(team) == ["a", "b", "c"]
    team.upload(100, "d", parent="c")
    team.upload(120, "e", pull_request=13, parent="c")
    team.upload(100, "e", parent="d")
    assert on_branch(team) == ["a", "b", "c", "d", "e"]


def test_a_merge_follows_its_first_parent(team):
    commits(team, ("a", "", 1), ("b", "a", 2), ("topic", "a", 99), ("merge", "b,topic", 3))
    assert on_branch(team) == ["a", "b", "merge"]


def test_unconnected_commits_go_by_time_and_else_by_arrival(team):
    commits(team, ("late", "", 5))
    commits(team, ("early", "", 2))
    commits(team, ("undated", "", None))
    assert on_branch(team) == ["early", "late", "undated"]


def test_a_circle_of_parents_hides_no_commit(team):
    commits(team, ("a", "b", 1), ("b", "a", 2), ("self", "self", 3))
    assert sorted(on_branch(team)) == ["a", "b", "self"]


def test_a_range_lists_the_commits_that_ran_no_benchmark(team):
    team.call("patch", "", {"repository_url": "https://example.org/web.git"})
    team.history([*levels((30, 100)), None, None, *levels((20, 110))])
    described = {"author": "Layout team", "message": "Blur shadows", "files": ["shadow.c"]}
    team.call("post", "revisions/", [{"branch": "main", "revision": "c32", **described}])
    suspects = team.list(f"summaries/{team.alerts()[0]['summary']}/commits/")
    assert [commit["revision"] for commit in suspects] == ["c33", "c32", "c31"]
    assert suspects[1].items() >= {**described, "url": "https://example.org/web/commit/c32"}.items()


def test_a_bad_revision_is_named_by_its_place(team):
    body = [{"branch": "main", "revision": "a"}, {"branch": "main", "revision": "b", "time": "soon"}]
    assert team.call("post", "revisions/", body, expect=400)["error"].startswith("[1].time: ")
    assert on_branch(team) == []


NAMES = st.sampled_from("abcdefgh")
PARENTS = st.lists(NAMES, max_size=2).map(",".join)
TIMES = st.none() | st.integers(1, 5).map(lambda day: START.replace(day=day))


def test_the_shortcut_for_new_commits_gives_the_full_sort_s_order(project):
    @settings(max_examples=100)
    @given(st.lists(st.lists(st.tuples(NAMES, PARENTS, TIMES), min_size=1, max_size=3), max_size=6))
    def check(batches):
        project.revisions.all().delete()
        project.branches.all().delete()
        branch = get_branch(project, "main")
        for batch in batches:
            record_commits(branch, [Commit(*each) for each in batch])
        kept = list(branch.positions.order_by("arrival").values_list("revision__name", "index"))
        reorder(branch)
        assert kept == list(branch.positions.order_by("arrival").values_list("revision__name", "index"))

    check()


@pytest.mark.parametrize("seed", range(25))
def test_commits_that_come_out_of_order_get_the_full_sort_s_order(project, seed):
    chance, branch = random.Random(seed), get_branch(project, "main")
    for number in sorted(range(1, 13), key=lambda number: chance.gauss(number, 2)):
        parent = chance.choice([*[f"c{number - 1}"] * 9, "", f"c{number - 2}", f"c{number - 1},c{number - 3}"])
        at = chance.choice([*[number] * 6, chance.randint(1, 12), None])
        record_commits(branch, [Commit(f"c{number}", parent, at and START.replace(hour=at))])
        kept = set(branch.positions.values_list("revision", "index", "arrival")), branch.length, branch.last_commit
        reorder(branch)
        assert kept == (
            set(branch.positions.values_list("revision", "index", "arrival")),
            branch.length,
            branch.last_commit,
        )


def test_a_commit_that_fills_a_gap_sorts_only_from_there(team, monkeypatch):
    commits(team, *((f"c{number}", f"c{number - 1}", number) for number in range(1, 101) if number != 98))
    monkeypatch.setattr(positions, "branch_order", sort := Mock(wraps=order.branch_order))
    commits(team, ("c98", "c97", 98))
    assert on_branch(team)[-4:] == ["c97", "c98", "c99", "c100"]
    assert max(len(call.args[0]) for call in sort.call_args_list) == 4


def test_a_merge_of_the_side_that_had_won_a_fork_makes_it_a_topic(team):
    commits(team, ("a", "", 1), ("b", "a", 2), ("topic", "a", 3), ("later", "unknown", 4))
    commits(team, ("merge", "later,topic", 5))
    assert on_branch(team) == ["a", "b", "later", "merge"]


def test_a_long_chain_needs_no_recursion():
    chain = [order.Commit(str(number), str(number - 1)) for number in range(20_000)]
    assert order.branch_order(chain[::-1]) == [commit.name for commit in chain]
