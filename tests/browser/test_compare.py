from playwright.sync_api import expect

from tests.support.experiments import upload_experiment
from tests.support.pulls import check, push
from tests.support.team import levels

HOSTILE = "<img src=x onerror=alert(1)></script>"


def test_from_a_summary_to_the_comparison_and_its_filters(page, team):
    steady = {f"steady {n}": levels((45, 100), seed=n) for n in range(60)}
    team.history(steady | {HOSTILE: levels((30, 100), (15, 120)), "gone": levels((30, 100))})
    page.visit(f"summaries/{team.summaries()[0]['id']}/")
    page.get_by_role("main").get_by_role("link", name="Compare").click()
    expect(page.get_by_role("heading", name="1 regression")).to_be_visible()
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(HOSTILE)
    expect(rows.nth(1)).to_contain_text("missing")
    page.get_by_role("link", name="Next").click()
    expect(rows).to_have_count(12)
    page.keyboard.press("/")
    page.keyboard.type("steady 59")
    expect(rows).to_have_count(1)
    page.get_by_role("link", name="Swap").click()
    expect(page.get_by_label("Base", exact=True)).to_have_value("c31")
    page.get_by_label("New", exact=True).fill("nowhere")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("neither a known revision")


def test_a_sheriff_asks_for_a_rerun_of_a_pull_request(page, team, project):
    team.history(levels((30, 100)), machine="model-a")
    project.suites.create(name="*", command="true")
    push(team, 100, machine="model-a")
    push(team, 120, "p2", "p1", machine="model-b")
    check(team)
    check(team, "p2")
    page.visit()
    page.get_by_role("link", name="Compare").click()
    page.get_by_role("link", name="#12").click()
    expect(page.get_by_role("heading", name="Cannot tell")).to_be_visible()
    page.get_by_role("link", name="p1").click()
    expect(page.get_by_text("This is an earlier push")).to_be_visible()
    page.get_by_role("link", name="See the latest").click()
    page.get_by_role("link", name="Rerun in pairs").click()
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/reruns/*/")
    assert project.reruns.get().line == ["c30", "p2"]
    page.visit("compare/pulls/12/")
    expect(page.get_by_text("asked for by sheriff")).to_be_visible()


def test_an_uploaded_ab_test_is_linked_from_the_summary_and_drawn(page, team, tmp_path):
    team.history(levels((30, 100), (15, 120)))
    [alert] = team.alerts()
    upload_experiment(team, tmp_path, HOSTILE, f"?alert={alert['id']}")
    page.visit(f"summaries/{alert['summary']}/")
    page.get_by_role("link", name="pairs").click()
    expect(page.locator("tbody tr").first).to_contain_text(HOSTILE)
    expect(page.locator("#figures h2")).to_have_text(
        ["Intervals", "Null arm", "Arms", "Raw pairs", "Probability heat map"]
    )
    expect(page.locator("#figures section").last.locator("canvas").first).to_be_visible()
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_text("They appear here after")).to_be_visible()
