from playwright.sync_api import expect

from tests.support.desk import file_bug, regression, summary
from tests.support.fakes.github import TOKEN, FakeGitHub
from tests.support.team import levels


def test_b_files_a_bug_and_l_links_the_next_regression_of_that_test(page, team):
    team.history(levels((20, 100), (20, 150), (20, 180)))
    page.visit()
    page.keyboard.press("b")
    expect(page.locator(".row:visible")).to_contain_text(["Open for the same test"])
    page.keyboard.press("l")
    expect(page.get_by_text("Nothing to triage")).to_be_visible()
    [bug] = team.list("bugs/")
    assert len(bug["summaries"]) == 2
    page.visit("?state=investigating")
    expect(page.get_by_role("link", name=f"Bug {bug['id']}")).to_have_count(2)


def test_a_selection_gets_one_bug_and_the_undo_key_takes_it_back(page, team):
    team.history({"a": levels((20, 100), (40, 150)), "b": levels((40, 100), (20, 120))})
    page.visit()
    page.keyboard.type("*b")
    expect(page.get_by_text("Nothing to triage")).to_be_visible()
    assert [len(bug["summaries"]) for bug in team.list("bugs/")] == [2]
    page.keyboard.press("u")
    expect(page.locator("#count")).to_have_text("2 summaries")


def test_a_bug_is_filed_discussed_and_resolved_from_the_summary(page, team):
    id = regression(team)
    page.visit(f"summaries/{id}/")
    page.keyboard.press("a")
    expect(page.get_by_text("Bug due")).to_be_visible()
    page.keyboard.press("b")
    expect(page.get_by_text("Bug due")).to_have_count(0)
    page.get_by_role("link", name="regression in parse").click()
    expect(page.get_by_role("cell", name="parse")).to_be_visible()
    expect(page.locator("pre")).to_contain_text("sheriff bisect --repo . --good c30 --bad c31")
    page.wait_for_load_state()
    page.keyboard.type("c<b>On it</b>")
    page.get_by_role("button", name="Comment").click()
    expect(page.locator(".prose")).to_have_text("<b>On it</b>")
    page.get_by_role("button", name="Backed out").click()
    expect(page.get_by_role("region", name="Summaries")).to_contain_text("Backed out")
    page.get_by_role("link", name="Bugs", exact=True).click()
    expect(page.get_by_text("No open bugs")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_label("State").select_option("closed")
    expect(page.get_by_role("link", name="regression in parse")).to_be_visible()


def test_an_existing_bug_is_linked_by_its_number_and_unlinked(page, team, github):
    id, number = regression(team), github.add("Parsing got slow")
    page.visit(f"summaries/{id}/")
    page.keyboard.type("L99\n")
    expect(page.locator(".toast.error")).to_contain_text("there is no bug 99")
    page.keyboard.type(f"L#{number}\n")
    expect(page.get_by_role("link", name="Parsing got slow")).to_be_visible()
    page.get_by_role("button", name="Unlink").click()
    expect(page.get_by_role("button", name="Link it")).to_be_visible()
    assert summary(team, id)["bug"] is None


def test_mine_lists_what_i_took_until_it_is_fixed(page, team):
    regression(team)
    page.visit()
    page.keyboard.type("ma")
    expect(page.get_by_text("Nothing to triage")).to_be_visible()
    page.get_by_role("link", name="Mine").click()
    expect(page.locator(".row.cursor")).to_contain_text("parse")
    page.keyboard.press("f")
    expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


def test_a_release_is_cut_and_shows_its_regressions_and_net_change(page, team):
    team.history({"old": levels((10, 100), (50, 120)), "new": levels((40, 100), (20, 150))})
    bug = file_bug(team, team.alerts(name="old")[0]["summary"])
    team.call("post", "releases/", {"name": "1.0", "branch": "release/1.0", "revision": "c30"})
    page.visit("releases/")
    page.get_by_label("Name").fill("1.0")
    page.get_by_label("Branch").fill("release/2.0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("has already been cut")
    page.get_by_label("Name").fill("2.0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Open").locator(".alert")).to_contain_text(["Untriaged", "Carried forward"])
    expect(page.get_by_role("region", name="Net change")).to_contain_text("1 worse, 0 better and 1 within noise")
    page.locator(".heading .bug").click()
    expect(page.get_by_role("region", name="Depends on")).to_contain_text(bug["title"])
    page.get_by_role("link", name="The release 2.0").click()
    page.wait_for_load_state()
    page.get_by_role("button", name="Delete this release").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator(".listed")).to_have_count(1)


