import pytest
from playwright.sync_api import expect

from tests.support.team import levels


@pytest.fixture
def opened(page, team):
    """On the summary of `a` and `b` at c31. Returns the id of the other summary, of `c` at c41."""
    team.history(
        {"a": levels((30, 100), (30, 130)), "b": levels((30, 100), (30, 120)), "c": levels((40, 100), (20, 105))}
    )
    page.visit()
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("2 regressions")
    return team.alerts(name="c")[0]["summary"]


def test_alerts_are_judged_one_by_one(page, team, opened):
    page.get_by_label("Select b").check()
    page.locator("section").get_by_role("button", name="Invalid").click()
    expect(page.locator(".entry").first).to_contain_text("sheriff marked 1 alert invalid")
    page.keyboard.press("a")
    expect(page.locator(".heading")).to_contain_text("Investigating")
    page.keyboard.press("f")
    expect(page.locator(".heading")).to_contain_text("Fixed")
    assert [alert["status"] for alert in team.alerts()] == ["acknowledged", "invalid", "untriaged"]


def test_an_alert_is_moved_to_another_push(page, team, opened):
    page.get_by_label("Select b").check()
    page.get_by_role("button", name="Move…").click()
    page.get_by_label("Commit", exact=True).fill("c41")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("1 regression")
    assert team.alerts(name="b")[0]["summary"] == opened


def test_an_alert_is_reassigned(page, opened):
    page.get_by_label("Select b").check()
    page.get_by_role("button", name="Reassign…").click()
    page.get_by_label("Summary number").fill(str(opened))
    page.keyboard.press("Enter")
    page.locator(".why").get_by_role("link", name=f"reassigned to #{opened}").click()
    expect(page.locator("main")).to_contain_text("reassigned from")


def test_a_summary_is_tagged_assigned_and_merged(page, opened):
    page.get_by_label("Tags").fill("gfx")
    page.keyboard.press("Enter")
    expect(page.locator(".heading")).to_contain_text("gfx")
    page.get_by_label("Assignee").select_option("sheriff")
    page.get_by_role("button", name="Assign", exact=True).click()
    expect(page.locator(".heading")).to_contain_text("@sheriff")
    page.get_by_label("Merge").fill(str(opened))
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"3 regressions #{opened}")


def test_a_mistake_is_explained(page, opened):
    page.get_by_label("Merge").fill("99999")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("there is no summary #99999")
