import re

import pytest
from playwright.sync_api import expect

from tests.support.team import levels
from tests.support.visitors import PASSWORD


@pytest.fixture
def owner(page, project, live_server, settings):
    settings.SITE_URL = live_server.url
    project.memberships.update(role="administrator")
    return page


def test_signed_out_nothing_is_read_and_signing_in_leads_back(page, team):
    team.history(levels((30, 100), (10, 120)))
    page.context.clear_cookies()
    page.visit("series/")
    expect(page.locator("body")).not_to_contain_text("parse")
    page.get_by_label("Username").fill("sheriff")
    page.get_by_label("Password").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Wrong username or password.")
    page.get_by_label("Password").fill("correct horse")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="parse", exact=True)).to_be_visible()


def test_the_empty_inbox_makes_the_upload_token(owner, team):
    owner.visit()
    owner.get_by_role("button", name="Create an upload token").click()
    team.client.credentials(HTTP_AUTHORIZATION=f"Bearer {owner.locator('#secret-text').inner_text()}")
    expect(owner.locator("main")).to_contain_text("curl")
    assert team.upload(1, "c1")["stored"] == 1
    team.call("post", "branches/", {"name": "next"}, expect=403)


def test_an_invited_colleague_joins_and_is_later_removed(owner, project):
    owner.visit("settings/members/")
    owner.get_by_label("Role", exact=True).select_option("sheriff")
    owner.get_by_role("button", name="Create invitation").click()
    link, cookies = owner.locator("#secret-text").inner_text(), owner.context.cookies()

    owner.context.clear_cookies()
    owner.goto(link)
    owner.get_by_label("Username").fill("colleague")
    for field in owner.locator("input[type=password]").all():
        field.fill(PASSWORD)
    owner.keyboard.press("Enter")
    expect(owner).to_have_url(re.compile("/p/web/$"))

    owner.context.add_cookies(cookies)
    owner.visit("settings/members/")
    expect(owner.get_by_role("combobox", name="Role of colleague")).to_have_value("sheriff")
    owner.once("dialog", lambda question: question.accept())
    owner.get_by_role("button", name="Remove colleague").click()
    expect(owner.locator(".toast")).to_contain_text("Removed colleague")
    assert project.memberships.count() == 1


def test_anyone_follows_a_public_regression_to_its_graph(owner, team):
    team.history(levels((30, 100), (10, 120)))
    team.call("post", "revisions/", [{"branch": "main", "revision": "c31", "author": "Author <author@example.org>"}])
    owner.visit("settings/")
    owner.get_by_role("button", name="Make it public").click()
    expect(owner.get_by_role("button", name="Make it private")).to_be_visible()

    owner.context.clear_cookies()
    owner.visit()
    expect(owner.get_by_role("link", name="Settings")).to_have_count(0)
    owner.get_by_role("link", name="1 regression").click()
    expect(owner.locator("main")).to_contain_text("Author <hidden>")
    owner.get_by_role("link", name="parse").click()
    expect(owner.locator(".bk-Figure canvas, .bk-Plot canvas").first).to_be_visible()
