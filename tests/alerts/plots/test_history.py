from alerts.plots.history import COLOURS, MACHINE_COLOURS, history_figure
from tests import ROOT
from tests.alerts.detection.series import changes, history
from tests.support.team import levels


def test_the_figure_shades_the_range_and_rings_the_regression():
    values = levels((30, 100), (20, 110))
    plot = history_figure(history(values), changes(values), [f"c{push}" for push in range(50)], "ms")
    marks = plot.renderers[-1].data_source.data
    assert (list(marks["x"]), marks["marker"]) == ([30], ["circle"])
    assert [(box.left, box.right) for box in plot.center if hasattr(box, "left")] == [(29, 30)]


def test_its_colours_are_the_services():
    sheets = ("sheriff/static/sheriff/base.css", "alerts/static/alerts/graph/graph.css")
    styles = "".join((ROOT / sheet).read_text() for sheet in sheets)
    wanted = [f"--{name}: light-dark({colour}," for name, colour in COLOURS.items()]
    assert [each for each in wanted + MACHINE_COLOURS if each not in styles] == []
