import io
import re
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from ingest.models import Revision
from tests.support.files import history_csv
from tests.support.graphs import fork, one_a_day, series_id
from tests.support.team import levels

MARKUP = '<img src=x onerror="console.error(1)"> $$\\frac1$$ @y'


def open_graph(page, *ids, **query):
    page.visit("graph/?" + urlencode({"series": ids, "days": "all", **query}, doseq=True))
    drawn(page)


def drawn(page):
    expect(page.locator("#graph[data-drawn]")).to_be_visible()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def panel_shows(page, revision):
    expect(page.locator("#point:not([inert]) .hash")).to_have_text(revision)


def pixels(page):
    return np.asarray(Image.open(io.BytesIO(page.locator("#chart").screenshot())).convert("RGB")).astype(int)


def count_near(image, colour):
    return int((np.abs(image - colour).sum(axis=2) < 40).sum())


def test_the_inbox_opens_the_graph_around_an_old_alert(page, team):
    team.history(levels((100, 100), (300, 120)))
    page.visit()
    press(page, "g")
    drawn(page)
    panel_shows(page, "c101")
    expect(page.locator("#caption")).to_contain_text("122 commits")
    expect(page.locator("#events")).to_contain_text("Worse +")
    press(page, "0")
    expect(page).to_have_url(re.compile("zoom="))
    page.reload()
    expect(page.locator("#caption")).to_contain_text("400 commits")


def test_ranges_widen_and_follow_the_back_button(page, team):
    team.history(levels((100, 100)))
    one_a_day(100, last_age=20.5)
    open_graph(page, series_id(team), days=[])
    expect(page.locator("#caption")).to_have_text(
        "10 commits, oldest first. No points in the last 14 days, so this is 30 days."
    )
    page.get_by_role("button", name="90 days").click()
    expect(page.locator("#caption")).to_have_text("70 commits, oldest first.")
    page.go_back()
    expect(page.get_by_role("button", name="30 days")).to_have_attribute("aria-pressed", "true")


def test_a_history_without_times_offers_commits_in_place_of_days(page, team):
    team.history(levels((150, 100)))
    Revision.objects.update(time=None)
    open_graph(page, series_id(team), days=[])
    expect(page.get_by_role("button", name="14 days")).to_be_hidden()
    page.get_by_role("button", name="Last 100 commits").click()
    expect(page.locator("#caption")).to_have_text("100 commits, oldest first. They have no times.")


def test_keys_reach_every_point_gap_alert_and_series(page, team):
    team.history({"parse": [*levels((30, 100), (28, 120)), None, 120], "other": levels((60, 7))})
    open_graph(page, series_id(team), series_id(team, "other"))
    for key, said in [
        ("ArrowLeft", r"parse.*120 ms.*c60"),
        ("Shift+ArrowLeft", r"No data.*c59"),
        ("ArrowLeft", r"ms.*c58"),
        ("p", r"c31.*Regression"),
        ("ArrowDown", r"other.*c31"),
        ("Home", r"other.*c1 "),
    ]:
        press(page, key)
        expect(page.locator("#spoken")).to_contain_text(re.compile(said))
    panel_shows(page, "c1")
    press(page, "t")
    expect(page.locator("#table-page")).to_have_text("Page 1 of 3")
    page.locator("#rows button", has_text="c55").first.press("Enter")
    panel_shows(page, "c55")


def test_the_pointer_hovers_picks_and_zooms(page, team):
    team.history(levels((50, 100), (1, 150), (50, 100)))
    open_graph(page, series_id(team))
    press(page, "ArrowLeft", "PageUp", "PageUp")
    panel_shows(page, "c51")
    outlier = page.locator("#cursor").bounding_box()
    press(page, "Escape")
    expect(page.locator("#point")).to_be_hidden()
    page.mouse.move(outlier["x"] + 4, outlier["y"] + 4)
    expect(page.locator("#tip")).to_contain_text(re.compile("150.*c51"))
    page.mouse.click(outlier["x"] + 4, outlier["y"] + 4)
    panel_shows(page, "c51")
    page.mouse.move(outlier["x"] - 100, outlier["y"] + 100)
    page.mouse.down()
    page.mouse.move(outlier["x"] + 100, outlier["y"] + 120, steps=4)
    page.mouse.up()
    expect(page.locator("#caption")).to_contain_text(re.compile(r"^2\d commits"))
    page.mouse.dblclick(outlier["x"], outlier["y"] + 150)
    expect(page.locator("#caption")).to_contain_text("101 commits")


def test_a_sampled_graph_still_draws_a_lone_outlier(page, team):
    values = levels((7000, 100))
    values[3333] = 150
    team.send(history_csv(values))
    open_graph(page, series_id(team))
    expect(page.locator("#caption")).to_contain_text("Zoom in to draw every point")
    top = pixels(page)[:100]
    assert 0 < (top[..., 2] - top[..., 0] > 60).sum() < 40  # One blue marker.


def test_a_key_never_acts_on_the_point_that_was_just_left(page, team):
    team.history(levels((30, 100), (26, 101), jitter=0.0005))
    open_graph(page, series_id(team))
    press(page, "ArrowLeft")
    panel_shows(page, "c56")
    held = []
    page.route("**/graph/point/*", lambda route: held.append(route))
    with page.expect_request("**/graph/point/*"):
        press(page, "PageUp", "a")
    page.wait_for_timeout(300)
    assert team.alerts() == []
    held[0].continue_()
    panel_shows(page, "c31")


