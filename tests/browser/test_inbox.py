import re

from playwright.sync_api import expect

from tests.support.team import levels


def three_regressions(team):
    team.history(
        {
            "big": levels((20, 100), (60, 150)),
            "middle": levels((40, 100), (40, 120)),
            "small": levels((60, 100), (20, 110)),
        }
    )


def statuses(team):
    return {alert["name"]: alert["status"] for alert in team.alerts()}


def test_one_key_triages_a_row_and_another_undoes_it(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.press("j")
    page.keyboard.press("i")
    expect(page.locator("#count")).to_have_text("2 summaries")
    assert statuses(team) == {"big": "untriaged", "middle": "invalid", "small": "untriaged"}
    expect(page.locator(".row.cursor")).to_contain_text("small")
    page.keyboard.press("u")
    expect(page.locator("#count")).to_have_text("3 summaries")
    assert set(statuses(team).values()) == {"untriaged"}
    expect(page.locator(".row.cursor")).to_contain_text("middle")


def test_the_cursor_is_where_it_was_after_a_look_at_a_summary(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("j\n")
    page.wait_for_url("**/summaries/*/")
    page.go_back()
    expect(page.locator(".row.cursor")).to_contain_text("middle")


def many_regressions(team, count):
    team.history({f"b{at}": levels((20 + 2 * at, 100), (20 + 2 * (count - at), 150 - at)) for at in range(count)})


def test_the_cursor_stays_in_view_after_a_verdict_far_down(page, team):
    many_regressions(team, 22)
    page.visit()
    page.keyboard.type("jjjjjjja")
    expect(page.locator("#count")).to_have_text("21 summaries")
    page.wait_for_timeout(300)
    expect(page.locator(".row.cursor")).to_be_in_viewport(ratio=1)


def test_one_verdict_covers_all_pages_but_not_what_came_since(page, team):
    many_regressions(team, 23)
    page.visit("?test=b")
    team.history({"b-late": levels((10, 100), (20, 110)), "other": levels((15, 100), (15, 110))}, first=200)
    page.keyboard.press("A")
    expect(page.locator("#bulk output")).to_have_text("23 selected")
    page.keyboard.press("f")
    expect(page.locator("#count")).to_have_text("1 summary")
    assert {name for name, status in statuses(team).items() if status == "untriaged"} == {"b-late", "other"}


def test_a_note_typed_right_after_a_verdict_is_only_a_note(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("fcwas a bad run\n", delay=30)
    expect(page.get_by_text("Note added.")).to_be_visible()
    big, middle, small = team.summaries()
    assert [each["status"] for each in (big, middle, small)] == ["fixed", "untriaged", "untriaged"]
    assert [action["text"] for action in team.list("actions/", summary=middle["id"])] == ["was a bad run"]


def test_a_selection_outlasts_the_answer_to_an_earlier_key(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("axjx")
    expect(page.locator("#count")).to_have_text("2 summaries")
    expect(page.locator("#bulk output")).to_have_text("2 selected")


def test_enter_leads_from_the_search_to_its_rows(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("/mid")
    expect(page.locator("#count")).to_have_text("1 summary")
    page.keyboard.type("\ni")
    expect(page.locator("#count")).to_have_text("0 summaries")
    assert statuses(team)["middle"] == "invalid"


def test_keys_pressed_faster_than_the_server_answers_all_count(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("ain")
    expect(page.get_by_text("Nothing to triage")).to_be_visible()
    assert statuses(team) == {"big": "acknowledged", "middle": "invalid", "small": "infra"}


def test_keys_act_on_the_selection(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("xjjxw")
    expect(page.locator("#count")).to_have_text("1 summary")
    assert [summary["status"] for summary in team.summaries()] == ["wontfix", "untriaged", "wontfix"]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#count")).to_have_text("3 summaries")


def test_search_and_filters_live_in_the_url(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("/mid")
    expect(page.locator("#count")).to_have_text("1 summary")
    expect(page.locator("#q")).to_be_focused()
    page.get_by_label("State").select_option("all")
    expect(page).to_have_url(re.compile(r"\?q=mid&state=all$"))
    page.reload()
    expect(page.locator(".row")).to_contain_text("middle")


def test_a_summary_is_judged_and_noted_without_leaving_the_inbox(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.press("o")
    row = page.locator(".row.cursor")
    expect(row).to_contain_text("threshold 2% (the default)")
    row.get_by_label("Note").fill("It is the new cache")
    row.get_by_role("button", name="Add note").click()
    expect(row.locator(".entry .prose")).to_have_text("It is the new cache")
    page.keyboard.type("ms")
    expect(row.get_by_label("Star", exact=True)).to_have_attribute("aria-pressed", "true")
    assert team.summaries()[0]["assignee"] == "sheriff"


def test_a_phone_needs_no_sideways_scrolling(page, team):
    team.history({"suite/" + "long_name_" * 12: levels((20, 100), (20, 150))}, platform="Linux x86_64 CPython 3.12")
    page.set_viewport_size({"width": 360, "height": 740})
    for path in ("", f"summaries/{team.summaries()[0]['id']}/", "log/", "missing/"):
        page.visit(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
