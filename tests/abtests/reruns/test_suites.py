import pytest

from abtests.models import Suite
from abtests.reruns.suites import suite_for
from ingest.models import Series

LOCAL = {"name": "unit", "repository": "/srv/app", "command": "./bench"}
HOOKED = {"name": "unit", "command": "./bench", "place": "webhook", "webhook_url": "https://ci.test/go?key=hush"}


@pytest.fixture
def site_administrator(administrator):
    administrator.user.is_superuser = True
    administrator.user.save()
    return administrator


def test_a_projects_administrator_cannot_run_commands_on_the_server(administrator):
    assert "whole server" in administrator.call("post", "suites/", LOCAL, expect=400)["error"]
    id = administrator.call("post", "suites/", HOOKED)["id"]
    administrator.call("patch", f"suites/{id}/", {"place": "local", "repository": "/srv/app"}, expect=400)


def test_secrets_are_never_shown_nor_sent_to_a_new_address(administrator):
    id = administrator.call("post", "suites/", HOOKED | {"token": "hush-token"})["id"]
    page = f"/p/web/settings/suites/{id}/"
    assert "hush" not in str(administrator.list("suites/")) + administrator.client.get(page).text
    assert administrator.client.post(page, HOOKED | {"webhook_url": "", "token": ""}, "multipart").status_code == 303
    assert Suite.objects.get().token.reveal() == "hush-token"
    administrator.call("patch", f"suites/{id}/", {"webhook_url": "https://other.test/"})
    assert not Suite.objects.get().token


@pytest.mark.parametrize(
    "fault",
    [
        {"command": ""},
        {"repository": ""},
        {"repository": "https://me:secret@git.test/app"},
        {"repository": "app"},
        {"environments": "../x"},
        {"format": "nonsense"},
        {"coiled_options": "{"},
        {"github_workflow": "../x"},
        {"github_repository": "", "place": "github"},
    ],
)
def test_bad_settings_name_their_field(site_administrator, fault):
    assert site_administrator.call("post", "suites/", LOCAL | fault, expect=400)["field"] == next(iter(fault))


def test_a_refused_form_comes_back_as_typed(site_administrator):
    page = site_administrator.client.post(
        "/p/web/settings/suites/new/", LOCAL | {"repository": "", "build": "make <all>"}, "multipart"
    )
    assert "repository: it is needed" in page.text and "make &lt;all&gt;" in page.text


def test_deleting_a_suite_cancels_its_reruns(lab, site_administrator):
    id = lab.load().ask("confirm")
    site_administrator.call("delete", f"suites/{lab.suite.id}/")
    assert lab.team.call("get", f"reruns/{id}/")["state"] == "cancelled"
    assert site_administrator.client.get(f"/p/web/reruns/{id}/").status_code == 200


def test_the_closest_suite_is_chosen():
    suites = [Suite(id=1, name="*"), Suite(id=2, name="unit"), Suite(id=3, name="unit", platform="arm")]
    suites.append(Suite(id=4, name="unit", platform="arm", options="pgo"))
    asked = [("", "arm", ""), ("unit", "x86", ""), ("unit", "arm", ""), ("unit", "arm", "pgo")]
    chosen = [suite_for(Series(suite=suite, platform=on, options=options), suites).id for suite, on, options in asked]
    assert chosen == [1, 2, 3, 4]
