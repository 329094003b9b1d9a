"""Signing in at the real processes, through fakes of GitHub and OpenID Connect."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tests.support.fakes.identity import IdentityProvider
from tests.support.service import SETUP_LINK, own_service
from tests.support.visitors import PASSWORD, Visitor

pytestmark = pytest.mark.slow

numbers = count(1)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with IdentityProvider() as provider, own_service(tmp_path_factory.mktemp("data"), **provider.environment) as site:
        site.provider, site.api = provider, site.start().client("web", "administrator")
        yield site


@pytest.fixture(params=["github", "oidc"])
def door(request, site):
    """Where a provider's button posts. A person whom Sheriff does not know is signed in at that provider."""
    number = next(numbers)
    site.provider.reset()
    site.provider.person = {"id": number, "login": f"person{number}", "email": f"person{number}@example.org"}
    return f"/accounts/{request.param}/login/"


def invitation(site):
    return "/accounts/" + site.api.call("POST", "invitations/", {"role": "sheriff"})["link"].split("/accounts/")[1]


def members(site):
    return {member["username"]: member["role"] for member in site.api.list("members/")}


def enter(site, door, page="/accounts/login/", **fields):
    visitor = Visitor(site.url)
    assert f'formaction="{door}"' in visitor.get(page).text
    return visitor, visitor.submit(page, door, **fields)


def test_an_invited_person_joins_and_comes_back(site, door):
    link = invitation(site)
    visitor, answer = enter(site, door, link, next=link)
    assert (answer.status_code, answer.url.path) == (200, "/p/web/")
    assert members(site)[site.provider.person["login"]] == "sheriff"
    assert enter(site, door, next="/p/web/log/")[1].url.path == "/p/web/log/"
    assert "Choose a password first" in visitor.submit("/accounts/", "/accounts/disconnect/").text

    site.provider.person["id"] += 1000
    assert not enter(site, door, next=link)[0].is_signed_in


def test_a_stranger_is_refused_even_with_a_members_name_and_address(site, door):
    person = site.provider.person
    Visitor(site.url).submit(
        invitation(site), username=person["login"], email=person["email"], password1=PASSWORD, password2=PASSWORD
    )
    visitor, answer = enter(site, door)
    assert "Ask for an invitation, or sign in" in answer.text
    assert not visitor.is_signed_in

    before, link = members(site), invitation(site)
    enter(site, door, link, next=link)
    assert person["login"] in before
    assert len(members(site)) == len(before) + 1


def test_a_member_connects_a_provider_and_disconnects_it(site, door):
    member = Visitor(site.url)
    member.register(invitation(site), f"member{next(numbers)}")
    assert "Disconnect" in member.submit("/accounts/", door, process="connect").text
    assert enter(site, door)[0].is_signed_in
    member.submit("/accounts/", "/accounts/disconnect/", provider=door.split("/")[2])
    assert not enter(site, door)[0].is_signed_in


@pytest.mark.parametrize("fault", [{"person": None}, {"is_down": True}], ids=["cancelled", "down"])
def test_a_failure_at_the_provider_is_a_message(site, door, fault):
    vars(site.provider).update(fault)
    visitor, answer = enter(site, door)
    if answer.url.port != site.provider.server.server_port:  # GitHub shows its own failure.
        assert (answer.status_code, "cancelled, or failed" in answer.text) == (200, True)
    assert not visitor.is_signed_in


def test_an_answer_meant_for_another_browser_or_client_signs_nobody_in(site, door):
    link = invitation(site)
    callback = next(step.url for step in enter(site, door, link, next=link)[1].history if "callback" in step.url.path)
    assert "cancelled, or failed" in Visitor(site.url).get(callback).text
    if "oidc" in door:
        site.provider.audience = "another-client"
        assert not enter(site, door)[0].is_signed_in


def test_guesses_at_the_same_moment_meet_one_limit_in_all_web_processes(site):
    with ThreadPoolExecutor(12) as pool:
        codes = list(pool.map(lambda _: Visitor(site.url).sign_in("guessed", "wrong").status_code, range(24)))
    assert set(codes) <= {200, 429}
    assert codes.count(200) <= 5


def test_of_several_who_open_the_first_start_link_at_the_same_moment_one_gets_in(site):
    link = site.printed(SETUP_LINK)
    with ThreadPoolExecutor(3) as pool:
        codes = pool.map(lambda name: Visitor(site.url).register(link, name).status_code, ["first", "second", "third"])
    assert sorted(codes) == [200, 404, 404]


def test_of_several_who_open_one_invitation_at_the_same_moment_one_joins(site):
    link, before = invitation(site), len(members(site))
    visitors = [Visitor(site.url) for _ in range(3)]
    for visitor in visitors:
        visitor.get(link)
    with ThreadPoolExecutor(3) as pool:
        codes = pool.map(lambda visitor: visitor.register(link, f"racer{next(numbers)}").status_code, visitors)
    assert (sorted(codes), len(members(site))) == ([200, 404, 404], before + 1)
