"""The pages that commands write draw from the file alone, and keep users' text as text."""

import pytest

from abtests.experiments.analysis import analyse
from abtests.reports.dashboard import render_dashboard
from alerts.plots import history as plots
from tests.abtests.reports.samples import HOSTILE, experiment
from tests.alerts.detection.series import changes, history
from tests.support.team import levels


@pytest.fixture
def show(visitor, tmp_path):
    def show(html):
        (path := tmp_path / "page.html").write_text(html, encoding="utf-8")
        visitor.context.set_offline(True)
        events = []
        for event in ("dialog", "request"):
            visitor.on(event, lambda what: events.append(getattr(what, "url", what)))
        visitor.goto(path.as_uri())
        visitor.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        assert (events, visitor.locator("img").count()) == ([path.as_uri()], 0)
        return visitor

    return show


def test_the_dashboard_of_an_ab_test(show):
    page = show(render_dashboard(analyse(experiment(HOSTILE))))
    titles = ["Intervals", "Null arm", "Arms", "Raw pairs", "Probability heat map"]
    assert page.locator("section:has(canvas) h2").all_text_contents() == titles


def test_the_graphs_of_a_history(show):
    values, markup = levels((30, 100), (20, 110)), "</script><img src=x onerror=alert(1)>"
    plot = plots.history_figure(history(values), changes(values), [f"{markup}{push}" for push in range(50)], "ms")
    page = show(plots.page(markup, markup, [(markup, [markup], plot)]))
    assert page.locator("h2").inner_text() == markup
    assert page.locator("canvas").first.is_visible()