def test_a_finger_picks_a_point(browser, page, team):
    team.history([100] * 20)
    open_graph(page, series_id(team))
    with browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True) as context:
        context.add_cookies(page.context.cookies())
        phone = context.new_page()
        phone.goto(page.url)
        drawn(phone)
        phone.locator("#chart").tap()
        expect(phone.locator("#point")).to_contain_text("ms")


def test_the_address_holds_the_view(page, team):
    team.history({"parse": levels((80, 100)), "other": levels((80, 110), seed=1)})
    open_graph(page, series_id(team), series_id(team, "other"))
    page.get_by_role("button", name="Percent").click()
    press(page, "2", "o", "t", "ArrowLeft", "PageUp", "+")
    expect(page).to_have_url(re.compile("zoom="))
    panel_shows(page, "c55")
    before = [page.locator(part).inner_text() for part in ("#caption", "#rows", "aside")]
    page.reload()
    drawn(page)
    assert [page.locator(part).inner_text() for part in ("#caption", "#rows", "aside")] == before
    assert "other" not in before[1] and "0%" in before[2]
    expect(page.locator("#clip")).to_have_attribute("aria-pressed", "true")


def test_related_series_come_in_one_click_and_others_by_search(page, team):
    team.history({"parse": levels((20, 100)), "render": levels((20, 9))}, platform="linux")
    team.history(levels((20, 130)), platform="macos")
    fork(team, levels((5, 100)), at=10, platform="linux")
    page.visit("graph/")
    page.get_by_label("Add a series").fill("parse macos")
    expect(page.locator("#found button")).to_have_count(1)
    page.locator("#found button").click()
    page.get_by_role("button", name="+ linux").click()
    page.get_by_role("button", name="+ release/1").click()
    expect(page.locator(".legend li")).to_have_count(3)
    expect(page.get_by_text("From upstream")).to_be_visible()
    page.get_by_role("button", name="Remove parse").first.click()
    expect(page.locator(".legend li")).to_have_count(2)
    drawn(page)
    expect(page.locator("#canvas > *")).to_have_count(1)


def test_a_point_is_excluded_noted_and_raised_without_a_mouse(page, team):
    team.history(levels((30, 100), (26, 101), jitter=0.0005))
    id = series_id(team)
    open_graph(page, id)
    press(page, "ArrowLeft")
    panel_shows(page, "c56")
    page.keyboard.type("efan failed\n")
    expect(page.locator("#point")).to_contain_text("Excluded: fan failed")
    assert team.list(f"series/{id}/points/")[-1]["excluded"] == "fan failed"
    press(page, "e")
    expect(page.get_by_label("Reason to exclude")).to_be_visible()
    drawn(page)
    press(page, "ArrowLeft", "PageUp", "ArrowRight")
    panel_shows(page, "c31")
    page.keyboard.type("cnew compiler\n")
    expect(page.locator("#events")).to_contain_text("new compiler")
    press(page, "a")
    expect(page.locator("#events")).to_contain_text("Worse +1.0%")
    assert [each["revision"] for each in team.alerts()] == ["c31"]
    page.get_by_role("button", name="Undo").click()
    page.get_by_role("button", name="Delete the note").click()
    expect(page.locator("#events")).to_have_text("None in this range.")


def test_users_text_stays_text(page, team):
    name = MARKUP.replace('"', "'")
    team.send(f"revision,benchmark,value,unit\n$$a$$,{name},1,<u>$$x$$\n$$b$$,{name},2,<u>$$x$$\n", platform="<i>")
    team.call("post", "notes/", {"revision": "$$b$$", "text": MARKUP})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    open_graph(page, team.list("series/")[0]["id"], table=1, scale="lanes")
    press(page, "ArrowLeft")
    panel_shows(page, "$$b$$")
    for part in ("#tip", "#rows", "#events", "#point"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#tip")).to_contain_text(name)
    assert page.locator("main img, main u").count() == 0
    assert all(url.startswith(page.url.partition("/p/")[0]) and "mathjax" not in url for url in requests)


def test_odd_values_draw_on_every_scale(page, team):
    odd = {"one": [5], "zero": [0, 0, 0], "signs": [-3, 0, 4], "far": [1e-90, 1e90], "close": [1e18, 1e18 + 128]}
    team.history(odd, unit="")
    open_graph(page, *(series_id(team, name) for name in odd), clip=1)
    for scale in ("Values", "Percent", "Lanes"):
        page.get_by_role("button", name=scale).click()
        for _ in odd:
            page.locator("#chart").press("ArrowDown")
            cursor, chart = page.locator("#cursor").bounding_box(), page.locator("#chart").bounding_box()
            assert chart["y"] < cursor["y"] < chart["y"] + chart["height"]


@pytest.mark.parametrize("width", [1366, 390])
def test_seven_series_are_painted_in_light_and_dark(page, team, width):
    team.history({f"test {number}": levels((60, 100 + 15 * number), seed=number) for number in range(7)})
    page.set_viewport_size({"width": width, "height": 850})
    open_graph(page, *(each["id"] for each in team.list("series/")), table=1)
    markers = page.locator(".legend .marker")
    assert len(set(markers.evaluate_all("all => all.map(each => getComputedStyle(each).clipPath)"))) == 7
    for scheme in ("dark", "light"):
        page.locator("#graph").evaluate("graph => delete graph.dataset.drawn")
        page.emulate_media(color_scheme=scheme)
        drawn(page)
        colours = markers.evaluate_all("all => all.map(each => getComputedStyle(each).backgroundColor)")
        image = pixels(page)
        assert (image.mean() < 128) == (scheme == "dark")
        assert all(count_near(image, list(map(int, re.findall(r"\d+", colour)))) > 100 for colour in colours)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
