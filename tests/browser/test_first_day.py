"""From the first start to the first verdict, on the real processes."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.files import one_result
from tests.support.service import SETUP_LINK
from tests.support.team import levels
from tests.support.visitors import PASSWORD

pytestmark = pytest.mark.slow


def test_a_sheriff_signs_in_opens_a_regression_sees_its_graph_and_acknowledges_it(visitor, service):
    page = visitor
    page.goto(service.start().printed(SETUP_LINK))
    page.get_by_label("Username").fill("admin")
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_label("Name").fill("web")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("curl")

    client = service.client("web", create=False)
    for number, value in enumerate(levels((30, 100), (10, 120))):
        client.upload(one_result(value), revision=f"c{number}")
    client.settle()

    page.get_by_role("button", name="Sign out").click()
    page.goto(f"{service.url}/p/web/")
    expect(page).to_have_url(re.compile("/accounts/login/"))
    page.get_by_label("Username").fill("admin")
    page.locator("input[type=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="1 regression").click()
    page.get_by_role("link", name="parse").click()
    expect(page.locator(".bk-Figure canvas, .bk-Plot canvas").first).to_be_visible()
    page.go_back()
    page.locator(".verdicts").get_by_role("button", name="Acknowledge").click()
    expect(page.locator(".heading")).to_contain_text("Investigating")
    assert [alert["status"] for alert in client.alerts()] == ["acknowledged"]
