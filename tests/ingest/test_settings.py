"""Members, tokens, branches and being public, through the pages and the API."""

import re

import pytest
from django.test import Client

from ingest.projects import create_project
from tests.support.commands import invoke
from tests.support.team import Team

PAGES = "/p/web/settings/"


@pytest.fixture
def owner(signed_in, project):
    project.memberships.update(role="administrator")
    return signed_in


@pytest.fixture
def admin(project):
    return Team(project, "administrator")


def post(client, path, **form):
    return client.post(PAGES + path, form, follow=True, headers={"Referer": f"http://testserver{PAGES}"}).text


def test_a_project_is_private_until_an_administrator_makes_it_public(team, admin, signed_in):
    team.call("patch", "", {"description": "Ours", "public": False})
    team.call("patch", "", {"public": True}, expect=403)
    post(signed_in, "general/save/", description="Mine", public="true")
    assert Client().get(team.base + "series/").status_code == 401
    assert admin.call("patch", "", {"public": True})["description"] == "Mine"
    assert Client().get(team.base + "series/").status_code == 200
    assert 'href="/p/web/"' in Client().get("/accounts/login/").text


def test_a_repository_address_holds_no_password(signed_in, project):
    assert "leave out the name" in post(signed_in, "general/save/", repository_url="https://me:key@example.org/web")
    project.refresh_from_db()
    assert project.repository_url == ""


def test_a_token_is_shown_once_and_works_until_it_is_revoked(owner, project):
    answer = owner.post(PAGES + "tokens/", {"role": "upload", "name": "<b>CI</b>"})
    [secret] = re.findall(r"sheriff_[\w-]{43}", answer.text)
    assert "no-store" in answer["Cache-Control"]
    later = owner.get(PAGES + "tokens/").text
    assert (secret in later, "<b>CI" in later) == (False, False)
    ci = Client(headers={"Authorization": f"Bearer {secret}"})
    assert ci.get("/api/v1/status/").status_code == 200
    post(owner, f"tokens/{project.tokens.get().id}/revoke/")
    assert ci.get("/api/v1/status/").status_code == 401


def test_branches_and_patterns_are_set_up_on_the_page(signed_in, team):
    for branch in ("main", "release/1"):
        team.upload(1, "c1", branch=branch)
    post(signed_in, "branches/save/", name="release/*", alerts="true")
    assert team.list("branches/")[-1] == {"name": "release/1", "alerts": True, "upstream": "main", "priority": 10}
    post(signed_in, "branches/delete/", name="release/*")
    assert team.list("branches/")[-1]["alerts"] is False
    post(signed_in, "branches/save/", name="release/1", alerts="true", upstream="main", priority="3", head="")
    assert team.list("branches/")[-1]["priority"] == 3
    assert "downstream of itself" in post(signed_in, "branches/save/", name="main", upstream="release/1")


def test_a_mistyped_branch_can_be_deleted_but_none_that_holds_anything(signed_in, team):
    team.history([1, 2, 3])
    for wishes in ({"name": "relase"}, {"name": "refs/heads/beta"}, {"name": "child", "upstream": "beta"}):
        team.call("post", "branches/", wishes)
    team.call("post", "releases/", {"name": "1.0", "branch": "release", "revision": "c2"})
    assert re.findall(r'"Delete (\w+)"', signed_in.get(PAGES + "branches/").text) == ["release", "child", "relase"]
    assert "Deleted relase" in post(signed_in, "branches/delete/", name="relase")
    for name, why in ("main", "results"), ("beta", "upstream"), ("release", "a release"):
        assert why in team.call("delete", f"branches/?name={name}", expect=400)["error"]
    team.call("delete", "branches/?name=relase", expect=404)
    assert [branch["name"] for branch in team.list("branches/")] == ["main", "beta", "child", "release"]


def test_a_project_can_be_deleted_until_it_has_results(team):
    team.upload(1, "c1")
    typo = Team(create_project("wbe"))
    typo.call("post", "revisions/", [{"branch": "main", "revision": "c1"}])
    typo.call("post", "releases/", {"name": "1.0", "branch": "main", "revision": "c1"})
    assert [invoke("project", "delete", name, "--yes").exit_code for name in ("web", "wbe")] == [2, 0]
    assert invoke("project", "list").stdout == "web\n"


def test_a_head_is_named_on_the_page(signed_in, team):
    team.history([1, 2, 3])
    post(signed_in, "branches/save/", name="main", alerts="true", upstream="", priority="0", head="c2")
    assert [revision for revision, _ in team.points()] == ["c1", "c2"]


def test_the_api_manages_members_and_invitations(admin, signed_in):
    invitation = admin.call("post", "invitations/", {"role": "viewer", "name": "A colleague"})
    assert "link" not in admin.list("invitations/")[0]
    admin.call("delete", f"invitations/{invitation['id']}/")
    assert Client().get(invitation["link"]).status_code == 404

    [member] = admin.list("members/")
    admin.call("patch", f"members/{member['id']}/", {"role": "upload"}, expect=400)
    admin.call("patch", f"members/{member['id']}/", {"role": "viewer"})
    assert signed_in.post(PAGES + "general/save/").status_code == 403
    admin.call("delete", f"members/{member['id']}/")
    assert signed_in.get("/p/web/").status_code == 404


@pytest.mark.parametrize("action", ["role", "remove"])
def test_a_former_administrator_cannot_return_by_an_invitation_of_their_own(owner, project, action):
    link = re.search(r"http://\S+/join/[\w-]+/", post(owner, "members/", role="administrator"))[0]
    assert owner.post(f"{PAGES}members/{project.memberships.get().id}/{action}/", {"role": "viewer"}).url == "/"
    assert owner.post(link).status_code == 404
