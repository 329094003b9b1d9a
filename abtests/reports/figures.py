"""The dashboard's Bokeh figures, for the stand-alone page or to embed in another. They need only Bokeh's core."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean, median, stdev
from typing import Any, NamedTuple

from bokeh.models import ColumnDataSource, FactorRange, HoverTool, PrintfTickFormatter, Range1d, TabPanel, Tabs
from bokeh.models.annotations.geometry import BoxAnnotation, Span
from bokeh.palettes import Blues256, Category10_10, Reds256
from bokeh.plotting import figure

from abtests.experiments.analysis import Analysis
from abtests.experiments.model import BASELINE, NULL_ARM
from abtests.reports import wording
from abtests.stats.bootstrap import RESAMPLES, STEPS, chances_beyond
from abtests.stats.comparisons import Comparison
from ingest.display import visible

MOST_ROWS = 60
MOST_TABS = 10
MOST_POINTS = 100  # In a row.
LONGEST_LABEL = 56
COLOURS = {"worse": "#c62828", "better": "#1565c0", "same": "#455a64", "inconclusive": "#c77700"}
GREY = "#90a4ae"

Rows = dict[str, Comparison]  # By label, top first.


class Section(NamedTuple):
    title: str
    caption: str
    figure: Tabs  # A tab per metric.


def sections(analysis: Analysis) -> list[Section]:
    measured = [item for item in analysis.comparisons if item.change.pairs]
    real = [item for item in measured if item.arm != NULL_ARM]
    null = [item for item in measured if item.arm == NULL_ARM]
    raw = (
        "Each dot is one pair's change."
        if analysis.paired
        else "Runs against the baseline's median; the upper dots are its own."
    )
    parts: list[tuple[str, str, Callable[[Rows, Analysis], figure], list[Comparison]]] = [
        (
            "Intervals",
            "The change from the baseline, with its 95% interval. The band is the threshold.",
            _intervals,
            real,
        ),
        ("Null arm", "A copy of the baseline. What shows here is noise, and could show above too.", _intervals, null),
        ("Arms", "Bars are medians, with a tick at the mean and a standard deviation either side.", _bars, measured),
        ("Raw pairs" if analysis.paired else "Raw runs", raw, _raw, measured),
        (
            "Probability heat map",
            f"The chance that the change goes beyond each percentage, from {RESAMPLES:,} bootstrap means. "
            "Red is worse and blue is better. With few runs it is surer than it should be: trust the intervals.",
            _heat_map,
            measured,
        ),
    ]
    return [_section(title, caption, draw, items, analysis) for title, caption, draw, items in parts if items]


def _section(
    title: str, caption: str, draw: Callable[[Rows, Analysis], figure], items: list[Comparison], analysis: Analysis
) -> Section:
    by_metric = defaultdict(list)
    for item in items:
        by_metric[item.metric].append(item)
    if len(by_metric) > MOST_TABS:
        by_metric = defaultdict(list, {"": items})
    if any(len(group) > MOST_ROWS for group in by_metric.values()):
        caption += f" Only the worst {MOST_ROWS} are drawn; the table has all."
    # The same order in every section: time before memory, and otherwise worst first.
    order = dict.fromkeys(["wall_time", *(item.metric for item in analysis.comparisons), ""])
    metrics = [metric for metric in order if metric in by_metric]
    panels = [
        TabPanel(child=draw(_rows(by_metric[metric][:MOST_ROWS]), analysis), title=visible(metric) or "results")
        for metric in metrics
    ]
    return Section(title, caption, Tabs(tabs=panels, sizing_mode="stretch_width"))


def _rows(items: Sequence[Comparison]) -> Rows:
    """A benchmark's arms are kept together."""
    places = {label: place for place, label in enumerate(dict.fromkeys(item.label for item in items))}
    several_arms = len({item.arm for item in items}) > 1
    labels = _labels(items)
    rows: Rows = {}
    for item in sorted(items, key=lambda item: places[item.label]):
        rows[_unique(labels[item.label] + (f" · {visible(item.arm)}" if several_arms else ""), rows)] = item
    return rows


def _labels(items: Sequence[Comparison]) -> dict[str, str]:
    """Short names, by full label: without the folder that all pytest ids share, and cut at the front."""
    shared = len(wording.shared_folder(items))
    several_metrics = len({item.metric for item in items}) > 1
    labels = {}
    for item in items:
        text = visible((item.label if several_metrics else item.name)[shared:])
        labels[item.label] = text if len(text) <= LONGEST_LABEL else f"…{text[1 - LONGEST_LABEL :]}"
    return labels


def _unique(label: str, taken: dict[str, Any]) -> str:
    return f"{label} ({len(taken) + 1})" if label in taken else label


def _plot(labels: Sequence[str], axis: str, tick_format: str = "%+g%%") -> figure:
    plot = figure(
        y_range=FactorRange(factors=list(reversed(labels))),
        height=115 + 26 * len(labels),
        sizing_mode="stretch_width",
        tools="xpan,xbox_zoom,reset,save",
        active_drag=None,
        toolbar_location="above",
        x_axis_label=axis,
    )
    plot.toolbar.logo = None
    plot.xaxis.formatter = PrintfTickFormatter(format=tick_format)
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.major_label_text_font_size = "12px"
    plot.axis.minor_tick_line_color = plot.ygrid.grid_line_color = None
    return plot


def _source(records: Sequence[dict[str, Any]]) -> ColumnDataSource:
    return ColumnDataSource({key: [record[key] for record in records] for key in records[0]})


