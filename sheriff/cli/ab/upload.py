import io
import json
from pathlib import Path

import click

from ingest.errors import InputError
from sheriff.client.connection import Connection, retries_option
from sheriff.client.files import packed


@click.command("upload")
@click.argument("out", type=click.Path(exists=True, path_type=Path))
@click.option("--project", default="", envvar="SHERIFF_PROJECT", help="Default: $SHERIFF_PROJECT, or the token's.")
@click.option("--alert", type=click.IntRange(1, 2**31 - 1), metavar="ID", help="Link it from this alert's summary.")
@retries_option
@click.option("--json", "as_json", is_flag=True, help="Print the server's answer as JSON.")
def command(out: Path, project: str, alert: int | None, retries: int, as_json: bool) -> None:
    """Show a report in the service at $SHERIFF_URL, and print its address.

    OUT is a folder written by `ab run`, or anything else that `ab analyze` reads. It is never stored twice.
    """
    connection = Connection.from_environment(project, retries)
    body = packed(io.BytesIO(_document(out)))
    stored = connection.in_own_project().request("POST", "experiments/", {"alert": alert}, body).body
    click.echo(json.dumps(stored, indent=2) if as_json else f"{stored['tally']} {stored['url']}")


def _document(out: Path) -> bytes:
    from abtests.experiments.model import DOCUMENT_NAME
    from abtests.experiments.reading import read_experiment

    path = out / DOCUMENT_NAME if out.is_dir() else out
    if path.name == DOCUMENT_NAME and path.is_file():
        try:
            return path.read_bytes()
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    return read_experiment(out).to_json()