def test_a_large_release_shows_its_last_check_and_then_what_has_changed(page, team, monkeypatch):
    monkeypatch.setattr("alerts.releases.regressions.QUICK_TO_READ", 0)
    id = regression(team)
    release = team.call("post", "releases/", {"name": "1.0", "branch": "main", "revision": "c45"})
    team.call("patch", f"summaries/{id}/", {"status": "wontfix"})
    page.visit(f"releases/{release['id']}/")
    expect(page.get_by_role("region", name="Accepted").locator(".alert")).to_have_count(1)
    expect(page.locator(".notice")).to_have_count(0)
    at_first = page.request.get(page.url).text()
    assert "<b>1</b> open" in at_first and "from the last check" in at_first


def test_an_administrator_chooses_github_and_sees_what_waits_for_it(page, team, project, later):
    project.memberships.update(role="administrator")
    with FakeGitHub() as github:
        page.visit("settings/tracker/")
        page.get_by_label("GitHub Issues").check()
        expect(page.get_by_label("Product")).to_be_hidden()
        page.get_by_label("Repository").fill("acme/web")
        page.get_by_label("Address").fill(github.url)
        page.locator("#labels").fill("needs triage, perf")
        page.locator("#key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Bad credentials")
        page.locator("#key").fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text("New bugs go to GitHub Issues (acme/web)")
        assert TOKEN not in page.content()

        file_bug(team, regression(team))
        github.fail("POST", (403, {"message": "Resource not accessible by personal access token"}))
        later()
        page.visit()
        page.get_by_role("link", name="1 bug waiting for the tracker").click()
        page.get_by_role("link", name="Bug not filed yet").click()
        page.get_by_role("button", name="Try now").click()
        expect(page.locator(".toast")).to_contain_text("tries again")
        later()
        assert github.issues[1]["labels"] == ["needs triage", "perf"]


def test_on_a_phone_the_current_tabs_show_and_a_fault_names_its_field_s_label(page, project):
    project.memberships.update(role="administrator")
    page.set_viewport_size({"width": 375, "height": 700})
    page.visit("settings/notices/")
    expect(page.get_by_role("link", name="Settings")).to_be_in_viewport()
    expect(page.get_by_role("link", name="Notices")).to_be_in_viewport()
    page.get_by_label("Address").fill("hooks.example.org")
    page.get_by_label("Name").fill("Perf")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Address: it must")


def test_an_administrator_subscribes_tests_retries_and_deletes(page, project, webhook, later):
    project.memberships.update(role="administrator")
    page.visit("settings/notices/")
    page.get_by_label("Address").fill(f"{webhook.url}/SECRET")
    page.get_by_label("Name").fill("Perf")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Send a test").click()
    notices = page.get_by_role("region", name="Notices")
    expect(notices).to_contain_text("Waiting")
    webhook.fail("POST", (500, "Down"))
    later()
    expect(notices).to_contain_text("error=500")
    page.get_by_role("button", name="Try now").click()
    expect(notices).to_contain_text("Retrying")
    later()
    expect(notices).to_contain_text("Sent")
    assert webhook.titles == ["[web] A test from Sheriff"]

    page.get_by_role("link", name="Edit Perf").click()
    page.get_by_label("Improvements too").check()
    assert "SECRET" not in page.content()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Regressions and improvements")).to_be_visible()
    page.get_by_role("link", name="Edit Perf").click()
    page.get_by_role("button", name="Delete it").click()
    expect(page.get_by_text("Nobody is notified yet")).to_be_visible()
