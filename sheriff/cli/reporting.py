"""The options, output and exit status that `ab run`, `ab analyze` and `compare` share."""

import math
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from sheriff.cli import exits
from sheriff.cli.output import write_file
from sheriff.client.terminal import say, warn

if TYPE_CHECKING:
    from abtests.experiments.analysis import Analysis
    from abtests.experiments.model import Settings

Function = TypeVar("Function", bound=Callable[..., Any])
STANDARD_OUTPUT = Path("-")


def _percent(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    value = click.FLOAT(text.removesuffix("%"))
    if not 0 <= value < math.inf:
        raise click.BadParameter(f"{text} is not a percentage of 0 or more.")
    return value


test_option = click.option(
    "--test",
    type=click.Choice(["log-t", "t", "wilcoxon"], case_sensitive=False),
    help="Student's t on log ratios (the default), on percent changes (the default for rps folders), or Wilcoxon's.",
)
_OPTIONS = [
    click.option("--threshold", callback=_percent, metavar="PERCENT", help="The least change that matters: 2."),
    click.option(
        "--gate",
        type=click.Choice(["regression", "keep"], case_sensitive=False),
        help="regression (the default) fails on a worsening; keep also demands a gain.",
    ),
    click.option("--strict/--no-strict", default=None, help="Exit 3 when anything is inconclusive."),
    click.option("--min-gain", callback=_percent, metavar="PERCENT", help="The gain that keep demands: 2."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table."),
    click.option(
        "--markdown",
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        is_flag=False,
        flag_value="-",
        metavar="[FILE]",
        help="Print Markdown instead of a table, or write it to FILE.",
    ),
    click.option(
        "--html", type=click.Path(dir_okay=False, path_type=Path), metavar="FILE", help="Write the dashboard to FILE."
    ),
]


def report_options(function: Function) -> Function:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def chosen_settings(settings: "Settings", options: dict[str, Any]) -> "Settings":
    """The experiment's own settings, except where an option was given."""
    if options["as_json"] and options["markdown"] == STANDARD_OUTPUT:
        raise click.UsageError("--json prints JSON alone: give --markdown a file.")
    given = {field.name: options[field.name] for field in fields(settings) if options.get(field.name) is not None}
    return replace(settings, **given)


def report_and_exit(analysis: "Analysis", options: dict[str, Any]) -> None:
    import msgspec

    from abtests.reports.data import as_data
    from abtests.reports.terminal import render_terminal

    markdown = options["markdown"]
    if options["as_json"]:
        click.echo(msgspec.json.format(msgspec.json.encode(as_data(analysis))))
    else:
        click.echo(_as_markdown(analysis) if markdown == STANDARD_OUTPUT else render_terminal(analysis))
    for warning in analysis.warnings:
        warn(warning)
    if markdown not in (None, STANDARD_OUTPUT):
        write_file(markdown, _as_markdown(analysis))
    if options["html"]:
        write_dashboard(analysis, options["html"])
    raise click.exceptions.Exit(exits.BY_OUTCOME[analysis.outcome])


def _as_markdown(analysis: "Analysis") -> str:
    from abtests.reports.markdown import render_markdown

    return render_markdown(analysis)


def write_dashboard(analysis: "Analysis", path: Path) -> None:
    from abtests.reports.dashboard import render_dashboard

    write_file(path, render_dashboard(analysis))
    say(f"Dashboard: {path}")
