import logging

import pytest
from django.core import serializers
from django.db import connection

from alerts.models import Bug, Tracker
from tests.support.desk import file_bug, regression, summary
from tests.support.fakes.bugzilla import FakeBugzilla
from tests.support.fakes.github import TOKEN, FakeGitHub


def choice(fake, **changes):
    return fake.settings | {"tracker": fake.settings["kind"]} | changes


def test_only_an_administrator_sets_an_address(team, signed_in):
    with FakeGitHub() as fake:
        team.call("post", "trackers/", choice(fake), expect=403)
        team.call("post", "subscriptions/", {"name": "Mine", "url": fake.url}, expect=403)
        for page in ("tracker", "notices"):
            assert signed_in.get(f"/p/web/settings/{page}/").status_code == 403
            assert signed_in.post(f"/p/web/settings/{page}/", choice(fake, name="Mine")).status_code == 403
        assert fake.requests == []


def test_the_key_is_encrypted_and_never_shown_or_logged(administrator, later, caplog):
    caplog.set_level(logging.DEBUG)
    with FakeGitHub() as fake:
        shown = [administrator.call("post", "trackers/", choice(fake)), administrator.list("trackers/")]
        file_bug(administrator, regression(administrator))
        fake.fail("POST", (401, {"message": f"Bad credentials: {TOKEN}"}))
        later()
    assert "Bad credentials" in Bug.objects.get().error
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM alerts_tracker")
        shown += [cursor.fetchall(), serializers.serialize("json", Tracker.objects.all()), vars(Tracker.objects.get())]
    shown += [administrator.client.get(f"/p/web/{page}").text for page in ("settings/tracker/", "bugs/", "log/")]
    assert TOKEN not in f"{shown} {caplog.text}"


def test_a_dump_restores_the_key(github):
    [restored] = serializers.deserialize("json", serializers.serialize("json", Tracker.objects.all()))
    restored.save()
    assert Tracker.objects.get().key.reveal() == TOKEN


def test_another_secret_key_asks_for_the_key_again(team, github, later, settings):
    file_bug(team, regression(team))
    settings.SECRET_KEY = "another"
    later()
    assert "must enter it again" in Bug.objects.get().error


def test_a_stored_key_goes_to_no_other_address(administrator, github):
    assert administrator.call("post", "trackers/", choice(github, key="", labels=["perf"]))["labels"] == ["perf"]
    with FakeGitHub() as other:
        assert administrator.call("post", "trackers/", choice(other, key=""), expect=400)["field"] == "key"
        github.fail("GET", (301, {}, {"Location": f"{other.url}/repos/acme/web"}))
        assert "has moved" in administrator.call("post", "trackers/", choice(github), expect=400)["error"]
        assert other.requests == []


@pytest.mark.parametrize(
    ("kind", "changes", "error"),
    [
        (FakeGitHub, {"key": "wrong"}, "401: Bad credentials"),
        (FakeGitHub, {"key": "two\nlines"}, "key: "),
        (FakeGitHub, {"repository": "acme/nonesuch"}, "404"),
        (FakeGitHub, {"repository": "acme/../../user"}, "owner/name"),
        (FakeBugzilla, {"key": "wrongkey"}, "you specified ((hidden)) is invalid"),
        (FakeBugzilla, {"product": "Nonesuch"}, "no product"),
        (FakeBugzilla, {"component": "Nonesuch"}, "It has Speed"),
        (FakeBugzilla, {"url": "http://127.0.0.1:99999"}, "port is not valid"),
        (FakeBugzilla, {"url": ""}, "url: Bugzilla needs it"),
    ],
)
def test_wrong_settings_are_refused_with_the_reason(administrator, kind, changes, error):
    with kind() as fake:
        assert error in administrator.call("post", "trackers/", choice(fake, **changes), expect=400)["error"]
    assert administrator.list("trackers/") == []


def test_an_earlier_trackers_bugs_are_followed_until_its_key_is_erased(administrator, github, later):
    id = regression(administrator)
    file_bug(administrator, id)
    later()
    administrator.call("post", "trackers/", {"tracker": "builtin"}, expect=204)
    github.resolve(1, "fixed")
    later(2)
    assert summary(administrator, id)["status"] == "fixed"
    administrator.call("delete", f"trackers/{Tracker.objects.get().id}/key/")
    calls_before = len(github.requests)
    later(2)
    assert len(github.requests) == calls_before


@pytest.mark.parametrize(("fault", "tracker"), [((410, {"message": "Gone"}), "builtin"), ("drop", "github")])
def test_an_unfiled_bug_moves_only_if_the_old_tracker_surely_lacks_it(administrator, github, later, fault, tracker):
    file_bug(administrator, regression(administrator))
    github.fail("POST", fault)
    later()
    administrator.call("post", "trackers/", {"tracker": "builtin"})
    later(5)
    assert [(bug["tracker"], bug["status"]) for bug in administrator.list("bugs/")] == [(tracker, "open")]
