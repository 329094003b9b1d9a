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


def test_keys_pressed_faster_than_the_server_answers_all_count(page, team):
    three_regressions(team)
    page.visit()
    page.keyboard.type("ain")
    expect(page.get_by_text("Nothing to triage")).to_be_visible()
    assert statuses(team) == {"big": "acknowledged", "middle": "invalid", "small": "infra"}
