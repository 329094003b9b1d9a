import pytest
from django.test import Client

from abtests.pulls.publishing import publish_owed
from alerts.bugs.setup import choose_tracker
from alerts.markup import to_html
from tests.support.fakes.github_pulls import FakePulls
from tests.support.pulls import check, push
from tests.support.team import hour, levels


@pytest.fixture
def github(team, project):
    team.history(levels((30, 100)))
    with FakePulls() as fake:
        choose_tracker(project, "admin", **fake.settings)
        fake.push(12, "p1")
        yield fake


def push_and_publish(team, value, revision="p1", parent="c30", **parameters):
    push(team, value, revision, parent, **parameters)
    check(team, revision)
    publish_owed()


def test_one_comment_is_updated_and_each_commit_has_its_status(team, github):
    push_and_publish(team, 120)
    team.history(levels((15, 80)), first=31)
    github.push(12, "p2")
    push_and_publish(team, 120, "p2", "p1")
    [comment] = github.comments_on(12)
    assert all(text in comment for text in ("`p2`", "`c30`", "+20."))
    github.push(12, "p3")
    push_and_publish(team, 100, "p3", "p2")
    [comment] = github.comments_on(12)
    assert comment.startswith("### Sheriff: No regression\n")
    assert [github.states(commit) for commit in ("p1", "p2", "p3")] == [["failure"], ["failure"], ["success"]]
    assert github.statuses["p1"][0]["target_url"].endswith("/p/web/compare/pulls/12/?revision=p1")
    written = len(github.writes())
    check(team, "p3")
    publish_owed()
    assert len(github.writes()) == written


@pytest.mark.parametrize("head", ["p2", "p3"])
@pytest.mark.parametrize("parent", ["p1", "c30"])
def test_an_older_push_never_overwrites_a_newer(team, github, parent, head):
    github.push(12, head)
    push_and_publish(team, 100, "p2", parent)
    push_and_publish(team, 120, "p1")
    [comment] = github.comments_on(12)
    assert "`p2`" in comment and "No regression" in comment
    assert (github.states("p1")[-1], github.states("p2")[-1]) == ("failure", "success")
    assert team.list("pulls/")[0]["revision"] == "p2"


def test_a_reset_to_an_earlier_commit_shows_that_one(team, github):
    push_and_publish(team, 100, time=hour(40))
    github.push(12, "p2")
    push_and_publish(team, 120, "p2", "p1", time=hour(41))
    github.push(12, "p1")
    check(team, "p1")
    publish_owed()
    assert "`p1`" in github.comments_on(12)[0]


def test_a_trial_merge_puts_its_status_on_the_head(team, github):
    push(team, 120, "merge", "c30,p1")
    check(team, "merge", head="p1")
    publish_owed()
    assert list(github.statuses) == ["p1"]


def test_cannot_tell_is_pending_until_the_base_is_measured(team, github):
    push_and_publish(team, 120, parent="c31")
    assert "Cannot tell" in github.comments_on(12)[0]
    team.upload(100, "c31", parent="c30")
    publish_owed()
    team.call("post", "rules/", {"name": "parse", "kind": "percent", "amount": 50})
    publish_owed()
    assert github.states("p1") == ["pending", "failure", "success"]
    assert len(github.comments_on(12)) == 1


def test_a_deleted_comment_comes_back(team, github):
    push_and_publish(team, 120)
    github.comments[12].clear()
    push_and_publish(team, 121, run="again")
    assert len(github.comments_on(12)) == 1


@pytest.mark.parametrize("acts", [True, False])
def test_a_lost_answer_never_makes_two_comments(team, github, later, acts):
    push(team, 120)
    check(team)
    github.fail("POST", (201, {}), acts=True)  # The status.
    github.fail("POST", "drop", acts=acts)
    later()
    assert "cannot be reached" in team.list("pulls/")[0]["error"]
    for _ in range(4):
        later(1)
    assert len(github.comments_on(12)) == 1
    assert team.list("pulls/")[0]["error"] == ""


def test_a_rate_limit_is_waited_out(team, github, later):
    github.fail("GET", (403, {"message": "API rate limit exceeded"}, {"Retry-After": 600}))
    push_and_publish(team, 120)
    later(5)
    assert github.writes() == []
    later(6)
    assert len(github.comments_on(12)) == 1


def test_a_token_that_may_only_comment_still_does(team, github):
    github.may_set_statuses = False
    push_and_publish(team, 120)
    assert len(github.comments_on(12)) == 1
    assert "403" in team.list("pulls/")[0]["error"]
    team.project.public = True
    team.project.save()
    assert Client().get("/api/v1/projects/web/pulls/").json()["results"][0]["error"] == ""


def test_a_flood_of_long_and_hostile_names_fits_and_stays_text(team, github):
    names = [f"{n} @team | <img src=x> `#1` [a](http://b) {'語' * 300}" for n in range(400)]
    team.history(dict.fromkeys(names[:300], levels((10, 100))), first=31, unit="<b>@all</b>")
    values = {name: 150 if at % 2 else 50 for at, name in enumerate(names) if at >= 100}
    push_and_publish(team, values, parent="c40", unit="<b>@all</b>")
    [comment] = github.comments_on(12)
    assert len(comment.encode()) < 65_536
    assert all(text in comment for text in ("Worse (100)", "Missing (101)", "Better (100)", "New (100)", " more."))
    assert "@team" not in comment and "@all" not in comment
    html = to_html(comment)
    assert html.count("<a ") == 1 and html.count("<code>101 @") == 1
