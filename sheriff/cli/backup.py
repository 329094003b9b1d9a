import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ingest.errors import InputError
from sheriff.cli.server import database_errors, start_django

if TYPE_CHECKING:
    from sheriff.backup.saving import Saved


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
def command(file: Path) -> None:
    """Write all data to a new FILE, or with - to standard output. Sheriff can go on running.

    The file can unlock the stored credentials and admit a runner, so keep it as safe as the server.
    """
    to_output = str(file) == "-"
    if to_output and sys.stdout.isatty():
        raise InputError("A backup is not for the terminal. Name a file, or redirect the output.")
    if not to_output and file.exists():
        raise InputError(f"{file} exists, and a backup never overwrites. Choose another name.")
    start_django()  # No migration: a backup made just before an upgrade must not be that upgrade.
    from sheriff.backup.saving import back_up

    try:
        with database_errors():
            saved = back_up(sys.stdout.buffer) if to_output else _back_up_to(file)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}") from error
    click.echo(f"Backed up {contents(saved.rows)}.", err=True)
    if saved.has_wrong_key:
        raise InputError(
            "The backup has all the data, but not the key to its stored credentials. Back up again with the service's "
            "SHERIFF_SECRET_KEY and SHERIFF_DATA_DIR. If the key has changed, enter the credentials again first."
        )


def _back_up_to(file: Path) -> "Saved":
    """The file appears only when it is whole, and only its owner can read it."""
    from sheriff.backup.saving import back_up

    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".sheriff-backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as output:
            saved = back_up(output)
            output.flush()
            os.fsync(output.fileno())
        draft.rename(file)
    return saved


def contents(counts: Counter[str]) -> str:
    return f"{counts.total():,} rows (projects: {counts['ingest.project']:,}, points: {counts['ingest.point']:,})"
