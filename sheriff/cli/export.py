import io
import sys
from unicodedata import normalize

import click

from ingest.errors import InputError
from sheriff.cli.server import open_database, project_option


@click.command()
@project_option
@click.option("--branch", default="", help="Only this branch.")
def command(project: str, branch: str) -> None:
    """Print a project's results and commits as CSV, which `sheriff import` reads back."""
    open_database()
    from ingest.exporting import export_csv
    from ingest.projects import find_project

    source, branch = find_project(project), normalize("NFC", branch)
    if branch and not source.branches.filter(name=branch).exists():
        raise InputError(f"{project} has no branch {branch!r}.")
    out = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    export_csv(source, out, branch)
    out.detach()