def _hover(plot: figure, renderer: Any) -> None:
    plot.add_tools(HoverTool(renderers=[renderer], tooltips=[("test", "@name"), ("result", "@text")], visible=False))


def _mark_threshold(plot: figure, threshold: float) -> None:
    plot.add_layout(BoxAnnotation(left=-threshold, right=threshold, fill_color=GREY, fill_alpha=0.2, level="underlay"))
    plot.add_layout(Span(location=0, dimension="height", line_color=COLOURS["same"]))
    plot.scatter([-1.2 * threshold, 1.2 * threshold], [0, 0], alpha=0)  # Keeps the band in view.


def _number(value: float | None) -> float:
    return math.nan if value is None else value


def _intervals(rows: Rows, analysis: Analysis) -> figure:
    plot = _plot(list(rows), "change")
    source = _source(
        [
            {
                "row": label,
                "name": item.label,
                "percent": _number(item.change.percent),
                "low": _number(item.change.low),
                "high": _number(item.change.high),
                "colour": COLOURS[item.change.verdict],
                "verdict": item.change.verdict,
                "text": f"{wording.percent(item.change.percent)} {wording.interval(item)}, {item.change.verdict}",
            }
            for label, item in rows.items()
        ]
    )
    _mark_threshold(plot, analysis.settings.threshold)
    plot.segment("low", "row", "high", "row", color="colour", line_width=3, source=source)
    _hover(plot, plot.scatter("percent", "row", color="colour", size=10, legend_group="verdict", source=source))
    legend = plot.legend[0]
    legend.update(orientation="horizontal", border_line_color=None, margin=0, padding=2, spacing=14)
    plot.add_layout(legend, "above")
    return plot


def _bars(rows: Rows, _analysis: Analysis) -> figure:
    """Scaled to the baseline, since benchmarks differ in unit and size."""
    labels = _labels(list(rows.values()))
    arms = list(dict.fromkeys(item.arm for item in rows.values()))
    colours = {arm: Category10_10[index % 10] for index, arm in enumerate(arms)} | {BASELINE: GREY, NULL_ARM: "#cfd8dc"}
    bars: dict[str, dict[str, Any]] = {}
    previous = None
    for item in rows.values():
        scale = 100 / (abs(median(item.base)) or max(map(abs, item.new)) or 1)
        for arm, values in [(BASELINE, item.base)] * (item.label != previous) + [(item.arm, item.new)]:
            mean, deviation = fmean(values), stdev(values) if len(values) > 1 else 0
            label = _unique(f"{labels[item.label]} · {visible(arm)}", bars)
            middle, average, spread = (wording.amount(value, item.unit) for value in (median(values), mean, deviation))
            bars[label] = {
                "row": label,
                "name": f"{item.label} · {arm}",
                "median": median(values) * scale,
                "mean": mean * scale,
                "low": (mean - deviation) * scale,
                "high": (mean + deviation) * scale,
                "colour": colours[arm],
                "amount": middle,
                "text": f"median {middle}, mean {average} ± {spread}",
            }
        previous = item.label
    plot, source = _plot(list(bars), "of the baseline's median", "%g%%"), _source(list(bars.values()))
    _hover(plot, plot.hbar("row", 0.8, "median", color="colour", fill_alpha=0.6, source=source))
    plot.segment("low", "row", "high", "row", color="black", source=source)
    plot.scatter("mean", "row", marker="dash", angle=math.pi / 2, size=14, color="black", source=source)
    plot.text(0, "row", "amount", x_offset=6, text_baseline="middle", text_font_size="12px", source=source)
    return plot


def _raw(rows: Rows, analysis: Analysis) -> figure:
    dots = []
    for label, item in rows.items():
        centre, colour = median(item.base), COLOURS[item.change.verdict]
        if analysis.paired:
            points = [(old, new, colour, 0.0) for old, new in zip(item.base, item.new, strict=True)]
        else:
            points = [(centre, old, GREY, 0.18) for old in item.base] + [
                (centre, new, colour, -0.18) for new in item.new
            ]
        for old, new, shade, offset in points[:: 1 + len(points) // MOST_POINTS]:
            dots.append(
                {
                    "row": (label, offset),
                    "name": f"{item.label} · {item.arm}",
                    "percent": 100 * (new - old) / abs(old) if old else math.nan,
                    "colour": shade,
                    "text": f"{wording.amount(new, item.unit)} against {wording.amount(old, item.unit)}",
                }
            )
    plot = _plot(list(rows), "change")
    _mark_threshold(plot, analysis.settings.threshold)
    _hover(plot, plot.scatter("percent", "row", color="colour", size=8, fill_alpha=0.45, source=_source(dots)))
    return plot


def _heat_map(rows: Rows, analysis: Analysis) -> figure:
    cells = []
    for label, item in rows.items():
        falls, rises = chances_beyond(item.base, item.new, paired=analysis.paired)
        for sign, move, chances in (-1, "fall", falls), (1, "rise", rises):
            palette = Reds256 if (sign > 0) == item.lower_is_better else Blues256
            cells += [
                {
                    "row": label,
                    "name": f"{item.label} · {item.arm}",
                    "step": sign * (step + 2.5),
                    "colour": palette[255 - round(200 * chance)] if chance else "#fafafa",
                    "text": f"{chance:.1%} chance of a {move} of over {step}%",
                }
                for step, chance in zip(STEPS.tolist(), chances.tolist(), strict=True)
            ]
    plot = _plot(list(rows), "change")
    plot.x_range = Range1d(start=-85, end=85)
    plot.xgrid.grid_line_color = None
    _hover(plot, plot.rect("step", "row", 5, 1, fill_color="colour", line_color="white", source=_source(cells)))
    return plot
