from playwright.sync_api import expect

from abtests.planning.backtests import replay_owed
from tests.support.team import levels

SUITE = "<b>unit</b>"


def test_a_sheriff_sets_strategies_and_compares_them(page, team):
    team.history(levels((30, 100), (30, 110)), suite=SUITE)
    page.visit()
    page.get_by_role("link", name="Scheduling").click()
    page.get_by_role("link", name="Strategies").click()
    page.get_by_label("Shadows").fill("Any(every-nth(2), sata)")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("There is no strategy 'sata'")
    expect(page.get_by_label("Shadows")).to_have_value("Any(every-nth(2), sata)")
    page.get_by_label("Shadows").fill("always")
    page.get_by_label("Components", exact=True).fill("io: src/io, lib/*.c")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name=f"Edit {SUITE}").click()
    page.get_by_label("Its components").fill("io")
    page.get_by_label("Minutes a run").fill("6")
    page.get_by_role("button", name="Save the suite").click()
    expect(page.get_by_role("row", name=SUITE)).to_contain_text("io")
    assert team.call("get", "scheduling/")["components"] == {"io": ["src/io", "lib/*.c"]}

    team.call("post", "plan/", {"revision": "c60"})
    page.get_by_role("link", name="Plans").click()
    page.get_by_role("link", name="c60").click()
    expect(page.get_by_role("row", name=SUITE)).to_contain_text("skip it is always skipped")

    page.get_by_role("link", name="Back-test").click()
    page.get_by_role("button", name="Run a back-test").click()
    expect(page.get_by_text("A back-test of main is waiting")).to_be_visible()
    replay_owed()
    whole = page.get_by_role("region", name="The history of main")
    expect(whole.get_by_role("row", name="never").get_by_role("cell").nth(8)).to_have_text("6.0")
    expect(page.get_by_role("row", name="shadow always")).to_be_visible()
    expect(page.locator(".plot[data-drawn]")).to_have_count(2)
