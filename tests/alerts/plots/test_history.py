import shutil
from pathlib import Path

import pytest

from alerts.plots.history import COLOURS, MACHINE_COLOURS, history_figure, page
from tests.alerts.detection.series import changes, history, levels

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def plot():
    values = levels((30, 100), (20, 110))
    return history_figure(history(values), changes(values), [f"{MARKUP}{push}" for push in range(50)], "ms")


def test_the_figure_shades_the_range_and_rings_the_regression(plot):
    marks = plot.renderers[-1].data_source.data
    assert (list(marks["x"]), marks["marker"]) == ([30], ["circle"])
    assert [(box.left, box.right) for box in plot.center if hasattr(box, "left")] == [(29, 30)]


def test_its_colours_are_the_service_s():
    sheets = ("sheriff/static/sheriff/base.css", "alerts/static/alerts/graph/graph.css")
    styles = "".join((Path(__file__).parents[3] / sheet).read_text() for sheet in sheets)
    wanted = [f"--{name}: light-dark({colour}," for name, colour in COLOURS.items()]
    assert [each for each in wanted + MACHINE_COLOURS if each not in styles] == []


def test_the_page_draws_offline_and_keeps_text_as_text(plot, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    path = tmp_path / "graphs.html"
    path.write_text(page(MARKUP, MARKUP, [(MARKUP, [MARKUP], plot)]), encoding="utf-8")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=quiet).new_page(offline=True)
        errors = []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(path.as_uri())
        tab.locator("canvas").first.wait_for()
        assert tab.locator("h2").inner_text() == MARKUP
        assert (tab.locator("img").count(), errors) == (0, [])
