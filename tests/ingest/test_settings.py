"""Members, tokens, branches and being public, through the pages and the API."""

import json
import re

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from ingest.api.throttle import RateLimit, Tally
from ingest.privacy import without_addresses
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


def test_signed_in_a_json_list_may_come_under_a_forms_content_type(sheriff):
    client = Client(enforce_csrf_checks=True, headers={"X-CSRFToken": "c" * 32})
    client.force_login(sheriff)
    client.cookies["csrftoken"] = "c" * 32
    commits, path = '[{"branch": "main", "revision": "c1"}]', "/api/v1/projects/web/revisions/"
    assert client.generic("POST", path, commits, "application/x-www-form-urlencoded").status_code == 201
    assert client.generic("POST", path, commits, "multipart/form-data").status_code == 400


def test_a_runaway_token_is_told_to_wait_and_holds_up_no_other(team, admin, settings, monkeypatch):
    settings.REQUESTS_PER_MINUTE = 3
    monkeypatch.setattr(RateLimit, "tally", Tally())
    answers = [team.send(f"revision,benchmark,value\nc{number},parse,1\n") for number in range(4)]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 60
    assert len(admin.points()) == 3
    RateLimit.tally.ends -= 60
    team.upload(1, "c3")


@given(st.text('\\\n"<é u0a', max_size=6), st.booleans())
def test_hiding_an_address_leaves_json_whole(before, ascii_only):
    content = json.dumps(f"{before}first.last+tag@mail.example.org>", ensure_ascii=ascii_only).encode()
    shown = json.loads(without_addresses(content))
    assert shown.endswith("hidden>")
    assert before.startswith(shown.removesuffix("hidden>"))


def test_names_with_an_at_sign_are_no_addresses():
    assert without_addresses(content := b"react@18.2.0 @owner decode@4k \xff") == content
