from pathlib import Path
from unicodedata import normalize

import click

from sheriff.cli.server import open_database, project_option
from sheriff.client.terminal import warn


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@project_option
@click.option("--branch", default="", help="The branch to put it on. By default the file's, else main.")
@click.option("--platform", default="", help="The platform of its series, to join them with later uploads.")
@click.option("--format", "format_name", help="Needed only if the content does not tell.")
def command(file: Path, project: str, branch: str, platform: str, format_name: str | None) -> None:
    """Load a history: a CSV, a data.js or an asv results folder. Repeating it stores only what is new."""
    open_database()
    from rich.console import Console
    from rich.progress import Progress

    from alerts.analysis.batches import analyse_owed
    from ingest.formats import read_path
    from ingest.formats.table import Table
    from ingest.importing import import_table
    from ingest.models import PendingAnalysis
    from ingest.parameters import Parameters
    from ingest.projects import find_project

    target = find_project(project)
    with Progress(console=Console(stderr=True)) as progress:
        reading = progress.add_task("Reading", total=1)
        table = Table.from_report(read_path(file, format_name, lambda done: progress.update(reading, completed=done)))
        progress.update(reading, completed=1)
        storing = progress.add_task("Storing", total=len(table))
        parameters = Parameters(branch=normalize("NFC", branch), platform=normalize("NFC", platform))
        receipt = import_table(target, table, parameters, lambda rows: progress.advance(storing, rows))
        owed = PendingAnalysis.objects.count()
        analysing = progress.add_task("Analysing", total=owed, visible=bool(owed))
        analyse_owed(lambda count: progress.advance(analysing, count))
        progress.update(analysing, completed=owed)
    for warning in receipt.warnings:
        warn(warning)
    known = f"; {len(table) - receipt.stored:,} were there already" if receipt.stored < len(table) else ""
    click.echo(f"Stored {receipt.stored:,} points of {len(table.series):,} series{known}.")
    if quiet := target.branches.filter(alerts=False, pull_request=None):
        click.echo(f"Alerts are off on: {', '.join(each.name for each in quiet)}", err=True)
