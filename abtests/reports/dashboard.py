"""The dashboard as one HTML file, which loads nothing else."""

from importlib.resources import files

import jinja2
from bokeh.embed import components
from bokeh.resources import Resources

from abtests.experiments.analysis import Analysis
from abtests.reports import wording
from abtests.reports.figures import sections


def render_dashboard(analysis: Analysis) -> str:
    parts = sections(analysis)
    script, divs = components([part.figure for part in parts]) if parts else ("", ())
    template = jinja2.Template(files(__package__).joinpath("dashboard.html").read_text("utf-8"), autoescape=True)
    return template.render(
        analysis=analysis,
        wording=wording,
        table=wording.results_table(analysis),
        sections=zip(parts, divs, strict=True),
        bokeh=Resources(mode="inline", components=["bokeh"], log_level="warn").render_js(),
        script=script,
    )
