"""A Bokeh figure of one history with its changes, and a page of such figures that needs no network.

The service's graph is built in the browser (`static/alerts/graph/`), around the database's alerts, ranges of days and
forms. This one needs no server and colours runs by machine model, so the two share their levels, marks and colours
but not their drawing code.
"""

import json
from collections.abc import Sequence
from html import escape

import numpy as np
from bokeh.embed import json_item
from bokeh.models import ColumnDataSource, CustomJSTickFormatter, HoverTool
from bokeh.models.annotations.geometry import BoxAnnotation
from bokeh.plotting import figure
from bokeh.resources import Resources
from bokeh.transform import linear_cmap

from alerts.detection.model import Change, History
from alerts.plots.levels import levels_between

# The service's light theme, by its style sheets' names.
COLOURS = {"worse": "#b83f06", "better": "#0a66ad", "muted": "#5b6575", "ink": "#1a202b"}
MACHINE_COLOURS = ["#3f46c9", "#008a68", "#b5368f", "#a87600", "#4a5361", "#62850f"]
HEIGHT = 260


def history_figure(history: History, changes: Sequence[Change], revisions: Sequence[str], unit: str = "") -> figure:
    """Runs by push and coloured by machine model, the levels, and each change's range. `revisions` is per run."""
    _, firsts, x = np.unique(history.pushes, return_index=True, return_inverse=True)
    plot = figure(height=HEIGHT, sizing_mode="stretch_width", tools="xpan,box_zoom,xwheel_zoom,reset,save")
    plot.toolbar.logo = None
    plot.yaxis.axis_label = unit.replace("$$", "$ $").replace("\\", "")  # Bokeh would read these as TeX.
    machines = np.unique(history.machines, return_inverse=True)[1] % len(MACHINE_COLOURS)
    source = ColumnDataSource(
        {"x": x.astype(np.int32), "y": history.values, "machine": machines.astype(np.int8), "revision": list(revisions)}
    )
    colour = linear_cmap("machine", MACHINE_COLOURS, 0, len(MACHINE_COLOURS))
    runs = plot.scatter("x", "y", source=source, size=4, color=colour, alpha=0.6)
    plot.add_tools(HoverTool(renderers=[runs], tooltips=[("Revision", "@revision"), ("Value", "@y")]))
    plot.xaxis.formatter = CustomJSTickFormatter(
        args={"source": source, "firsts": firsts.astype(np.int32)},
        code="return (source.data.revision[firsts[tick]] ?? '').slice(0, 10)",
    )
    spans = [(int(x[change.start]), int(x[change.end]), change.kind == "drift") for change in changes]
    if lines := levels_between(x, history.values, spans):
        x0, x1, y0, y1 = map(list, zip(*lines, strict=True))
        plot.segment(x0, y0, x1, y1, color=COLOURS["ink"], line_width=1.5)
    shades = [COLOURS["muted" if each.by_machine else "worse" if each.is_regression else "better"] for each in changes]
    for (left, right, _), shade in zip(spans, shades, strict=True):
        plot.add_layout(BoxAnnotation(left=left, right=right, fill_color=shade, fill_alpha=0.1, line_color=shade))
    if changes:
        ends, shapes = [each.end for each in changes], ["circle" if e.is_regression else "square" for e in changes]
        marks = ColumnDataSource({"x": x[ends], "y": history.values[ends], "marker": shapes, "shade": shades})
        plot.scatter("x", "y", source=marks, marker="marker", size=15, fill_alpha=0, line_color="shade", line_width=2)
    return plot


def page(title: str, summary: str, sections: Sequence[tuple[str, Sequence[str], figure]]) -> str:
    """Each section is a heading, lines of text and a figure. A figure is drawn when it scrolls into view."""
    body = []
    for number, (heading, lines, plot) in enumerate(sections):
        item = json.dumps(json_item(plot)).replace("<", "\\u003c")
        body.append(
            f"<section><h2>{escape(heading)}</h2>{''.join(f'<p>{escape(line)}</p>' for line in lines)}"
            f'<div class="graph" id="graph-{number}"></div><script type="application/json">{item}</script></section>'
        )
    bokeh = Resources(mode="inline", components=["bokeh"]).render_js()
    texts = {"title": escape(title), "summary": escape(summary), "body": "\n".join(body)}
    return _PAGE.format(**texts, bokeh=bokeh, height=HEIGHT, ink=COLOURS["ink"])


_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">
<meta name="viewport" content="width=device-width">
<style>
body {{ font: 15px/1.4 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; color: {ink} }}
h2 {{ font-size: 1.1rem; margin: 2rem 0 .3rem; overflow-wrap: anywhere }}
section p {{ margin: .1rem 0 }}
.graph {{ height: {height}px; margin-top: .5rem }}
</style>{bokeh}</head>
<body><h1>{title}</h1><p>{summary}</p>
<p>A ring marks a regression and a square an improvement, grey if the hardware changed. A band is its range.</p>
{body}
<script>
const watcher = new IntersectionObserver(entries => {{
  for (const {{target, isIntersecting}} of entries) if (isIntersecting) {{
    watcher.unobserve(target);
    Bokeh.embed.embed_item(JSON.parse(target.nextElementSibling.textContent), target.id);
  }}
}}, {{rootMargin: "600px"}});
document.querySelectorAll(".graph").forEach(graph => watcher.observe(graph));
</script></body></html>
"""
