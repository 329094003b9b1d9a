from typing import IO

import click

from sheriff.cli.backup import contents
from sheriff.cli.server import database_errors, database_name, migration_lock, start_django


@click.command()
@click.argument("file", type=click.File("rb"))
def command(file: IO[bytes]) -> None:
    """Load a backup from FILE, or with - from standard input, into a database that holds no data yet."""
    start_django()
    from ingest.bulk import on_postgresql
    from sheriff.backup.restoring import restore
    from sheriff.datadir import SQLITE_NAME, data_dir

    with database_errors(), migration_lock():
        counts = restore(file)
    click.echo(f"Restored {contents(counts)} into {database_name()}.", err=True)
    if on_postgresql() and (old := data_dir() / SQLITE_NAME).exists():
        click.echo(f"Now move {old} away, or a start without DATABASE_URL would take uploads into it.", err=True)
