from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

from ingest.members import invite
from ingest.models import Invitation
from sheriff.accounts.links import demo_link, setup_link
from sheriff.models import PasswordAttempt
from sheriff.tasks import forget_expired
from tests.support.commands import invoke
from tests.support.visitors import PASSWORD

pytestmark = pytest.mark.django_db

TWICE = {"password1": PASSWORD, "password2": PASSWORD}
NEW_TWICE = {"new_password1": PASSWORD, "new_password2": PASSWORD}


def sign_in(password="correct horse", name="sheriff", address="10.0.0.1", **headers):
    """302 is success, 200 a wrong password."""
    form = {"username": name, "password": password}
    return Client(REMOTE_ADDR=address).post("/accounts/login/", form, headers=headers).status_code


def is_signed_in(client):
    return client.get("/accounts/").status_code == 200


def test_the_first_start_link_works_once(client):
    link = setup_link()
    assert client.get(link[:-3] + "x/").status_code == 404
    assert client.post(link, {"username": "first", **TWICE}).status_code == 302
    assert is_signed_in(client)
    assert Client().post(link, {"username": "second", **TWICE}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]
    assert (setup_link(), invoke("user", "setup").exit_code) == (None, 2)


def test_the_demo_link_works_in_the_demo_alone(client, sheriff, settings):
    assert client.get(demo_link(sheriff)).status_code == 404
    settings.DEMO = True
    client.get(demo_link(sheriff))
    assert is_signed_in(client)


def test_there_is_no_open_sign_up(client):
    for path in ("signup/", "3rdparty/signup/", "password/reset/", "github/login/", "oidc/login/", "join/guess/"):
        assert client.post(f"/accounts/{path}", {"username": "stranger", **TWICE}).status_code == 404, path
    assert not User.objects.exists()


def test_signing_in_leads_to_no_other_site(client, sheriff):
    form = {"username": "sheriff", "password": "correct horse", "next": "https://example.org/"}
    assert client.post("/accounts/login/", form).url == "/"


def test_an_invitation_makes_one_member(client, project):
    link = invoke("user", "invite", "web", "--role", "sheriff").stdout.strip()
    assert link.split("/")[-2] not in repr(list(Invitation.objects.values()))
    assert "Join web" in client.get(link).text
    assert "too common" in client.post(link, {"username": "new", "password1": "password", "password2": "password"}).text
    assert client.post(link, {"username": "new", **TWICE}).url == "/p/web/"
    assert client.get("/p/web/").status_code == 200
    assert Client().post(link, {"username": "late", **TWICE}).status_code == 404
    assert invoke("user", "list").stdout == "new\tsheriff of web\n"


def test_an_invitation_expires(client, project):
    link = invite(project, "owner", "viewer")[1]
    Invitation.objects.update(expires=F("expires") - timedelta(days=7))
    assert client.post(link, {"username": "new", **TWICE}).status_code == 404
    kept = invite(project, "owner", "viewer")[0]
    forget_expired()
    assert list(Invitation.objects.all()) == [kept]


@pytest.mark.parametrize(("offered", "kept"), [("viewer", "sheriff"), ("administrator", "administrator")])
def test_an_invitation_never_lowers_a_role(signed_in, project, offered, kept):
    signed_in.post(invite(project, "owner", offered)[1])
    assert project.memberships.get().role == kept


def test_a_name_signs_in_and_is_shut_out_in_any_letter_case(sheriff):
    assert sign_in(name="SHERIFF") == 302
    for name in ("sheriff", "nobody"):
        assert [sign_in("wrong", name.upper()) for _ in range(5)] + [sign_in(name=name)] == [200] * 5 + [429]


def test_five_wrong_passwords_shut_out_that_address_for_a_while(sheriff):
    assert [sign_in("wrong") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in() == 429
    assert sign_in(**{"X-Forwarded-For": "10.9.9.9"}) == 429  # There is no proxy to have written that.
    assert sign_in(address="10.0.0.2") == 302
    PasswordAttempt.objects.update(time=F("time") - timedelta(minutes=10))
    assert sign_in() == 302


def test_an_empty_password_does_not_reset_the_count(sheriff):
    assert [sign_in(password) for password in ["wrong"] * 4 + ["", "wrong", "wrong"]][-1] == 429


def test_guesses_spread_over_addresses_or_names_are_limited_too(sheriff):
    assert [sign_in("wrong", address=f"10.1.0.{number}") for number in range(31)][-2:] == [200, 429]
    assert [sign_in("wrong", name=f"name{number}") for number in range(51)][-2:] == [200, 429]


def test_behind_a_proxy_the_address_is_the_one_that_the_proxy_saw(sheriff, settings):
    settings.REST_FRAMEWORK = settings.REST_FRAMEWORK | {"NUM_PROXIES": 1}
    codes = [sign_in("wrong", **{"X-Forwarded-For": f"10.2.0.{claimed}, 10.3.0.1"}) for claimed in range(6)]
    assert (codes[-1], sign_in(**{"X-Forwarded-For": "10.3.0.2"})) == (429, 302)


def test_changing_a_password_needs_the_old_one_and_signs_out_the_other_browsers(signed_in, sheriff):
    elsewhere = Client()
    elsewhere.force_login(sheriff)
    assert signed_in.post("/accounts/", {"old_password": "wrong", **NEW_TWICE}).status_code == 200
    assert signed_in.post("/accounts/", {"old_password": "correct horse", **NEW_TWICE}).status_code == 302
    assert (is_signed_in(signed_in), is_signed_in(elsewhere), sign_in(), sign_in(PASSWORD)) == (True, False, 200, 302)


def test_the_old_password_cannot_be_guessed_at_an_open_browser(signed_in):
    for guess in ["wrong"] * 5 + ["correct horse"]:
        answer = signed_in.post("/accounts/", {"old_password": guess, **NEW_TWICE})
    assert "Too many wrong passwords" in answer.text


def test_a_person_says_how_their_commits_name_them(signed_in, sheriff):
    signed_in.post("/accounts/", {"first_name": "A", "email": "a@example.org", "is_superuser": "on"})
    sheriff.refresh_from_db()
    assert (sheriff.first_name, sheriff.email, sheriff.is_superuser) == ("A", "a@example.org", False)


def test_a_lost_password_is_recovered_on_the_server_once(client, sheriff):
    for _ in range(6):
        sign_in("forgotten")
    link = invoke("user", "recover", "sheriff").stdout.strip()
    client.post(client.get(link).url, NEW_TWICE)
    assert (is_signed_in(client), sign_in(PASSWORD)) == (True, 302)
    assert "no longer works" in Client().get(link, follow=True).text
    assert "There is no user 'nobody'" in invoke("user", "recover", "nobody").stderr


def test_a_disabled_person_is_out_and_so_are_their_invitations(signed_in, project):
    invite(project, "sheriff", "viewer")
    assert invoke("user", "set", "sheriff", "--disabled").exit_code == 0
    assert (is_signed_in(signed_in), sign_in(), Invitation.objects.count()) == (False, 200, 0)
    invoke("user", "set", "sheriff", "--enabled")
    assert sign_in() == 302


def test_the_site_keeps_an_administrator(sheriff):
    invoke("user", "set", "sheriff", "--site-administrator")
    for flag in ("--no-site-administrator", "--disabled"):
        assert "only administrator" in invoke("user", "set", "sheriff", flag).stderr
