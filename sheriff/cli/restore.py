from typing import IO

import click

from sheriff.cli.backup import contents
from sheriff.cli.server import database_errors, migration_lock, start_django


@click.command()
@click.argument("file", type=click.File("rb"))
def command(file: IO[bytes]) -> None:
    """Load a backup from FILE, or with - from standard input, into a database that holds no data yet."""
    start_django()
    from sheriff.backup.restoring import restore

    with database_errors(), migration_lock():
        counts = restore(file)
    click.echo(f"Restored {contents(counts)}.", err=True)
