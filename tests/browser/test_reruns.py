import pytest
from playwright.sync_api import expect

from abtests.models import Rerun, Suite
from tests.support.team import levels


@pytest.mark.slow
def test_find_culprit_names_the_demos_slowdown_from_real_runs(visitor, service):
    visitor.goto(service.start("demo").first_link)
    row = visitor.locator("article", has_text="BenchmarkDistinctWords")
    expect(row).to_contain_text("6 more suspects")
    row.get_by_role("link", name="Find culprit").click()
    expect(visitor.locator("main")).to_contain_text("About 26 runs")
    visitor.get_by_role("button", name="Start").click()
    outcome = visitor.locator(".outcome")
    expect(outcome).to_contain_text("Keep one collection of words, not two", timeout=180_000)
    expect(outcome).to_contain_text("other hardware")
    visitor.get_by_role("link", name="Inbox").click()
    expect(row).to_contain_text("Confirmed, +")
    expect(row).not_to_contain_text("more suspect")


def test_a_suspect_is_chosen_started_followed_and_cancelled(page, team):
    Suite.objects.create(project=team.project, name="*")
    team.history([*levels((30, 100)), None, None, *levels((15, 120))])
    page.visit(f"summaries/{team.summaries()[0]['id']}/")
    page.get_by_role("link", name="Confirm").first.click()
    page.get_by_label("Compare").select_option("c32")
    expect(page.locator(".facts")).to_contain_text("c31..c32")
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".outcome")).to_contain_text("Waiting to start")
    Rerun.objects.update(stage="Comparing them")
    expect(page.locator(".outcome")).to_contain_text("Comparing them")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".outcome")).to_contain_text("Cancelled")


def test_an_administrator_sets_up_a_suite_and_autopilot(page, project):
    project.memberships.update(role="administrator")
    page.visit("settings/suites/")
    page.get_by_role("link", name="Set up a suite").click()
    page.get_by_label("Suite", exact=True).fill("unit")
    page.get_by_label("Benchmark command").fill("make\n./bench")
    expect(page.get_by_label("Webhook", exact=True)).to_be_hidden()
    page.get_by_label("Where it runs").select_option("webhook")
    page.get_by_label("Webhook", exact=True).fill("https://ci.test/start")
    page.get_by_role("button", name="Save").click()
    page.get_by_label("Autopilot").select_option("On")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Autopilot is on.")).to_be_visible()
    assert Suite.objects.get().command == "make\n./bench"
