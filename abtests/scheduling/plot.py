"""Cost against catches, as a Bokeh figure. It has no callbacks, which a content security policy would refuse."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle
from typing import Any

from bokeh.embed import file_html
from bokeh.models import BasicTicker, NumeralTickFormatter, Range1d
from bokeh.models.annotations.legends import Legend
from bokeh.plotting import figure

from abtests.scheduling.scores import Score
from abtests.scheduling.wording import table

# Okabe and Ito's colours, without black and yellow so that they show on light and dark. The markers differ too.
COLOURS = ["#8a93a3", "#e69f00", "#2f8fd6", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]
MARKERS = ["circle", "square", "star", "triangle", "diamond", "inverted_triangle", "plus", "hex"]
LONGEST_LABEL = 36


def cost_against_catches(scores: Sequence[Score], in_hours: bool = False) -> figure:
    costs = [(each.hours or 0) if in_hours else each.runs for each in scores]
    most_cost, most_caught = max(*costs, 1e-9 if any(costs) else 1), max(scores[0].regressions, 1)
    plot = figure(
        height=270 + 22 * len(scores),
        sizing_mode="stretch_width",
        x_range=Range1d(start=-0.03 * most_cost, end=1.06 * most_cost),
        y_range=Range1d(start=-0.05 * most_caught, end=1.08 * most_caught),
        x_axis_label="Machine hours" if in_hours else "Runs",
        y_axis_label="Regressions caught",
        toolbar_location=None,
        tools="",
        outline_line_color=None,
        background_fill_color=None,
        border_fill_color=None,
    )
    items: list[tuple[str, list[Any]]] = []
    for at, (score, cost, colour, marker) in enumerate(zip(scores, costs, cycle(COLOURS), cycle(MARKERS))):
        # The first are drawn larger, so that strategies that tie all show.
        size = max(11, 22 - 6 * at**0.5) * (1.3 if marker in ("star", "diamond") else 1)
        point = plot.scatter([cost], [score.caught], marker=marker, size=size, color=colour, fill_alpha=0.6)
        name = score.strategy if len(score.strategy) <= LONGEST_LABEL else f"{score.strategy[: LONGEST_LABEL - 1]}…"
        items.append((f"{name}: {score.caught:,}".replace("$$", "$ $").replace("\\", ""), [point]))  # Not TeX.
    plot.add_layout(Legend(items=items, location="left", border_line_color=None, spacing=2), "below")
    plot.xaxis.formatter = NumeralTickFormatter(format="0,0.[00]")
    plot.xaxis.ticker = BasicTicker(desired_num_ticks=4)
    plot.yaxis.ticker = BasicTicker(min_interval=1)
    plot.axis.minor_tick_line_color = None
    plot.axis.axis_label_text_font_style = "normal"
    return plot


def page(title: str, summary: str, scores: Sequence[Score], in_hours: bool) -> str:
    """The table and the figure in one file that needs no network."""
    variables = {"heading": title, "summary": summary, "rows": table([asdict(each) for each in scores])}
    plot = cost_against_catches(scores, in_hours)
    return file_html(plot, "inline", "Back-test", template=_PAGE, template_variables=variables)


_PAGE = """
{% block postamble %}<link rel="icon" href="data:,"><style>
html body { font: 15px/1.4 system-ui, sans-serif; max-width: 60rem; height: auto; margin: 2rem auto; padding: 0 1rem }
table { width: 100%; border-collapse: collapse; margin-bottom: 2rem }
td { padding: .3rem .5rem; border-bottom: 1px solid #ddd; text-align: right }
td:first-child { text-align: left }
tr:first-child { font-weight: 600 }
</style>{% endblock %}
{% block contents %}<h1>{{ heading|e }}</h1><p>{{ summary|e }}</p>
<table>{% for row in rows %}<tr>{% for cell in row %}<td>{{ cell|e }}</td>{% endfor %}</tr>{% endfor %}</table>
{{ super() }}{% endblock %}
"""
