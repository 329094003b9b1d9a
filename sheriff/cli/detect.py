"""`sheriff detect`: finds the changes in a history file, with no server."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ingest.errors import InputError
from sheriff.cli.output import write_file
from sheriff.client.terminal import warn

if TYPE_CHECKING:
    from alerts.detection.findings import Findings


@click.command("detect")
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--format", "format_name", metavar="FORMAT", help="The file's format. By default its content decides.")
@click.option("--detector", type=click.Choice(["default", "ttest"]), default="default", help="ttest is Perfherder's.")
@click.option(
    "--threshold",
    type=click.FloatRange(min=0),
    metavar="PERCENT",
    help="The smallest change to report. By default 2, or more for a noisy series.",
)
@click.option("--replay", is_flag=True, help="Feed the pushes one by one, and say when each alert first showed.")
@click.option("--json", "as_json", is_flag=True, help="Print the changes as JSON.")
@click.option("--html", type=click.Path(dir_okay=False, path_type=Path), metavar="OUT", help="Write a page of graphs.")
def command(
    file: Path,
    format_name: str | None,
    detector: str,
    threshold: float | None,
    replay: bool,
    as_json: bool,
    html: Path | None,
) -> None:
    """Find the regressions and improvements in FILE, a history such as a CSV of revision,benchmark,value."""
    import msgspec

    from alerts.detection import describing
    from alerts.detection.findings import examine
    from alerts.detection.tables import histories_of
    from ingest.formats import read_path
    from ingest.formats.table import Table

    if threshold is not None and not math.isfinite(threshold):
        raise click.BadParameter("give a number of percent, such as 2.", param_hint="--threshold")
    if html and html.exists() and html.samefile(file):
        raise InputError(f"--html would overwrite {file}. Name another file.")
    table = Table.from_report(read_path(file, format_name))
    findings = examine(histories_of(table, threshold), detector, replay)
    if html:
        write_file(html, _page(f"Changes in {file.name}", findings))
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode([row for each in findings for row in each.rows])))
    else:
        click.echo("\n\n".join(filter(None, [describing.table(findings), describing.summary(findings)])))
    for warning in table.warnings:
        warn(warning)


def _page(title: str, findings: list["Findings"]) -> str:
    from alerts.detection.describing import captions, summary
    from alerts.plots.history import history_figure, page

    sections = []
    for each in sorted(findings, key=lambda each: not each.detection.changes):
        series, history, revisions = each.source
        by_run = [revisions[push] for push in history.pushes.tolist()]
        figure = history_figure(history, each.detection.changes, by_run, series.benchmark.unit)
        sections.append((each.label, captions(each), figure))
    return page(title, summary(findings), sections)
