import re

import pytest
from playwright.sync_api import expect

from tests.support.graphs import series_id
from tests.support.suggestions import judge, wobble_then_regress
from tests.support.team import levels


def test_series_are_found_and_graphed_together(page, team):
    team.history({name: levels((20, 100)) for name in ("parse json", "parse xml", "render")})
    page.visit("series/")
    page.keyboard.type("/parse")
    expect(page.locator("#count")).to_have_text("2")
    expect(page).to_have_url(re.compile(r"\?q=parse$"))
    for name in ("parse json", "parse xml"):
        page.get_by_label(f"Select {name}").press("Space")
    page.keyboard.press("g")
    expect(page.locator("#graph[data-drawn] .legend li")).to_have_count(2)


def test_a_rule_is_set_edited_and_deleted(page, team):
    team.history(levels((30, 100), (30, 106)))
    page.visit("series/")
    page.get_by_label("Set a rule for parse").press("Enter")
    expect(page.get_by_label("Threshold", exact=True)).to_be_focused()
    page.keyboard.type("10%\n")
    expect(page.get_by_text("It covers 1 series")).to_be_visible()
    assert team.alerts() == []
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Threshold", exact=True).fill("3")
    page.get_by_label("Direction").select_option("Higher is better")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".rule-row")).to_contain_text("Threshold 3%, higher is better")
    assert [each["is_regression"] for each in team.alerts()] == [False]
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No rules.")).to_be_visible()
    assert [each["is_regression"] for each in team.alerts()] == [True]


def test_a_suggestion_leads_from_the_inbox_to_a_rule_and_back(page, team):
    team.history(wobble_then_regress())
    judge(team)
    page.visit()
    page.get_by_role("link", name="1 suggested threshold").click()
    page.get_by_role("link", name="Preview").click()
    expect(page.get_by_label("Would be removed").locator(".alert")).to_have_count(4)
    expect(page.get_by_label("Would stay").locator(".alert")).to_have_count(1)
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("None now.")).to_be_visible()
    assert [each["threshold_source"] for each in team.list("series/")] == ["rule"]
    page.get_by_role("button", name="Take back").click()
    page.get_by_role("button", name="Dismiss").click()
    expect(page.get_by_text("Dismissed.")).to_be_visible()
    assert team.list("rules/") == team.list("suggestions/") == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1366), ("dark", 390)])
def test_no_page_scrolls_sideways(page, team, scheme, width):
    name = "a_very_long_benchmark_name" * 6
    team.history({name: wobble_then_regress()})
    judge(team)
    team.call("post", "rules/", {"name": name + "*x", "amount": 3})
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 850})
    id = series_id(team, name)
    for path in ("series/", "rules/", "suggestions/", f"suggestions/{id}/", f"graph/?series={id}", "graph/"):
        page.visit(path)
        expect(page.locator("main")).to_contain_text(name)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
